//! The audit trail. An event has no field that could hold arguments, results or a server's words.

use serde::Serialize;

use crate::base::ports::{Millis, Runtime};
use crate::base::{Error, json, text};
use crate::config::context::Context;
use crate::policy::endpoint::Endpoint;
use crate::policy::permissions::Permissions;
use crate::policy::trust::Permission;

const TOOL_CHARS: usize = 120;

/// Whose events these are.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a> {
    event: &'static str,
    host: &'a str,
    #[serde(flatten)]
    subject: Option<&'a Subject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observer_account_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    catalog_revision: Option<&'a str>,
    #[serde(flatten)]
    permitted: Option<PermittedNames>,
    outcome: &'static str,
    duration_ms: Millis,
}

#[derive(Serialize)]
struct PermittedNames {
    rules: Vec<String>,
    reads: Vec<String>,
}

impl<'a> Event<'a> {
    pub fn new(event: &'static str, endpoint: &'a Endpoint, outcome: &'static str) -> Self {
        let host = endpoint.host();
        Self {
            event,
            host,
            subject: None,
            observer_account_id: None,
            tool: None,
            action_id: None,
            calls: None,
            catalog_revision: None,
            permitted: None,
            outcome,
            duration_ms: 0,
        }
    }

    pub fn tool(self, name: &str) -> Self {
        Self { tool: Some(text::line(name, TOOL_CHARS)), ..self }
    }

    pub fn action(self, id: u64) -> Self {
        Self { action_id: Some(id), ..self }
    }

    /// The size of a batch.
    pub fn calls(self, count: usize) -> Self {
        Self { calls: Some(count), ..self }
    }

    pub fn revision(self, revision: &'a str) -> Self {
        Self { catalog_revision: Some(revision), ..self }
    }

    pub fn permissions(self, permissions: &Permissions) -> Self {
        let names = |wanted| {
            let tools = permissions.iter().filter(|(_, given)| given.permission == wanted);
            tools.map(|(name, _)| text::line(name, TOOL_CHARS)).collect()
        };
        let permitted = PermittedNames { rules: names(Permission::Rule), reads: names(Permission::Read) };
        Self { permitted: Some(permitted), ..self }
    }

    pub fn observer(self, account_id: &'a str) -> Self {
        Self { observer_account_id: Some(account_id), ..self }
    }

    pub fn log(self, cx: &'a Context<impl Runtime>, began: Millis) {
        let duration_ms = cx.runtime.now().saturating_sub(began);
        cx.runtime.log(&json::write(&Self { subject: Some(&cx.subject), duration_ms, ..self }));
    }
}

/// Messages about settings name the variable and never give a secret's value.
pub fn wrong_setting(runtime: &impl Runtime, error: &Error) {
    #[derive(Serialize)]
    struct WrongSetting<'a> {
        event: &'static str,
        problem: &'a Error,
    }
    runtime.log(&json::write(&WrongSetting { event: "settings.invalid", problem: error }));
}
