//! Giving permissions in the picker, and taking them into a new binding.
//!
//! The host hands the picker's stub only to the page that a person sees, so no agent, Blueprint or Gadget can
//! call [`User::permit`].

use super::User;
use crate::base::ports::{Bytes, Runtime};
use crate::base::text::quoted;
use crate::base::{Error, Result, fail, json};
use crate::catalog::{Job, ListedHints};
use crate::config::audit::Event;
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;
use crate::policy::permissions::{self, Permissions, PermitRequest, Permitted};

impl<R: Runtime> User<R> {
    /// Takes a [`PermitRequest`] as JSON text. Gives the URL with a key that one bind can redeem.
    pub async fn permit(&self, resource_url: &str, request: &str) -> Result<String> {
        let began = self.cx.runtime.now();
        let request: PermitRequest = json::read(request)
            .map_err(|_| Error::new("Permissions are { rules, reads }, each a list of tool names."))?;
        let (server, _) = self.server().await?;
        let Some(grant) = server.grant_in(resource_url)? else {
            fail!("Permissions can be given only for a URL of {}.", server.endpoint.masked());
        };
        self.check_shape(&grant)?;
        let handed_over = grant.resource_url(server.endpoint_for_host());
        if request.by_name()?.is_empty() {
            return Ok(handed_over);
        }
        if !self.cx.heeds_permissions() {
            fail!("An administrator has turned tool permissions off, with MCP_USER_PERMISSIONS.");
        }
        let permissions = self.pair_with_hints(&grant, &request).await?;
        let event = Event::new("permissions.given", &server.endpoint, "ok").permissions(&permissions);
        let key = self.account.issue_permit(grant.resource_url(&server.endpoint), permissions).await?;
        event.log(&self.cx, began);
        Ok(permissions::with_key(&handed_over, &key))
    }

    /// Spends the URL's key, if it has one that this account issued for this grant.
    pub(super) async fn redeem(
        &self,
        endpoint: &Endpoint,
        grant: &Grant,
        resource_url: &str,
    ) -> Result<Permissions> {
        let Some(key) = permissions::key_in(resource_url) else { return Ok(Permissions::new()) };
        let began = self.cx.runtime.now();
        let redeemed = self.account.redeem_permit(grant.resource_url(endpoint), key).await?;
        let redeemed = redeemed.filter(|_| self.cx.heeds_permissions());
        let event = match &redeemed {
            Some(permissions) => Event::new("permissions.bound", endpoint, "ok").permissions(permissions),
            None => Event::new("permissions.bound", endpoint, "ignored"),
        };
        event.log(&self.cx, began);
        Ok(redeemed.unwrap_or_default())
    }

    /// A permission is for a tool as the server lists it now, so that it can lapse when that changes.
    async fn pair_with_hints(&self, grant: &Grant, request: &PermitRequest) -> Result<Permissions> {
        let wanted = request.by_name()?;
        let (offering, pages) = self.offering(grant.choice().server.clone()).await?;
        let job = Job::Hints(offering, wanted.keys().cloned().collect());
        let listed: ListedHints = json::read(&job.text(&self.cx.runtime, &pages)?.to_text())?;
        if request.revision.as_ref().is_some_and(|shown| *shown != listed.revision) {
            fail!("The server's tools have just changed. Look over the permissions, and try again.");
        }
        let mut permissions = Permissions::new();
        for (name, permission) in wanted {
            let Some(&hints) = listed.by_name.get(&name).filter(|_| grant.covers(&name)) else {
                fail!(
                    "The tool {} cannot have a permission: it is not listed, or not granted.",
                    quoted(&name)
                );
            };
            permissions.insert(name, Permitted { permission, hints });
        }
        Ok(permissions)
    }
}
