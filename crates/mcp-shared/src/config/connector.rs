//! What differs between the two Workers.

use serde::Serialize;

use crate::base::Result;
pub use crate::config::preset::{Preset, PresetAuth};
use crate::config::props::{Identity, Props};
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
    pub description: String,
}

impl Resource {
    /// A resource whose URL needs no fragment.
    pub fn narrowable(url_pattern: String, title: &str, about: &str) -> Self {
        Self::narrowable_after('#', url_pattern, title, about)
    }

    /// Its description is all that an agent learns of the grant's syntax, and users read it too. `mark` joins
    /// the first restriction to the URL.
    pub fn narrowable_after(mark: char, url_pattern: String, title: &str, about: &str) -> Self {
        let stop = if about.ends_with(['.', '!', '?', '…']) { "" } else { "." };
        let description = format!(
            "{about}{stop} An agent can ask for less by ending the URL with {mark}access=read, {mark}tool=NAME or \
             {mark}arg.NAME=VALUE, joining several with &."
        );
        Self { url_pattern, title: title.into(), description }
    }
}
