//! What every other layer builds on: errors, limits, text, JSON, secrets, deadlines and the ports.
//!
//! Nothing here knows of MCP, OAuth or grants.

pub mod clearance;
pub mod deadline;
mod error;
pub mod json;
pub mod json_values;
pub mod limits;
pub mod memory;
pub mod ports;
pub mod records;
mod redactor;
pub mod secrets;
pub mod single_flight;
pub mod text;
pub mod trimming;

pub use error::{Error, Result};

pub use crate::fail;
