//! What the picker's page asks. `contract.ts` in the picker has the same methods in TypeScript.
//!
//! The page loads the account, a portal's servers and one server's tools. Whenever the person changes a
//! restriction or the search, it asks for a preview. Last, it asks for the URL that it hands to the host.
//! Nothing is kept between calls, except that the account reuses a recent listing.

use futures_util::future::join;
use serde::{Deserialize, Serialize};

use super::User;
use super::bind::directory_of_portal;
use crate::account::CacheMode;
use crate::base::ports::Runtime;
use crate::base::{Error, Result, fail, json, limits, text};
use crate::catalog::{Job, Offering, Previewing, Query};
use crate::policy::grant::{Choice, Grant};
use crate::policy::portal::{self, Upstream};
use crate::policy::trust::ServerTrust;

/// `Account` in `contract.ts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PickerDescription {
    name: String,
    endpoint: String,
    portal: bool,
    max_named_tools: usize,
    max_limited_arguments: usize,
    max_limit_values: usize,
    max_limit_chars: usize,
    /// 0 if permissions are turned off.
    max_permitted_tools: usize,
    /// The first and last code point of each range.
    invisible: Vec<(u32, u32)>,
}

#[derive(Deserialize)]
struct PreviewRequest {
    choice: Choice,
    query: String,
    version: String,
}

impl<R: Runtime> User<R> {
    /// The account's name, and the limits and characters that the page must know of.
    pub async fn describe_picker(&self) -> Result<PickerDescription> {
        let (server, _) = self.server().await?;
        Ok(PickerDescription {
            name: server.labelled(&server.server_name),
            endpoint: server.endpoint.masked(),
            portal: self.cx.is_portal(),
            max_named_tools: limits::NAMED_TOOLS,
            max_limited_arguments: limits::LIMITED_ARGUMENTS,
            max_limit_values: limits::LIMIT_VALUES,
            max_limit_chars: limits::LIMIT_CHARS,
            max_permitted_tools: if self.cx.heeds_permissions() { limits::PERMITTED_TOOLS } else { 0 },
            invisible: text::invisible_ranges().map(|range| range.into_inner()).collect(),
        })
    }

    /// Lists the tools meanwhile, since they are asked for next and show whether the portal hides them.
    pub async fn list_servers(&self) -> Result<Vec<Upstream>> {
        if !self.cx.is_portal() {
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
                servers.sort_by_cached_key(|server| server.name.to_lowercase());
                servers
            }
        };
        servers.retain(|server| self.offers(&server.id) && !portal::is_nested(&server.id));
        Ok(servers)
    }

    /// Asks the server for its tools now, for a person who may just have changed something there.
    pub async fn list_again(&self) -> Result<()> {
        self.account.list(None, CacheMode::Refresh).await.map(drop)
    }

    /// The tools to choose from.
    pub async fn list_tools(&self, upstream: Option<String>) -> Result<R::Json> {
        let (offering, pages) = self.offering(upstream).await?;
        self.run_job(&Job::Offer(offering), pages).await
    }

    /// Takes a `PreviewRequest` as JSON text. Gives the verdict on each tool, and the search's matches.
    pub async fn preview(&self, request: &str) -> Result<R::Json> {
        let PreviewRequest { choice, query, version } =
            json::read(request).map_err(|_| malformed_choice())?;
        let grant = Grant::new(choice)?;
        let (offering, pages) = self.offering(grant.choice().server.clone()).await?;
        // What cannot be searched for, such as an empty field, filters nothing.
        let query = Query::new(&query).ok();
        self.run_job(&Job::Preview(Previewing { offering, grant, query, version }), pages).await
    }

    /// `None` for a pattern, or a URL of another endpoint.
    pub async fn read_choice(&self, resource_url: &str) -> Result<Option<Choice>> {
        let (server, _) = self.server().await?;
        Ok(server.grant_in(resource_url)?.map(|grant| grant.choice().clone()))
    }

    /// Takes a [`Choice`] as JSON text.
    pub async fn resource_url(&self, choice: &str) -> Result<String> {
        let grant = Grant::new(json::read(choice).map_err(|_| malformed_choice())?)?;
        self.check_shape(&grant)?;
        Ok(grant.resource_url(self.server().await?.0.endpoint_for_host()))
    }

    /// Makes the host offer Reconnect, which is the only way to replace an account's credentials.
    pub async fn offer_reconnect(&self) -> Result<()> {
        self.account.offer_reconnect().await
    }

    async fn run_job(&self, job: &Job, pages: Vec<R::Bytes>) -> Result<R::Json> {
        let answer = job.text(&self.cx.runtime, &pages)?;
        // Nothing is charged for the pages, so they go before the next await.
        drop(pages);
        json::value::<R>(answer).await
    }

    /// The tools of the server, or of one of a portal's servers, with the pages that list them.
    pub(super) async fn offering(&self, upstream: Option<String>) -> Result<(Offering, Vec<R::Bytes>)> {
        let scope = Grant::new(Choice { server: upstream, ..Choice::default() })?;
        self.check_shape(&scope)?;
        let listing = self.account.list(None, CacheMode::Reuse).await?;
        let vetted = self.cx.connector.trust() == ServerTrust::Vetted;
        Ok((Offering { scope, complete: listing.complete, modern: listing.modern, vetted }, listing.pages))
    }
}

fn malformed_choice() -> Error {
    Error::new("The choice is not well formed.")
}
