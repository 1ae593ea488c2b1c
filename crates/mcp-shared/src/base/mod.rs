//! What every other layer builds on: errors, limits, text, JSON, secrets, deadlines and the ports.
//!
//! Nothing here knows of MCP, OAuth or grants.

pub mod deadline;
mod error;
pub mod json;
pub mod limits;
pub mod ports;
pub mod secrets;
pub mod text;

pub use error::{Error, Result};

pub use crate::fail;
