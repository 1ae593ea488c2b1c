//! Checking a resource URL. Agents and blueprints write these too, so this is where a grant is enforced first.

use futures_util::future::join;

use super::User;
use crate::account::{CacheMode, RemoteAccount, Server};
use crate::base::ports::Runtime;
use crate::base::text::quoted;
use crate::base::{Error, Result, fail};
use crate::catalog::{ListingSummary, Tool};
use crate::config::connector::Resource;
use crate::config::preset::Preset;
use crate::config::props::Props;
use crate::policy::endpoint::{masked, typed_url};
use crate::policy::grant::Grant;
use crate::policy::portal::{self, NestedServers};

impl<R: Runtime> User<R> {
    /// The props of a new binding, and the kind of resource that it is.
    pub async fn bind(&self, resource_url: &str) -> Result<(Props, Resource)> {
        let (server, account) = self.served(self.account.prepare_bind(resource_url).await?)?;
        let Some(grant) = server.grant_in(resource_url)? else {
            return Err(self.other_server(&server, resource_url));
        };
        self.check_shape(&grant)?;
        let scheme = format!("{}://", server.endpoint.url().scheme());
        let mut resources = self.cx.resources_at(&server.endpoint).into_iter();
        let resource = resources.find(|resource| resource.url_pattern.starts_with(&scheme));
        let resource = resource.ok_or_else(|| Error::new("This deployment allows only HTTPS endpoints."))?;

        let upstream_name = match &grant.choice().server {
            Some(upstream) => Some(self.check_upstream(&account, &grant, upstream).await?),
            None if grant.choice().tools.as_ref().is_none_or(Vec::is_empty) => None,
            None => self.check_tools(&account, &grant).await.map(|_| None)?,
        };
        // This comes last, so that a bind which fails a check spends no key.
        let permissions = self.redeem(&server.endpoint, &grant, resource_url).await?;
        let server_name = server.labelled(&server.server_name);
        let Server { endpoint, public_endpoint, server_id, .. } = server;
        let mut props =
            Props::new(self.account_id.clone(), endpoint, server_id, server_name, &grant, upstream_name)
                .with_new_id(&self.cx.runtime);
        props.public_endpoint = public_endpoint;
        props.permissions = permissions;
        Ok((props, resource))
    }

    /// The host may have chosen the account by itself, and shows the user nothing but this message.
    fn other_server(&self, own: &Server, resource_url: &str) -> Error {
        let own = format!("This account is connected to {}", own.endpoint.masked());
        let Ok(url) = typed_url(resource_url.split('#').next().unwrap_or_default()) else {
            return Error::new(format!("{own}, which is not the endpoint of that URL."));
        };
        let is_wanted = |entry: &&Preset| entry.endpoint.is(&url) || entry.endpoint_for_host().is(&url);
        let needed = match self.cx.servers.listed().iter().find(is_wanted) {
            Some(entry) => format!("{} ({})", entry.name, masked(&url)),
            None => masked(&url),
        };
        Error::new(format!(
            "{own}, which is not the endpoint of that URL. Choose or connect an account for {needed}."
        ))
    }

    /// What can be refused without asking the server.
    pub(super) fn check_shape(&self, grant: &Grant) -> Result<()> {
        match (grant.choice().server.as_deref(), self.cx.preset()?.is_some()) {
            (None, false) => {}
            (Some(_), false) => {
                fail!("The key server= is for portals. Use the portal connector, or name tools with tool=.")
            }
            (None | Some(""), true) => {
                fail!("A portal grant is for exactly one upstream server. Name it with #server=ID.")
            }
            (Some(id), true) if !self.offers(id) => {
                fail!("The server {} is not available through this portal.", quoted(id));
            }
            (Some(_), true) => {}
        }
        match grant.choice().tools.iter().flatten().find(|name| !Tool::is_name(name) || !grant.covers(name)) {
            Some(name) => {
                fail!("The tool {} cannot be granted: it is not a tool of that server.", quoted(name))
            }
            None => Ok(()),
        }
    }

    /// The tools with the prefix `portal` are the portal's own.
    pub(super) fn offers(&self, upstream: &str) -> bool {
        Tool::is_name(upstream) && upstream != "portal" && self.cx.connector.offers(upstream)
    }

    /// A recent listing can show that tools exist, but only a new one that they do not.
    async fn check_tools(&self, account: &RemoteAccount<R::Bytes>, grant: &Grant) -> Result<ListingSummary> {
        let names = grant.choice().tools.as_deref().unwrap_or_default();
        let lacks_server = |summary: &ListingSummary| {
            grant.choice().server.as_ref().is_some_and(|id| !summary.servers.contains(id))
        };
        let (mut summary, mut complete) = self.summarize(account, names, CacheMode::Reuse).await?;
        if !summary.missing.is_empty() || lacks_server(&summary) {
            (summary, complete) = self.summarize(account, names, CacheMode::Refresh).await?;
        }
        if let Some(name) = names.iter().find(|name| portal::is_barred(name, summary.is_portal, complete)) {
            fail!("The tool {} cannot be granted: a portal's own tools can widen access.", quoted(name));
        }
        if let Some(name) = summary.missing.first() {
            let cut = if complete { "" } else { ", as far as its list could be read" };
            fail!("The tool {} was not found: the server does not list it{cut}.", quoted(name));
        }
        Ok(summary)
    }

    /// Gives the upstream server's name.
    async fn check_upstream(
        &self,
        account: &RemoteAccount<R::Bytes>,
        grant: &Grant,
        id: &str,
    ) -> Result<String> {
        let (summary, directory) = join(self.check_tools(account, grant), self.directory(account)).await;
        let summary = summary?;
        let directory = directory_of_portal(directory, &summary)?;
        let nested = NestedServers::default().after(&directory);
        for name in grant.choice().tools.iter().flatten() {
            if let Some(owner) = nested.owner_of(name) {
                fail!(
                    "The tool {} cannot be granted: it belongs to the server {}.",
                    quoted(name),
                    quoted(owner)
                );
            }
        }
        match directory.get(id) {
            Some(_) if portal::is_nested(id) => fail!(
                "The server {} cannot be granted: with an underscore in its id, its tools pass for another \
                 server's. An administrator has to give it another id in the portal.",
                quoted(id)
            ),
            Some(reported) => Ok(reported.name.clone()),
            None if summary.servers.contains(id) => Ok(id.into()),
            None => fail!("The server {} was not found in the portal.", quoted(id)),
        }
    }
}

/// Without its directory, a portal's servers can still be told from the names of its tools.
pub(super) fn directory_of_portal(
    directory: Result<portal::Directory>,
    summary: &ListingSummary,
) -> Result<portal::Directory> {
    if directory.is_err() && !summary.is_portal {
        fail!(
            "This endpoint is not an MCP portal: it has no {} tool. Check MCP_PORTAL_URL.",
            portal::LIST_SERVERS
        );
    }
    Ok(directory.unwrap_or_default())
}
