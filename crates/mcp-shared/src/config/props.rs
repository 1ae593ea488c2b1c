//! What the host stores for a binding, and the names that derive from it. All of these are formats.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::Result;
use crate::base::ports::Runtime;
use crate::base::text::{encode_component, replace_runs};
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::{Choice, Grant};
use crate::policy::permissions::Permissions;
use crate::policy::prompt::ActionKind;

const ID_BYTES: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Props {
    pub account_object_id: String,
    /// For the audit trail. Older bindings have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    binding_id: Option<String>,
    pub endpoint: Endpoint,
    /// See [`crate::account::Server::public_endpoint`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_endpoint: Option<Endpoint>,
    pub server_id: String,
    pub server_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope_server_name: Option<String>,
    scope: Scope,
    /// A narrowed grant is kept apart from `scope`, which then tells the reference to grant nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    narrowed: Option<String>,
    /// These only loosen, so a reader that does not know them is stricter.
    #[serde(default, skip_serializing_if = "Permissions::is_empty")]
    pub(crate) permissions: Permissions,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scope {
    #[serde(skip_serializing_if = "Option::is_none")]
    server_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Vec<String>>,
}

impl Props {
    pub fn new(
        account_object_id: String,
        endpoint: Endpoint,
        server_id: String,
        server_name: String,
        grant: &Grant,
        upstream_name: Option<String>,
    ) -> Self {
        let Choice { server: upstream, tools, .. } = grant.choice().clone();
        let narrowed = grant.is_narrowed().then(|| grant.fragment());
        Self {
            account_object_id,
            binding_id: None,
            endpoint,
            public_endpoint: None,
            server_id,
            server_name,
            scope_server_name: upstream_name,
            scope: Scope {
                server_id: upstream,
                tools: if narrowed.is_some() { Some(Vec::new()) } else { tools },
            },
            narrowed,
            permissions: Permissions::new(),
        }
    }

    pub(crate) fn with_new_id(self, runtime: &impl Runtime) -> Self {
        Self { binding_id: Some(short_id(&runtime.random())), ..self }
    }

    /// Older bindings of one grant on one account cannot be told apart, and share an id.
    pub(crate) fn binding_id(&self, grant: &Grant) -> String {
        let derived =
            || short_id(&Sha256::digest(format!("{}#{}", self.account_object_id, grant.fragment())));
        self.binding_id.clone().unwrap_or_else(derived)
    }

    /// The endpoint as the host knows it, in resource URLs.
    pub fn endpoint_for_host(&self) -> &Endpoint {
        self.public_endpoint.as_ref().unwrap_or(&self.endpoint)
    }

    /// The endpoint's part of an action kind's tag.
    pub fn endpoint_tag(&self) -> String {
        encode_component(&self.endpoint.unique_name(self.public_endpoint.as_ref()))
    }

    pub fn grant(&self) -> Result<Grant> {
        let Scope { server_id, tools } = self.scope.clone();
        match &self.narrowed {
            Some(fragment) => Grant::parse(fragment),
            None => Grant::new(Choice { server: server_id, tools, ..Choice::default() }),
        }
    }
}

fn short_id(bytes: &[u8]) -> String {
    hex::encode(bytes.get(..ID_BYTES).unwrap_or(bytes))
}

/// How a connector names one of its bindings.
pub struct Identity {
    /// For people.
    pub label: String,
    /// The stem of the binding's name and of its session type.
    pub id: String,
    /// The first half of an action kind's tag.
    pub tag_scope: String,
}

impl Identity {
    pub fn binding_name(&self) -> String {
        format!("MCP_{}", replace_runs(&self.id.to_uppercase(), '_', |c| c.is_ascii_alphanumeric()))
    }

    pub fn session_type(&self, resource_url: &str) -> String {
        let fnv1a = |hash: u32, unit: u16| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193);
        let hash = resource_url.encode_utf16().fold(0x811c_9dc5, fnv1a);
        format!("Mcp{}{:04x}Session", mcp_schema::pascal_case(&self.id), hash >> 16)
    }

    pub fn action_kind(&self, tool: &str) -> ActionKind {
        let tag = format!("{}:{}", encode_component(&self.tag_scope), encode_component(tool));
        ActionKind { tag, label: crate::base::text::visible(tool) }
    }
}
