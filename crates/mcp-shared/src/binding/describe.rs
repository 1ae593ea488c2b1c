//! What the host asks about a binding: its title, its types and what a rule may approve.
//!
//! The host asks often, so each answer is made once for a listing and cached.

use std::rc::Rc;

use serde::Serialize;

use super::Binding;
use crate::base::ports::{Bytes, Runtime};
use crate::base::{Result, json, text};
use crate::catalog::{BindingScope, Catalog, Job, Lookup};
use crate::policy::grant::Choice;
use crate::policy::prompt::ActionKind;
use crate::policy::prompt::{LABEL_CHARS, TITLE_PART_CHARS};
use crate::policy::trust::{Mode, ServerTrust};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BindingDescription {
    url: String,
    title: String,
    snippet: String,
    suggested_binding_name: String,
    ts_type: String,
}

impl<R: Runtime> Binding<R> {
    pub async fn describe(self: &Rc<Self>) -> Result<R::Json> {
        let catalog = self.catalog().await?;
        if let Some(description) = catalog.description.get() {
            return Ok(description.clone());
        }
        let description = json::value_of(&BindingDescription {
            url: self.resource_url.clone(),
            title: self.title(),
            snippet: self.breadth(&catalog)?.join(" "),
            suggested_binding_name: self.identity.binding_name(),
            ts_type: self.scope().type_name,
        })?;
        Ok(catalog.description.get_or_init(|| description).clone())
    }

    /// The `.d.ts`, as a string value.
    pub async fn types(self: &Rc<Self>) -> Result<R::Json> {
        let catalog = self.catalog().await?;
        if let Some(types) = catalog.cached_types() {
            return Ok(types);
        }
        let label = text::line(&self.identity.label, LABEL_CHARS);
        let server = format!("MCP server: {label} at {}", self.endpoint().masked());
        let job = Job::Types(self.scope(), [vec![server], self.caveats(&catalog)].concat());
        let described = Lookup::All.entries(&self.catalog.index(&catalog)?);
        let text = self.catalog.read(&catalog, &job, &described)?;
        let bytes = text.size();
        let types = R::decode(text).await;
        catalog.cache_types(types.clone(), bytes);
        Ok(types)
    }

    /// Never fails, since that would fail the host's list for a whole workspace.
    pub async fn auto_approvable_actions(self: &Rc<Self>) -> Vec<ActionKind> {
        let trust = self.cx.connector.trust();
        if trust != ServerTrust::Vetted && !self.catalog.has_permissions() {
            return Vec::new();
        }
        let Ok(catalog) = self.catalog().await else { return Vec::new() };
        let Ok(index) = self.catalog.index(&catalog) else { return Vec::new() };
        let entries = index
            .granted()
            .into_iter()
            .filter(|entry| self.grant.classify(entry.hints(), trust).is_auto_approvable());
        entries.map(|entry| self.identity.action_kind(entry.name())).collect()
    }

    pub(super) fn scope(&self) -> BindingScope {
        let type_name = self.identity.session_type(&self.resource_url);
        BindingScope { grant: self.grant.clone(), type_name }
    }

    /// The host shows nothing of a binding but this, so it says how the grant is narrowed.
    fn title(&self) -> String {
        let label = text::line(&self.identity.label, LABEL_CHARS);
        let Choice { server: _, tools, read_only, ask_all, limits } = self.grant.choice();
        let mut terms = Vec::from_iter(tools.as_deref().map(|tools| match tools {
            [tool] => text::line(tool, TITLE_PART_CHARS),
            tools => text::count(tools.len(), "tool"),
        }));
        terms.extend(read_only.then(|| "read-only".into()));
        terms.extend(ask_all.then(|| "always asks".into()));
        terms.extend(limits.iter().map(|limit| text::line(&limit.to_string(), TITLE_PART_CHARS)));
        if terms.is_empty() { label } else { format!("{label}: {}", terms.join(", ")) }
    }

    fn breadth(&self, catalog: &Catalog<R>) -> Result<Vec<String>> {
        let modes = Vec::from_iter(
            self.catalog
                .index(catalog)?
                .granted()
                .iter()
                .map(|entry| self.grant.classify(entry.hints(), ServerTrust::Byo).mode()),
        );
        let reads = modes.iter().filter(|mode| **mode == Mode::Read).count();
        let reach = match (&self.grant.choice().tools, self.grant.is_narrowed()) {
            (Some(_), _) => text::count(modes.len(), "named tool"),
            (None, true) => format!("{} now, and later ones that fit", text::count(modes.len(), "tool")),
            (None, false) => format!("All tools, now and later ({} now)", modes.len()),
        };
        let counts =
            format!("{reach}: {reads} read without asking, {} needing approval.", modes.len() - reads);
        Ok([vec![counts], self.caveats(catalog)].concat())
    }

    fn caveats(&self, catalog: &Catalog<R>) -> Vec<String> {
        let mut caveats = self.grant.conditions();
        if !catalog.is_complete() {
            caveats.push("The server's list of tools is incomplete: it was cut short at a limit.".into());
        }
        caveats
    }
}
