//! How a Worker is set up: its settings, its connector, the servers that an administrator has chosen, the props
//! that the host keeps, and its audit trail.

pub mod audit;
pub mod connector;
pub mod context;
pub mod preset;
pub mod props;
pub mod servers;
pub mod settings;
pub mod well_known;
