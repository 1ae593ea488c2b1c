//! The decisions of an MCP gatekeeper for Cloudflare OS: trust, grants, the MCP client, OAuth,
//! accounts, catalogs, approvals and prompts.
//!
//! Nothing here touches a platform. The clock, randomness, HTTP and storage come in through [`ports`].
//! An [`Account`] is one user's connection to one endpoint, a [`Binding`] is one [`Grant`] over it, and a
//! [`Connector`] is what makes a Worker differ from another.
//!
//! ```
//! use mcp_shared::{Arguments, CallPrompt, Endpoint, Mode, AddressPolicy, ServerTrust, ShownCall, Tool, classify_tool};
//!
//! let listed = r#"{"name": "close_issue", "annotations": {"destructiveHint": false, "idempotentHint": true}}"#;
//! let tool = Tool::parse(listed).expect("a tool");
//!
//! let verdict = classify_tool(tool.hints, ServerTrust::Byo);
//! assert_eq!(verdict.mode(), Mode::Action);
//! assert!(!verdict.is_auto_approvable());
//! assert!(classify_tool(tool.hints, ServerTrust::Vetted).is_auto_approvable());
//!
//! let endpoint = Endpoint::from_typed("mcp.example.com/mcp", AddressPolicy::PublicHttps)?;
//! let prompt = CallPrompt::new("Tracker", &endpoint, &tool.name, tool.description.as_deref());
//! let arguments = Arguments::stringified(r#"{"id":7}"#.into())?;
//! let shown = ShownCall { prompt: &prompt, verdict, arguments, schema_faults: None }.describe()?;
//! assert_eq!(shown.title, "close_issue: 7");
//! assert!(shown.description.contains("\"id\": 7"));
//! # Ok::<(), mcp_shared::Error>(())
//! ```

pub mod account;
mod base;
pub mod binding;
mod catalog;
mod config;
mod net;
mod policy;
pub mod user;

pub use account::Account;
pub use base::deadline::within;
pub use base::secrets::{Secret, is_secret_name};
pub use base::{Error, Result, clearance, json, limits, memory, ports, records, text, trimming};
pub use binding::Binding;
pub use catalog::{Tool, ToolInfo, tool_info, tool_summary};
pub use config::connector::{self, Connector};
pub use config::context::Context;
pub use config::props::{Identity, Props};
pub use config::servers::ServerList;
pub use config::settings::Settings;
pub use config::well_known::{KnownServer, Needs};
pub use net::credential::Credential;
pub use net::http::Http;
pub use net::{body, mcp, oauth};
pub use policy::address_policy::AddressPolicy;
pub use policy::arguments::Arguments;
pub use policy::endpoint::Endpoint;
pub use policy::grant::{ArgumentLimit, Choice, Grant, Limited};
pub use policy::portal::{self, Directory};
pub use policy::prompt::{CallPrompt, Description, ShownCall, describe_batch};
pub use policy::trust::{
    Classification, ClassifiedBy, Hints, Mode, Permission, Reason, ServerTrust, catalog_revision,
    classify_tool,
};
pub use user::User;

/// What [`ports::Runtime::isolate`] must run.
pub fn run_job<B: ports::Bytes>(job: &str, inputs: &[B]) -> Option<Vec<B>> {
    mcp::events::run_job(job, inputs).or_else(|| catalog::run_job(job, inputs))
}
