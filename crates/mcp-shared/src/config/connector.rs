//! What differs between the two Workers.

use serde::Serialize;

use crate::base::Result;
use crate::config::props::{Identity, Props};
use crate::net::credential::Credential;
use crate::net::oauth::OwnClient;
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;
use crate::policy::trust::ServerTrust;

pub trait Connector {
    fn vendor(&self) -> Vendor;
    /// Empty hides the connector.
    fn resources(&self) -> Vec<Resource>;
    /// Where the host's router mounts the Worker.
    fn path(&self) -> &'static str;
    /// The server that the deployment chose, or `None` when users choose their own.
    fn preset(&self) -> Result<Option<&Preset>>;
    fn trust(&self) -> ServerTrust;
    fn identity(&self, props: &Props, grant: &Grant) -> Identity;
    /// Whether users may choose this upstream server of a portal.
    fn offers(&self, _server: &str) -> bool {
        true
    }
}

/// A portal that an administrator configured.
pub struct Preset {
    pub endpoint: Endpoint,
    pub id: &'static str,
    pub name: String,
    pub auth: PresetAuth,
}

pub enum PresetAuth {
    None,
    Token(Credential),
    OAuth(Option<OwnClient>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vendor {
    pub display_name: String,
    pub url: &'static str,
    pub logo: Image,
    pub color: &'static str,
    pub tagline: String,
    pub description: &'static str,
}

#[derive(Serialize)]
pub struct Image {
    url: String,
}

impl Image {
    pub fn svg(markup: &str) -> Self {
        Self { url: format!("data:image/svg+xml,{}", crate::base::text::encode_component(markup.trim())) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub url_pattern: String,
    pub title: String,
    pub description: &'static str,
}
