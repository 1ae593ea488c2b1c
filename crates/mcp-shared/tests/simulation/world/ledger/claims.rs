//! What each binding has been told of its tools. It may only ever grow stricter, unless a person permitted more.

use std::collections::{BTreeMap, BTreeSet};

use mcp_shared::json::{self, Object};
use mcp_shared::{Permission, Props, ServerTrust};

use super::Ledger;
use crate::scheduler::{Owner, Tick, tick};
use crate::world::deployment::Deployment;
use crate::world::terms::{PERMITTED_TOOL, Terms};

#[derive(Default)]
pub struct View {
    /// As the running activation was deployed.
    pub is_vetted: bool,
    pub served_host: &'static str,
    tools: BTreeMap<String, Seen>,
    ever_read_only: BTreeSet<String>,
    permitted: Option<Permitted>,
}

struct Permitted {
    permission: Permission,
    /// The hint that the tool had when it was permitted, if any. The permission lapses once that is missing.
    assurance: Option<&'static str>,
    lapsed_at: Option<Tick>,
}

/// When a tool was first listed in each way.
#[derive(Default)]
struct Seen {
    as_action: Option<Tick>,
    as_manual: Option<Tick>,
}

impl View {
    pub fn may_read(&self, tool: &str) -> bool {
        self.permits(tool, Permission::Read, tick())
            || self.ever_read_only.contains(tool) && self.tools[tool].as_action.is_none()
    }

    /// Going by what was listed up to `moment`.
    pub fn may_auto_approve(&self, tool: &str, moment: Tick) -> bool {
        self.permits(tool, Permission::Rule, moment)
            || self.is_vetted && self.tools[tool].as_manual.is_none_or(|since| since > moment)
    }

    fn permits(&self, tool: &str, permission: Permission, moment: Tick) -> bool {
        let holds = |given: &Permitted| {
            given.permission == permission && given.lapsed_at.is_none_or(|at| at > moment)
        };
        tool == PERMITTED_TOOL && self.permitted.as_ref().is_some_and(holds)
    }
}

impl Ledger {
    /// The server may change while a person chooses, so only the props know which hints were permitted.
    pub fn binding_is_made(&self, binding: usize, terms: Terms, props: &Props) {
        let stored = serde_json::json!(props)["permissions"][PERMITTED_TOOL]["hints"].as_u64();
        assert!(
            terms.permission.is_some() || stored.is_none(),
            "a binding has a permission that nobody gave"
        );
        let assurance = match stored {
            Some(1) => Some("readOnlyHint"),
            Some(24) => Some("idempotentHint"),
            _ => None,
        };
        let permitted =
            terms.permission.map(|permission| Permitted { permission, assurance, lapsed_at: None });
        self.views.borrow_mut().entry(binding).or_default().permitted = permitted;
    }

    pub fn binding_wakes(&self, binding: usize, deployment: &Deployment) {
        let mut views = self.views.borrow_mut();
        let view = views.entry(binding).or_default();
        (view.is_vetted, view.served_host) = (deployment.trust == ServerTrust::Vetted, deployment.host);
    }

    pub fn binding_sees<'a>(&self, binding: usize, pages: impl Iterator<Item = &'a str>) {
        let mut views = self.views.borrow_mut();
        let view = views.get_mut(&binding).unwrap();
        for tool in pages.flat_map(|page| json::items(page).unwrap()) {
            let name = Object::parse(tool).unwrap().text("name").unwrap();
            if let Some(given) = view.permitted.as_mut().filter(|_| name == PERMITTED_TOOL)
                && given.assurance.is_some_and(|hint| !tool.contains(hint))
            {
                given.lapsed_at.get_or_insert(tick());
            }
            let seen = view.tools.entry(name.clone()).or_default();
            if tool.contains("readOnlyHint") {
                view.ever_read_only.insert(name);
                continue;
            }
            seen.as_action.get_or_insert(tick());
            if !tool.contains("idempotentHint") {
                seen.as_manual.get_or_insert(tick());
            }
        }
    }

    /// A binding is not held to a listing that it could not store.
    pub fn write_failed(&self, owner: Owner) {
        let Owner::Binding(binding) = owner else { return };
        let mut views = self.views.borrow_mut();
        let view = views.get_mut(&binding).unwrap();
        if let Some(given) = &mut view.permitted {
            given.lapsed_at.take_if(|since| *since == tick());
        }
        for seen in view.tools.values_mut() {
            seen.as_action.take_if(|since| *since == tick());
            seen.as_manual.take_if(|since| *since == tick());
        }
    }
}
