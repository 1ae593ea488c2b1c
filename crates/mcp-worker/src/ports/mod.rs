//! The ports of `mcp-shared`, on workerd.

mod body;
mod buffer;
mod call_error;
mod fetch;
mod ration;
mod runtime;
mod scan;
mod storage;
mod stubs;
mod table;
mod values;

pub use body::Body;
pub use runtime::{Env, Workerd};
pub use stubs::{HostOfAccount, QueueStub, account_client, new_account};
pub use table::SqlActions;
pub use values::{JsBytes, JsJson};
