//! Speaking to servers: HTTP, and the OAuth and MCP clients on top of it.
//!
//! This layer knows nothing of settings, accounts or bindings. Its callers hand it what it needs.

pub mod body;
pub mod credential;
pub mod http;
pub mod mcp;
pub mod oauth;
