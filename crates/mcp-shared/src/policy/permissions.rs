//! What the person who grants has said of single tools, and how that gets from the picker to a binding.
//!
//! Agents and Blueprints write resource URLs, so a URL cannot hold a permission. The picker leaves the
//! [`Permissions`] with the account, and its URL gets only a random `permit=` key. The one bind that redeems
//! the key takes them into its props. `trust` decides what a permission does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use crate::base::secrets::Secret;
use crate::base::text::quoted;
use crate::base::{Result, fail, limits};
use crate::policy::trust::{Hints, Permission};

/// The key's name in the fragment of a resource URL.
pub(super) const PERMIT: &str = "permit";

/// By tool name. Props hold them, so this is a format.
pub type Permissions = BTreeMap<String, Permitted>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Permitted {
    pub permission: Permission,
    /// What the server said of the tool when the person gave the permission.
    pub hints: Hints,
}

/// `PermitRequest` in the picker's `contract.ts`. It has passed no check.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PermitRequest {
    rules: Vec<String>,
    reads: Vec<String>,
    /// Of the names and hints that the person was shown.
    pub revision: Option<String>,
}

impl PermitRequest {
    /// One permission for each name.
    pub fn by_name(&self) -> Result<BTreeMap<String, Permission>> {
        let mut wanted = BTreeMap::new();
        wanted.extend(self.rules.iter().map(|name| (name.clone(), Permission::Rule)));
        for name in &self.reads {
            if wanted.insert(name.clone(), Permission::Read) == Some(Permission::Rule) {
                fail!(
                    "The tool {} is in both rules and reads. It can have only one permission.",
                    quoted(name)
                );
            }
        }
        if wanted.len() > limits::PERMITTED_TOOLS {
            fail!("At most {} tools of a grant can have a permission.", limits::PERMITTED_TOOLS);
        }
        Ok(wanted)
    }
}

/// Adds the key to a canonical resource URL.
pub fn with_key(resource_url: &str, key: &Secret) -> String {
    let separator = if resource_url.contains('#') { '&' } else { '#' };
    format!("{resource_url}{separator}{PERMIT}={}", key.expose())
}

/// The key of a resource URL, if it has one.
pub fn key_in(resource_url: &str) -> Option<Secret> {
    let (_, fragment) = resource_url.split_once('#')?;
    let (_, key) = form_urlencoded::parse(fragment.as_bytes()).find(|(name, _)| name == PERMIT)?;
    Some(Secret::new(key.trim()))
}
