//! `gatekeeper-mcp`: any MCP endpoint that a user names, and those that the operator lists.

use mcp_shared::connector::{Image, Preset, Resource, Vendor};
use mcp_shared::{AddressPolicy, Connector, Grant, Identity, Props, Result, ServerTrust, Settings};
use mcp_worker::Deployment;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn deployment(env: JsValue) -> Deployment {
    Deployment::new(env, AnyServer)
}

struct AnyServer(Settings);

impl Connector for AnyServer {
    fn vendor(&self) -> Vendor {
        Vendor {
            display_name: "MCP Server".into(),
            url: "https://modelcontextprotocol.io",
            logo: Image::svg(include_str!("logo.svg")),
            color: "#1a1d21",
            tagline: "Use the tools of any MCP server".into(),
            description: "Paste the address of a Model Context Protocol server, and its tools become typed methods. \
                Reads run at once. Everything else waits for your approval.",
        }
    }

    fn resources(&self) -> Vec<Resource> {
        // An allow-list keeps these patterns, since admins' switches and Blueprints have stored them.
        let (title, about) = match self.0.has_allow_list() {
            Ok(false) => ("Any MCP server", "All of a server's tools, or the ones that you choose."),
            _ => (
                "Any listed MCP server",
                "Only the servers that your organisation has listed can be connected.",
            ),
        };
        let secure = Resource::narrowable("https://*".into(), title, about);
        let insecure = (self.0.address_policy() == AddressPolicy::Insecure)
            .then(|| Resource::narrowable("http://*".into(), &format!("{title} (insecure HTTP)"), about));
        [secure].into_iter().chain(insecure).collect()
    }

    fn path(&self) -> &'static str {
        "/gatekeeper/mcp"
    }

    fn preset(&self) -> Result<Option<&Preset>> {
        Ok(None)
    }

    /// Nobody has vouched for a server's hints, even by listing it.
    fn trust(&self) -> ServerTrust {
        ServerTrust::Byo
    }

    fn identity(&self, props: &Props, _: &Grant) -> Identity {
        Identity {
            label: props.server_name.clone(),
            id: props.server_id.clone(),
            tag_scope: format!("mcp:{}", props.endpoint_tag()),
        }
    }
}
