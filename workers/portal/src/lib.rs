//! `gatekeeper-mcp-portal`: the MCP portal that an organisation's administrator configures.

mod config;

use mcp_shared::connector::{Image, Preset, Resource, Vendor};
use mcp_shared::{Connector, Grant, Identity, Props, Result, ServerTrust, Settings};
use mcp_worker::Deployment;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn deployment(env: JsValue) -> Deployment {
    Deployment::new(env, |settings| Portal { preset: config::preset(&settings), settings })
}

struct Portal {
    settings: Settings,
    preset: Result<Preset>,
}

impl Connector for Portal {
    fn vendor(&self) -> Vendor {
        let (display_name, tagline) = match config::address(&self.settings) {
            Ok((endpoint, name)) => (name, format!("Use the MCP servers at {}", endpoint.host())),
            Err(_) => ("Cloudflare MCP Server Portals".into(), "No portal is configured".into()),
        };
        Vendor {
            display_name,
            url: "https://developers.cloudflare.com/cloudflare-one/access-controls/ai-controls/mcp-portals/",
            logo: Image::svg(include_str!("logo.svg")),
            color: "#f6821f",
            tagline,
            description: "Choose one of the MCP servers that your organisation offers, and its tools become typed \
                methods. Reads run at once. Everything else waits for approval.",
        }
    }

    /// Another wrong setting leaves the connector in view, so that its connect page can name the setting.
    fn resources(&self) -> Vec<Resource> {
        Vec::from_iter(config::address(&self.settings).map(|(endpoint, title)| {
            let about = format!(
                "The tools of one server behind the portal: {}#server=ID",
                endpoint.without_secrets().as_ref().unwrap_or(&endpoint).as_str()
            );
            let url_pattern = format!("{}/*", endpoint.url().origin().ascii_serialization());
            Resource::narrowable_after('&', url_pattern, &title, &about)
        }))
    }

    fn path(&self) -> &'static str {
        "/gatekeeper/mcp-portal"
    }

    fn preset(&self) -> Result<Option<&Preset>> {
        self.preset.as_ref().map(Some).map_err(Clone::clone)
    }

    fn trust(&self) -> ServerTrust {
        config::trust(&self.settings).unwrap_or(ServerTrust::Byo)
    }

    fn identity(&self, props: &Props, grant: &Grant) -> Identity {
        let upstream = grant.choice().server.as_deref().unwrap_or_default();
        let id = format!("{}-{upstream}", config::SERVER_ID);
        Identity {
            label: format!(
                "{} / {}",
                props.server_name,
                props.scope_server_name.as_deref().unwrap_or(upstream)
            ),
            tag_scope: format!("mcp-portal:{}:{id}", props.endpoint_tag()),
            id,
        }
    }

    fn offers(&self, server: &str) -> bool {
        !config::hides(&self.settings, server)
    }
}
