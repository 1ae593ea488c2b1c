//! A portal's servers whose id starts with another server's id and an underscore.
//!
//! The tools of `hr_data` start with `hr_`, like those of `hr`, and only the portal's directory shows that.
//! The account remembers what the directory last said, so a portal that fails to answer widens no grant.

use std::rc::Rc;

use super::Account;
use super::api::PortalServers;
use super::records::NESTED_SERVERS;
use crate::base::Result;
use crate::base::ports::Runtime;
use crate::policy::portal::{Directory, NestedServers};

impl<R: Runtime> Account<R> {
    /// Asks the portal anew.
    pub(super) async fn nested_servers(self: &Rc<Self>, endpoint: &str) -> Result<NestedServers> {
        // If this fails, its last answer stands.
        let _ = self.list_portal_servers(endpoint).await;
        Ok(self.storage.read().get(NESTED_SERVERS)?.unwrap_or_default())
    }

    pub(super) fn remember_nested_servers(&self, reported: &PortalServers) -> Result<()> {
        let known = self.storage.read().get(NESTED_SERVERS)?;
        let directory = Directory::read(reported.structured.as_deref(), &reported.text);
        let nested = known.clone().unwrap_or_default().after(&directory);
        if known.as_ref() == Some(&nested) {
            Ok(())
        } else {
            self.storage.write().put(NESTED_SERVERS, &nested)
        }
    }
}
