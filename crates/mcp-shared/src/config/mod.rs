//! How a Worker is set up: its settings, its connector, the props that the host keeps, and its audit trail.

pub mod audit;
pub mod connector;
pub mod context;
pub mod props;
pub mod settings;
pub mod well_known;
