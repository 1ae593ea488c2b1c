//! What the picker's page asks.

use futures_util::future::join;
use serde::Serialize;

use super::User;
use super::bind::directory_of_portal;
use crate::account::CacheMode;
use crate::base::ports::Runtime;
use crate::base::{Error, Result, fail, json, limits};
use crate::catalog::Job;
use crate::policy::grant::{Choice, Grant};
use crate::policy::portal::Upstream;
use crate::policy::trust::ServerTrust;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PickerDescription {
    name: String,
    endpoint: String,
    portal: bool,
    max_named_tools: usize,
    max_limited_arguments: usize,
    max_limit_values: usize,
}

impl<R: Runtime> User<R> {
    pub async fn describe_picker(&self) -> Result<PickerDescription> {
        let (server, _) = self.server().await?;
        Ok(PickerDescription {
            name: server.labelled(&server.server_name),
            endpoint: server.endpoint.masked(),
            portal: self.is_portal()?,
            max_named_tools: limits::NAMED_TOOLS,
            max_limited_arguments: limits::LIMITED_ARGUMENTS,
            max_limit_values: limits::LIMIT_VALUES,
        })
    }

    /// Lists the tools meanwhile, since they are asked for next and show whether the portal hides them.
    pub async fn list_servers(&self) -> Result<Vec<Upstream>> {
        if !self.is_portal()? {
            return Ok(Vec::new());
        }
        let (_, account) = self.server().await?;
        let (summarized, directory) =
            join(self.summarize(&account, &[], CacheMode::Reuse), self.directory(&account)).await;
        let (summary, complete) = summarized?;
        let directory = directory_of_portal(directory, &summary)?;
        let mut servers = match (directory.complete, complete) {
            (true, _) => directory.servers,
            (false, false) => {
                fail!("The portal did not list its servers, and has too many tools to find them all.")
            }
            (false, true) => {
                let named =
                    |id: &String| directory.get(id).cloned().unwrap_or_else(|| Upstream::new(id, id, true));
                let mut servers = Vec::from_iter(summary.servers.iter().map(named));
                servers.sort_by_key(|server| server.name.to_lowercase());
                servers
            }
        };
        servers.retain(|server| self.offers(&server.id));
        Ok(servers)
    }

    pub async fn list_tools(&self, upstream: Option<String>) -> Result<R::Json> {
        self.check_shape(&Grant::new(Choice { server: upstream.clone(), ..Choice::default() })?)?;
        let listing = self.account.list(None, CacheMode::Reuse).await?;
        let vetted = self.cx.connector.trust() == ServerTrust::Vetted;
        let job = Job::Offer { server: upstream, complete: listing.complete, vetted };
        json::value::<R>(job.text(&self.cx.runtime, &listing.pages)?).await
    }

    /// `None` for a pattern, or a URL of another endpoint.
    pub async fn read_choice(&self, resource_url: &str) -> Result<Option<Choice>> {
        let (server, _) = self.server().await?;
        Ok(Grant::of_url(&server.endpoint, resource_url)?.map(|grant| grant.choice().clone()))
    }

    /// Takes a [`Choice`] as JSON text.
    pub async fn resource_url(&self, choice: &str) -> Result<String> {
        let grant =
            Grant::new(json::read(choice).map_err(|_| Error::new("The choice is not well formed."))?)?;
        self.check_shape(&grant)?;
        Ok(grant.resource_url(&self.server().await?.0.endpoint))
    }
}
