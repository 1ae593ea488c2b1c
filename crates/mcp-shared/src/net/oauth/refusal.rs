//! What an authorization server objects to when it refuses a request.
//!
//! The error's code says so where the RFCs have one. Otherwise only the description does.

use crate::base::{Error, text};

pub struct Refusal {
    pub blame: Blame,
    pub message: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The resource indicator (RFC 8707, section 2).
    Resource,
    Scope,
    /// Some other parameter.
    Request,
    /// The user said no, or the fault is the server's.
    Other,
}

impl Blame {
    /// Reads an error's code, which may be followed by a colon and its description.
    pub(super) fn of(error: &str) -> Self {
        let code = error.split(':').next().unwrap_or_default();
        let mentions = |words| text::mentions(error, words);
        match code {
            "invalid_target" | "invalid_resource" => Self::Resource,
            "invalid_scope" => Self::Scope,
            // A provider in front of another passes its refusal on under a code of its own.
            _ if mentions("resource parameter") || mentions("'resource'") => Self::Resource,
            "invalid_request" if mentions("resource") => Self::Resource,
            "invalid_request" if mentions("scope") || mentions("offline_access") => Self::Scope,
            "invalid_request" | "consent_required" | "interaction_required" => Self::Request,
            _ => Self::Other,
        }
    }
}
