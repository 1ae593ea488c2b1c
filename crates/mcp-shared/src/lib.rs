//! The decisions of an MCP gatekeeper for Cloudflare OS: trust, grants, the MCP client, OAuth,
//! accounts, catalogs, approvals and prompts.
//!
//! Nothing here touches a platform. The clock, randomness, HTTP and storage come in through [`ports`].
//! An [`Account`] is one user's connection to one endpoint, a [`Binding`] is one [`Grant`] over it, and a
//! [`Connector`] is what makes a Worker differ from another.
//!
//! ```
//! use mcp_shared::{Arguments, CallPrompt, Endpoint, Mode, Reach, ServerTrust, Tool, classify_tool, describe_call};
//!
//! let listed = r#"{"name": "close_issue", "annotations": {"destructiveHint": false, "idempotentHint": true}}"#;
//! let tool = Tool::parse(listed).expect("a tool");
//!
//! let verdict = classify_tool(tool.claims, ServerTrust::Byo);
//! assert_eq!(verdict.mode(), Mode::Action);
//! assert!(!verdict.is_auto_approvable());
//! assert!(classify_tool(tool.claims, ServerTrust::Vetted).is_auto_approvable());
//!
//! let endpoint = Endpoint::from_typed("mcp.example.com/mcp", Reach::PublicHttps)?;
//! let prompt = CallPrompt::new("Tracker", &endpoint, &tool.name, tool.description.as_deref());
//! let shown = describe_call(&prompt, verdict, &Arguments::new(r#"{"id":7}"#.into())?)?;
//! assert_eq!(shown.title, "Tracker: close_issue");
//! assert!(shown.description.contains("\"id\": 7"));
//! # Ok::<(), mcp_shared::Error>(())
//! ```

pub mod account;
mod arguments;
mod audit;
pub mod binding;
mod catalog;
pub mod connector;
mod context;
mod credential;
mod endpoint;
mod error;
mod grant;
mod http;
pub mod json;
pub mod limits;
pub mod mcp;
pub mod oauth;
#[cfg(peek_at_annotations)]
mod peek;
pub mod portal;
pub mod ports;
mod prompt;
mod props;
mod reach;
mod secrets;
mod settings;
mod tasks;
pub mod text;
mod trust;
pub mod user;

pub use account::Account;
pub use arguments::Arguments;
pub use binding::Binding;
pub use catalog::{Tool, ToolInfo, run_job, tool_info, tool_summary};
pub use connector::Connector;
pub use context::Context;
pub use credential::Credential;
pub use endpoint::Endpoint;
pub use error::{Error, Result};
pub use grant::{ArgumentLimit, Choice, Grant, Limited};
pub use portal::Directory;
pub use prompt::{CallPrompt, Description, describe_call};
pub use props::{Identity, Props};
pub use reach::Reach;
pub use secrets::Secret;
pub use settings::Settings;
pub use tasks::{aside, within};
pub use trust::{
    Claims, Classification, ClassifiedBy, Ground, Mode, ServerTrust, catalog_revision, classify_tool,
};
pub use user::User;
