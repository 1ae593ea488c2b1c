//! OAuth as MCP uses it: discovery, client identity, authorization, tokens and revocation.
//!
//! A sign-in goes through the modules in that order. A server's 401 gives a [`Challenge`], [`discover`] finds
//! its authorization server, [`identify`] finds a client for it, and an [`Authorization`] ends in [`Tokens`].
//! An [`Issuer`] later refreshes and revokes those. Nothing is stored here: that is the account's job.
//!
//! Large providers stray from the specifications. `issuer_name` has the two mismatches that are safe to accept,
//! `providers` what some need and cannot advertise, and `refusal` reads what one has objected to.

mod application;
mod authorize;
mod challenge;
mod client;
mod discovery;
mod exchange;
mod issuer;
mod issuer_name;
mod providers;
mod refusal;
mod tokens;

pub use application::Application;
pub use authorize::{AnswerError, Authorization, Return, Scopes};
pub use challenge::Challenge;
pub use client::{Client, ClientError, Listed, OwnClient, identify};
pub use discovery::{Discovery, discover};
pub use issuer::{Issuer, TokenError};
pub use refusal::{Blame, Refusal};
pub use tokens::Tokens;
