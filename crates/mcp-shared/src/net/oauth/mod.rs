//! OAuth as MCP uses it: discovery, client identity, authorization, tokens and revocation.

mod authorize;
mod challenge;
mod client;
mod discovery;
mod exchange;
mod issuer;
mod tokens;

pub use authorize::{Authorization, Return};
pub use challenge::Challenge;
pub use client::{Client, ClientError, OwnClient, client_metadata, identify};
pub use discovery::{Discovery, discover};
pub use issuer::{Issuer, TokenError};
pub use tokens::Tokens;
