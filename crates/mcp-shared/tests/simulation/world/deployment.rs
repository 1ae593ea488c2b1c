//! A Worker's settings. An object keeps those that it started with until it restarts.

use mcp_shared::connector::{Image, Preset, PresetAuth, Resource, Vendor};
use mcp_shared::ports::Variables;
use mcp_shared::{
    AddressPolicy, Connector, Credential, Endpoint, Grant, Identity, Props, Result, ServerTrust,
};

use super::Setup;
use super::secrets::{Purpose, Secrets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Login {
    Public,
    /// An API key or a portal's token, in the header of this name.
    Key(&'static str),
    OAuth,
}

#[derive(Clone)]
pub struct Deployment {
    /// The portal, or the server that the user types in.
    pub host: &'static str,
    pub trust: ServerTrust,
    preset: Option<std::rc::Rc<Preset>>,
}

pub struct NoVariables;

pub fn endpoint_at(host: &str) -> String {
    format!("https://{host}/mcp")
}

impl Deployment {
    /// A portal gets a new token each time.
    pub fn new(setup: Setup, host: &'static str, secrets: &Secrets) -> Self {
        let preset = setup.is_portal.then(|| {
            let auth = match setup.auth {
                Login::Public => PresetAuth::None,
                Login::OAuth => PresetAuth::OAuth(None),
                Login::Key(header) => {
                    let token = secrets.issue(Purpose::PortalToken, host, secrets.new_family());
                    PresetAuth::Token(Credential::from_typed(header, &token).unwrap())
                }
            };
            let endpoint = Endpoint::from_typed(&endpoint_at(host), AddressPolicy::PublicHttps).unwrap();
            Preset::new(endpoint, "portal".into(), "Portal".into(), auth).into()
        });
        Self { host, trust: if setup.is_portal { ServerTrust::Vetted } else { ServerTrust::Byo }, preset }
    }
}

impl Connector for Deployment {
    fn vendor(&self) -> Vendor {
        Vendor {
            display_name: "MCP".into(),
            url: "",
            logo: Image::svg(""),
            color: "",
            tagline: String::new(),
            description: "",
        }
    }

    fn resources(&self) -> Vec<Resource> {
        vec![Resource { url_pattern: "https://*".into(), title: "MCP".into(), description: String::new() }]
    }

    fn path(&self) -> &'static str {
        "/gatekeeper"
    }

    fn preset(&self) -> Result<Option<&Preset>> {
        Ok(self.preset.as_deref())
    }

    fn trust(&self) -> ServerTrust {
        self.trust
    }

    fn identity(&self, props: &Props, _: &Grant) -> Identity {
        Identity { label: props.server_name.clone(), id: props.server_id.clone(), tag_scope: "mcp".into() }
    }
}

impl Variables for NoVariables {
    fn get(&self, _: &str) -> Option<String> {
        None
    }
}
