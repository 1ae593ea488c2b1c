//! Servers that many people connect, which the form suggests. The data is in `well_known.json`.

use serde::Deserialize;

use crate::base::trimming::is_wrapping;
use crate::base::{Result, json};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownServer {
    /// In lower case. People may type it, so it never changes.
    pub id: String,
    pub name: String,
    pub url: String,
    pub needs: Needs,
    /// A page that gives the address.
    pub source: String,
}

/// What a person must have to connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Needs {
    Nothing,
    SignIn,
    Key,
    /// An OAuth client that was registered with the provider.
    Client,
    KeyOrClient,
}

impl KnownServer {
    pub fn all() -> Result<Vec<Self>> {
        json::read(include_str!("well_known.json"))
    }

    /// By its id or its name, in any case, and in any quotation marks.
    pub fn named(typed: &str) -> Result<Option<Self>> {
        let typed = typed.trim_matches(is_wrapping);
        let is_it =
            |server: &Self| server.id.eq_ignore_ascii_case(typed) || server.name.eq_ignore_ascii_case(typed);
        Ok(Self::all()?.into_iter().find(is_it))
    }
}
