//! What a grant makes of one tool's schema: the rules for its calls, or the reason to leave it out.
//!
//! Indexing stores the outcome, and the picker previews it.

use mcp_schema::HeaderParameter;
use serde::{Deserialize, Serialize};

use super::{GrantStatus, Tool};
use crate::base::{Result, json};
use crate::policy::grant::{Grant, Limited, Misfit};

/// What a call of a tool must do besides sending its arguments.
#[derive(Default, Serialize, Deserialize)]
pub struct Rules {
    pub headers: Vec<HeaderParameter>,
    pub limited: Option<Limited>,
    /// Whether the server runs it only as a task (`execution.taskSupport`).
    pub requires_task: bool,
}

/// Why a tool that `server=` and `tool=` cover is not in the grant.
#[derive(Clone, Serialize)]
#[serde(tag = "why", rename_all = "camelCase")]
pub(super) enum Exclusion {
    NotRead,
    BadHeaders,
    Unlimitable(Misfit),
}

impl Rules {
    /// Only the `modern` revision of the protocol has header parameters.
    pub(super) fn of(grant: &Grant, tool: &Tool, modern: bool) -> Result<Self, Exclusion> {
        let schema = tool.input_schema.unwrap_or_default();
        let mut rules = Self { requires_task: tool.requires_task, ..Self::default() };
        if modern {
            rules.headers = mcp_schema::header_parameters(schema).map_err(|_| Exclusion::BadHeaders)?;
        }
        if !grant.choice().limits.is_empty() {
            let limited = Limited::new(grant, &tool.name, mcp_schema::top_level_arguments(schema));
            rules.limited = Some(limited.map_err(Exclusion::Unlimitable)?);
        }
        Ok(rules)
    }

    /// Reads what [`Self::stored`] gave.
    pub(super) fn read(stored: Option<&str>) -> Result<Self> {
        stored.map_or_else(|| Ok(Self::default()), json::read)
    }

    /// Most tools have no rules, and then none are stored.
    pub(super) fn stored(&self) -> Option<String> {
        (!self.headers.is_empty() || self.limited.is_some() || self.requires_task).then(|| json::write(self))
    }
}

impl Exclusion {
    /// As much of it as the index keeps.
    pub fn status(&self) -> GrantStatus {
        match self {
            Self::NotRead => GrantStatus::NotRead,
            Self::BadHeaders => GrantStatus::BadHeaders,
            Self::Unlimitable(misfit) => GrantStatus::Unlimitable(misfit.position),
        }
    }
}
