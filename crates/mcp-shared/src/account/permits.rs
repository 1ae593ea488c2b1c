//! Holding a person's permissions between the picker and the bind that they are for.
//!
//! Each permit is good for one bind of one grant, for a limited time. It is stored, because the host may bind
//! long after this object has left memory.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Account;
use super::records::PERMITS;
use crate::base::ports::{Millis, ROW_BYTES, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Result, json, limits};
use crate::policy::permissions::Permissions;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Permit {
    key: Secret,
    /// The SHA-256 of the canonical resource URL, which can be long.
    grant: String,
    expires_at: Millis,
    permissions: Permissions,
}

impl<R: Runtime> Account<R> {
    /// Gives the key that redeems the permissions.
    pub(super) fn issue_permit(&self, resource_url: &str, permissions: Permissions) -> Result<Secret> {
        // A disconnected account must store nothing.
        self.server()?;
        let key = Secret::random(&self.cx.runtime);
        let expires_at = self.cx.runtime.now() + limits::PERMIT_LIFE;
        let mut permits = self.live_permits()?;
        permits.insert(0, Permit { key: key.clone(), grant: digest(resource_url), expires_at, permissions });
        permits.truncate(limits::UNSPENT_PERMITS);
        while permits.len() > 1 && json::write(&permits).len() > ROW_BYTES {
            permits.pop();
        }
        self.storage.write().put(PERMITS, &permits)?;
        Ok(key)
    }

    /// Spends the key. `None` if it is spent, too old, or of another grant or account.
    pub(super) fn redeem_permit(&self, resource_url: &str, key: &Secret) -> Result<Option<Permissions>> {
        let grant = digest(resource_url);
        let mut permits = self.live_permits()?;
        let Some(position) = permits.iter().position(|permit| permit.key == *key && permit.grant == grant)
        else {
            return Ok(None);
        };
        let spent = permits.remove(position);
        self.storage.write().put(PERMITS, &permits)?;
        Ok(Some(spent.permissions))
    }

    /// The newest first.
    fn live_permits(&self) -> Result<Vec<Permit>> {
        let mut permits = self.storage.read().get(PERMITS)?.unwrap_or_default();
        permits.retain(|permit| self.cx.runtime.now() < permit.expires_at);
        Ok(permits)
    }
}

fn digest(resource_url: &str) -> String {
    hex::encode(Sha256::digest(resource_url))
}
