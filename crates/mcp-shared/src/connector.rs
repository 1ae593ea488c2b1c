//! What differs between the two Workers.

use serde::Serialize;

use crate::Result;
use crate::credential::Credential;
use crate::endpoint::Endpoint;
use crate::grant::Grant;
use crate::oauth::OwnClient;
use crate::props::{Identity, Props};
use crate::trust::ServerTrust;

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
        Self { url: format!("data:image/svg+xml,{}", crate::text::encode_component(markup.trim())) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub url_pattern: String,
    pub title: String,
    pub description: &'static str,
}
