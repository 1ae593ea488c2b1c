//! The ports of `mcp-shared`, on workerd.

mod body;
mod call_error;
mod fetch;
mod runtime;
mod storage;
mod stubs;
mod table;
mod values;

pub use fetch::Fetched;
pub use runtime::{Env, Workerd};
pub use stubs::{HostOfAccount, QueueStub, VerifierStub, account_client, new_account};
pub use table::SqlActions;
pub use values::{JsBytes, JsJson};
