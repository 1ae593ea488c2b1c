//! `mcp-shared` on workerd: its ports, the objects and entrypoints that the shell forwards to, and the
//! connect pages. A Worker adds only its [`mcp_shared::Connector`], through [`Deployment`].
//!
//! A call comes from a class in `shell/` to a method in `exports`, which starts a task of the object's `owner`.
//! The task runs `mcp-shared`, which reaches the network and storage through `ports`.

mod deployment;
mod exports;
mod faults;
mod js;
mod owner;
mod pages;
mod ports;

pub use deployment::Deployment;

/// This allocator is quicker than the default one.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Replaces the `worker` crate's panic hook, which would end every object of the isolate. Only the place
/// is logged, since a panic's message may quote the data at hand.
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn setup() {
    std::panic::set_hook(Box::new(|panic| {
        worker::console_error!("panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}
