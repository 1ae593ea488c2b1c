//! This gatekeeper as authorization servers know it: its name and its addresses.

use serde::Serialize;

use super::client::NO_SECRET;
use crate::base::Result;

pub struct Application {
    pub name: String,
    /// The Worker's public address, without a trailing slash.
    pub base_url: String,
    /// Where the operator has published a client metadata document. A wrong setting matters only if it is needed.
    pub published_metadata_url: Result<Option<String>>,
}

/// The client metadata document, and the body of a dynamic registration (RFC 7591, section 2).
#[derive(Serialize)]
pub struct ClientMetadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) client_id: Option<String>,
    client_name: String,
    redirect_uris: [String; 1],
    pub(super) grant_types: Vec<&'static str>,
    response_types: [&'static str; 1],
    pub(super) token_endpoint_auth_method: &'static str,
    application_type: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) scope: String,
}

impl Application {
    /// Where the authorization server sends the browser back to.
    pub fn redirect_uri(&self) -> String {
        format!("{}/oauth", self.base_url)
    }

    /// The document that the Worker serves about itself.
    pub fn metadata(&self) -> ClientMetadata {
        ClientMetadata {
            client_id: Some(format!("{}/client-metadata.json", self.base_url)),
            client_name: self.name.clone(),
            redirect_uris: [self.redirect_uri()],
            grant_types: vec!["authorization_code", "refresh_token"],
            response_types: ["code"],
            token_endpoint_auth_method: NO_SECRET,
            // Issuers allow a plain-HTTP redirect, as in development, only to native clients.
            application_type: if self.base_url.starts_with("http:") { "native" } else { "web" },
            scope: String::new(),
        }
    }
}
