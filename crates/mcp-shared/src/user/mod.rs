//! An account as its user's host sees it: describing it, choosing a grant, and binding.
//!
//! A [`User`] is stateless, and lasts for one call from the host. `picker` answers the page on which a person
//! chooses a grant, and `bind` checks the resulting URL and makes a binding's props. `permit` carries
//! the person's permissions from the one to the other.

mod bind;
mod permit;
mod picker;

use serde::Serialize;

use crate::account::{AccountClient, CacheMode, RemoteAccount, Server};
use crate::base::ports::{Bytes, Runtime};
use crate::base::{Result, fail, json};
use crate::catalog::{Job, ListingSummary};
use crate::config::connector::{Image, Resource};
use crate::config::context::Context;
use crate::policy::portal::{self, Directory};

pub struct User<R: Runtime> {
    cx: Context<R>,
    account_id: String,
    account: AccountClient<R::Bytes>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AccountDescription {
    display_name: String,
    /// The host keeps one account for each of these.
    unique_name: String,
    avatar: Image,
}

impl<R: Runtime> User<R> {
    pub fn new(cx: Context<R>, account_id: String, account: AccountClient<R::Bytes>) -> Self {
        Self { cx: cx.for_account(&account_id), account_id, account }
    }

    pub fn account(&self) -> &AccountClient<R::Bytes> {
        &self.account
    }

    pub async fn describe(&self) -> Result<AccountDescription> {
        let server = self.account.server().await?;
        Ok(AccountDescription {
            display_name: server.labelled(&server.server_name),
            unique_name: server.labelled(&server.endpoint.unique_name(server.public_endpoint.as_ref())),
            avatar: self.cx.connector.vendor().logo,
        })
    }

    /// The host offers an account for a request or a Blueprint only if it has that kind of resource. It asks
    /// about all of a user's accounts together, so this never fails.
    pub async fn resources(&self) -> Vec<Resource> {
        if !self.cx.servers.listed().is_empty()
            && let Ok(server) = self.account.server().await
        {
            return self.cx.resources_at(&server.endpoint);
        }
        self.cx.connector.resources()
    }

    /// The account's server, if the deployment still serves it.
    async fn server(&self) -> Result<(Server, RemoteAccount<R::Bytes>)> {
        self.served(self.account.server().await?)
    }

    fn served(&self, server: Server) -> Result<(Server, RemoteAccount<R::Bytes>)> {
        self.cx.check_allowed(&server.endpoint)?;
        let account = self.account.at(server.endpoint.clone());
        Ok((server, account))
    }

    /// Gives what the listing offers, with those of `names` that it lacks, and whether it is complete.
    async fn summarize(
        &self,
        account: &RemoteAccount<R::Bytes>,
        names: &[String],
        cache_mode: CacheMode,
    ) -> Result<(ListingSummary, bool)> {
        if self.cx.preset()?.is_some_and(|preset| portal::strips_schemas(preset.endpoint.url())) {
            fail!(
                "With optimize_context=minimize_tools the portal lists no descriptions or schemas, so its tools \
                 cannot be typed, checked or limited. An administrator has to drop that from MCP_PORTAL_URL."
            );
        }
        let listing = account.list(cache_mode).await?;
        let summary =
            Job::Summarize(names.iter().cloned().collect()).text(&self.cx.runtime, &listing.pages)?;
        let summary: ListingSummary = json::read(&summary.to_text())?;
        if summary.hides_tools && summary.servers.is_empty() && self.cx.is_portal() {
            fail!(
                "The portal hides its tools behind Code Mode or context optimization, where one tool can reach \
                 every server, so nothing can be granted. An administrator has to add ?codemode=off to \
                 MCP_PORTAL_URL, drop any optimize_context from it, and make sure that Code Mode is not enforced."
            );
        }
        Ok((summary, listing.complete))
    }

    /// The portal's own account of its upstream servers.
    async fn directory(&self, account: &RemoteAccount<R::Bytes>) -> Result<Directory> {
        let reported = account.list_portal_servers().await?;
        Ok(Directory::read(reported.structured.as_deref(), &reported.text))
    }
}
