//! `mcp-shared` on workerd: its ports, the objects and entrypoints that the shell forwards to, and the
//! connect pages. A Worker adds only its [`mcp_shared::Connector`], through [`Deployment`].

mod deployment;
mod exports;
mod faults;
mod js;
mod pages;
mod ports;
mod task;
mod wait;

pub use deployment::Deployment;

/// Quicker than the default allocator, and less code to compile for an isolate's first call.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
