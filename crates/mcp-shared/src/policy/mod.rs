//! The rules: which tools are reads, what a grant covers, which addresses may be contacted, and what a
//! person is shown.
//!
//! Everything here is a pure function of its inputs. It has no `async` and no `Runtime`.

pub mod arguments;
pub mod endpoint;
pub mod grant;
#[cfg(peek_at_annotations)]
mod peek;
pub mod portal;
pub mod prompt;
pub mod reach;
pub mod trust;
