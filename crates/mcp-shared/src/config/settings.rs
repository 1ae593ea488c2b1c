//! The Worker's variables, read as administrators type them.

use std::rc::Rc;

use crate::base::ports::Variables;
use crate::base::{Error, Result, fail};
use crate::policy::address_policy::AddressPolicy;
use crate::policy::endpoint::typed_url;

#[derive(Clone)]
pub struct Settings(Rc<dyn Variables>);

impl Settings {
    pub fn new(variables: Rc<dyn Variables>) -> Self {
        Self(variables)
    }

    /// Trimmed. A blank value counts as unset.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.0.get(name)?.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// Only `true` turns a flag on, since most of them loosen a guard.
    pub fn flag(&self, name: &str) -> Result<bool> {
        Self::read_flag(name, self.text(name))
    }

    pub(super) fn read_flag(name: &str, value: Option<String>) -> Result<bool> {
        match value.map(|value| value.to_ascii_lowercase()).as_deref() {
            Some("true") => Ok(true),
            None | Some("false" | "no" | "off" | "0") => Ok(false),
            Some(_) => fail!("{name} must be true or false."),
        }
    }

    /// Reads a variable with `parse`, and names the variable if that fails.
    pub fn parsed<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let parsed = self.text(name).map(|value| parse(&value)).transpose();
        parsed.map_err(|cause| Error::new(format!("{name} is not usable. {cause}")))
    }

    pub fn allows_insecure(&self) -> Result<bool> {
        self.flag("MCP_ALLOW_INSECURE")
    }

    /// On unless it is set. A wrong value must count as off.
    pub fn allows_permissions(&self) -> Result<bool> {
        const NAME: &str = "MCP_USER_PERMISSIONS";
        Ok(self.text(NAME).is_none() || self.flag(NAME)?)
    }

    pub fn address_policy(&self) -> AddressPolicy {
        if self.allows_insecure() == Ok(true) { AddressPolicy::Insecure } else { AddressPolicy::PublicHttps }
    }

    /// A wrong value must count as true.
    pub fn has_allow_list(&self) -> Result<bool> {
        self.flag("MCP_SERVERS_ONLY")
    }

    pub fn client_name(&self) -> String {
        self.text("MCP_CLIENT_NAME").unwrap_or_else(|| "Gadgets".into())
    }

    /// Kept as typed, because an issuer compares it with the `client_id` in the document.
    pub fn client_metadata_url(&self) -> Result<Option<String>> {
        self.parsed("MCP_CLIENT_METADATA_URL", |typed| {
            let url = typed_url(typed)?;
            self.address_policy().check(&url)?;
            Ok(if typed.starts_with(&format!("{}://", url.scheme())) { typed.into() } else { url.into() })
        })
    }

    /// The Worker's public address, without a trailing slash.
    pub fn base_url(&self, default_path: &str) -> Result<String> {
        let set = self.parsed("BASE_URL", |typed| {
            let url = typed_url(typed)?;
            AddressPolicy::Insecure.check(&url)?;
            if url.query().or(url.fragment()).is_some() {
                fail!("Links are made by adding to its path, so it cannot have a ? or # part.");
            }
            Ok(url)
        })?;
        Ok(set.map_or_else(
            || format!("http://localhost:8787{default_path}"),
            |url| url.as_str().trim_end_matches('/').to_owned(),
        ))
    }
}
