//! The portal's settings. A wrong one stops the connector, with a message that names it.

use mcp_shared::connector::{Preset, PresetAuth};
use mcp_shared::oauth::OwnClient;
use mcp_shared::{
    Credential, Endpoint, Error, Result, Secret, ServerTrust, Settings, fail, portal, trimming,
};

pub const SERVER_ID: &str = "portal";

const ACCESS_ID: &str = "MCP_PORTAL_ACCESS_CLIENT_ID";
const ACCESS_SECRET: &str = "MCP_PORTAL_ACCESS_CLIENT_SECRET";

pub fn preset(settings: &Settings) -> Result<Preset> {
    settings.allows_insecure()?;
    let (endpoint, name) = address(settings)?;
    trust(settings)?;
    let auth = match settings.text("MCP_PORTAL_AUTH").map(|mode| mode.to_ascii_lowercase()).as_deref() {
        None | Some("oauth") => PresetAuth::OAuth(own_client(settings)?),
        Some("token") => PresetAuth::Token(token(settings)?),
        Some("none") => PresetAuth::None,
        Some(_) => fail!("MCP_PORTAL_AUTH must be oauth, token or none."),
    };
    let is_shared = settings.flag("MCP_PORTAL_SHARED")?;
    if is_shared && matches!(auth, PresetAuth::OAuth(_)) {
        fail!(
            "MCP_PORTAL_SHARED needs MCP_PORTAL_AUTH to be token or none: users who sign in do not see the same."
        );
    }
    Ok(Preset { is_shared, ..Preset::new(endpoint, SERVER_ID.into(), name, auth) })
}

/// The portal's endpoint and name.
pub fn address(settings: &Settings) -> Result<(Endpoint, String)> {
    let endpoint =
        settings.parsed("MCP_PORTAL_URL", |typed| Endpoint::from_typed(typed, settings.address_policy()))?;
    let endpoint =
        endpoint.ok_or_else(|| Error::new("No portal is configured: MCP_PORTAL_URL is not set."))?;
    let name = settings
        .text("MCP_PORTAL_NAME")
        .unwrap_or_else(|| format!("MCP Server Portal ({})", endpoint.host()));
    Ok((endpoint, name))
}

pub fn trust(settings: &Settings) -> Result<ServerTrust> {
    Ok(if settings.flag("MCP_PORTAL_TRUST_ANNOTATIONS")? { ServerTrust::Vetted } else { ServerTrust::Byo })
}

/// An id that matches nothing hides nothing, so every reading of the list counts, and ids are compared by
/// their letters and digits alone. The tools of `hr_data` can pass for those of `hr`, so hiding the first
/// hides the second.
pub fn hides(settings: &Settings, server: &str) -> bool {
    let hidden = settings.text("MCP_PORTAL_HIDDEN_SERVER_IDS").unwrap_or_default();
    let essence = |id: &str| String::from_iter(id.to_lowercase().chars().filter(|c| c.is_alphanumeric()));
    let between_commas = hidden.split(',');
    let between_spaces = hidden.split(|c: char| c.is_whitespace() || ",;".contains(c));
    let between_any_marks = hidden.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    let ids = between_commas.chain(between_spaces).chain(between_any_marks);
    let mut hidden = ids.flat_map(|id| [Some(id), portal::server_of(id)]).flatten();
    hidden.any(|id| {
        trimming::unquoted(id) == server || !essence(id).is_empty() && essence(id) == essence(server)
    })
}

/// A bearer token, a Cloudflare Access service token, or both.
fn token(settings: &Settings) -> Result<Credential> {
    let header = |variable, name| settings.parsed(variable, |typed| Credential::from_typed(name, typed));
    let service_token = match (
        header(ACCESS_ID, "CF-Access-Client-Id")?,
        header(ACCESS_SECRET, "CF-Access-Client-Secret")?,
    ) {
        (Some(id), Some(secret)) => Some(id.and(secret)),
        (None, None) => None,
        _ => fail!("{ACCESS_ID} and {ACCESS_SECRET} must be set together."),
    };
    let both = header("MCP_PORTAL_TOKEN", "")?.into_iter().chain(service_token).reduce(Credential::and);
    both.ok_or_else(|| {
        Error::new(format!(
            "MCP_PORTAL_AUTH is token, so set MCP_PORTAL_TOKEN, or {ACCESS_ID} and {ACCESS_SECRET}."
        ))
    })
}

fn own_client(settings: &Settings) -> Result<Option<OwnClient>> {
    match (settings.text("MCP_PORTAL_CLIENT_ID"), settings.text("MCP_PORTAL_CLIENT_SECRET")) {
        (None, Some(_)) => fail!("MCP_PORTAL_CLIENT_SECRET is set, but MCP_PORTAL_CLIENT_ID is not."),
        (id, secret) => {
            Ok(id.map(|id| OwnClient { id, secret: secret.map(Secret::new), issuer: None, listed: None }))
        }
    }
}
