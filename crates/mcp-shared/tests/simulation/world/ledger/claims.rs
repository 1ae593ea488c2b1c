//! What each binding has been told of its tools. It may only ever grow stricter.

use std::collections::{BTreeMap, BTreeSet};

use mcp_shared::ServerTrust;
use mcp_shared::json::{self, Object};

use super::Ledger;
use crate::scheduler::{Owner, Tick, tick};
use crate::world::deployment::Deployment;

#[derive(Default)]
pub struct View {
    /// As the running activation was deployed.
    pub is_vetted: bool,
    pub served_host: &'static str,
    tools: BTreeMap<String, Seen>,
    ever_read_only: BTreeSet<String>,
}

/// When a tool was first listed in each way.
#[derive(Default)]
struct Seen {
    as_action: Option<Tick>,
    as_manual: Option<Tick>,
}

impl View {
    pub fn may_read(&self, tool: &str) -> bool {
        self.ever_read_only.contains(tool) && self.tools[tool].as_action.is_none()
    }

    /// Going by what was listed up to `moment`.
    pub fn may_auto_approve(&self, tool: &str, moment: Tick) -> bool {
        self.is_vetted && self.tools[tool].as_manual.is_none_or(|since| since > moment)
    }
}

impl Ledger {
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
        for seen in self.views.borrow_mut().get_mut(&binding).unwrap().tools.values_mut() {
            seen.as_action.take_if(|since| *since == tick());
            seen.as_manual.take_if(|since| *since == tick());
        }
    }
}
