//! The rules: which tools are reads, what a grant covers, which addresses may be contacted, and what a
//! person is shown.
//!
//! Everything here is a pure function of its inputs. It has no `async` and no `Runtime`.

pub mod address_policy;
pub mod arguments;
pub mod endpoint;
pub mod grant;
#[cfg(must_not_compile)]
mod must_not_compile;
pub mod permissions;
pub mod portal;
pub mod prompt;
pub mod trust;
pub mod url_secrets;
