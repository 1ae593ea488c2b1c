//! The catalog as a Gadget sees it: the `.d.ts` and the answers of `listTools`.
//!
//! Each is a job that reads the index and the stored parts, and fits what it finds into a budget of bytes. Only
//! the first tools are described in bulk; a search or a lookup by name reaches any.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::index::{Entry, Index, Span};
use super::job::{BindingScope, Lookup};
use super::{GrantStatus, Query, Rules, Tool};
use crate::base::ports::Bytes;
use crate::base::{Result, json, limits, text};
use crate::policy::trust::{Classification, ClassifiedBy, Mode, ServerTrust};

/// `McpToolInfo`, and without its schema `McpToolSummary`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolInfo {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub mode: Mode,
    pub classified_by: ClassifiedBy,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub always_sends: BTreeMap<String, Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
}

/// A tool with its whole description and its input schema.
pub fn tool_info(tool: &Tool, verdict: Classification) -> ToolInfo {
    ToolInfo {
        input_schema: described_schema(tool),
        ..ToolInfo::new(tool, verdict, limits::DESCRIPTION_CHARS)
    }
}

/// A tool as a search gives it: a short description, and no schema.
pub fn tool_summary(tool: &Tool, verdict: Classification) -> ToolInfo {
    ToolInfo::new(tool, verdict, limits::SUMMARY_CHARS)
}

impl ToolInfo {
    fn new(tool: &Tool, verdict: Classification, text_chars: usize) -> Self {
        let short = |text: &Option<String>| {
            Some(text::clip(text.as_ref().filter(|_| text_chars > 0)?, text_chars).into())
        };
        Self {
            name: tool.name.clone(),
            title: short(&tool.title),
            description: short(&tool.description),
            mode: verdict.mode(),
            classified_by: verdict.classified_by(),
            always_sends: BTreeMap::new(),
            input_schema: None,
            declaration: None,
        }
    }

    fn under(self, rules: &Rules) -> Self {
        Self {
            always_sends: rules.limited.iter().flat_map(|limited| limited.values()).cloned().collect(),
            ..self
        }
    }
}

/// A stored catalog. Parts that the job does not need are empty.
pub(super) struct StoredCatalog<'a, B> {
    pub scope: &'a BindingScope,
    pub index: Index,
    pub parts: &'a [B],
}

impl<B: Bytes> StoredCatalog<'_, B> {
    /// The `.d.ts`. The notes go into its header.
    pub fn types(&self, notes: &[String]) -> Result<String> {
        let methods = self.index.method_names();
        let further = Vec::from_iter(self.index.granted().skip(limits::DESCRIBED_TOOLS).map(Entry::name));
        self.with_described(|tools| {
            let tools =
                Vec::from_iter(tools.iter().zip(&methods).map(|(tool, method)| self.declared(tool, method)));
            let type_name = &self.scope.type_name;
            mcp_schema::session_types(&mcp_schema::Session {
                type_name,
                notes,
                tools: &tools,
                further: &further,
            })
        })
    }

    /// The answer of `listTools`.
    pub fn look_up(&self, lookup: &Lookup) -> Result<Vec<ToolInfo>> {
        match lookup {
            Lookup::All => self.with_described(|tools| self.within_budget(tools)),
            Lookup::Name(name) => self.named(name),
            Lookup::Search(query) => self.search(query),
        }
    }

    /// Words are cut until every tool fits, or failing that the list is. Then schemas are added while there
    /// is room.
    fn within_budget(&self, tools: &[(Tool, Rules)]) -> Vec<ToolInfo> {
        let cut_to = |chars| {
            let info =
                |(tool, rules): &(Tool, Rules)| ToolInfo::new(tool, self.verdict(tool), chars).under(rules);
            let infos = Vec::from_iter(tools.iter().map(info));
            (limits::DESCRIBED_BYTES.checked_sub(json::write(&infos).len()), infos)
        };
        let mut cuts = [limits::DESCRIPTION_CHARS, limits::SUMMARY_CHARS, 80].into_iter().map(cut_to);
        let (mut room, mut infos) = cuts.find(|(room, _)| room.is_some()).unwrap_or_else(|| cut_to(0));
        let mut bytes = "[".len();
        infos.retain(|info| {
            bytes += json::write(info).len() + ",".len();
            bytes <= limits::DESCRIBED_BYTES
        });
        for (info, (tool, _)) in infos.iter_mut().zip(tools) {
            let cost = tool.input_schema.map_or(0, |schema| schema.len() + r#","inputSchema":"#.len());
            if let Some(left) = room.and_then(|room| room.checked_sub(cost)) {
                info.input_schema = described_schema(tool);
                room = if info.input_schema.is_some() { Some(left) } else { room };
            }
        }
        infos
    }

    fn named(&self, name: &str) -> Result<Vec<ToolInfo>> {
        let Some(entry) = self.index.entry(name).filter(|entry| entry.status() == GrantStatus::Granted)
        else {
            return Ok(Vec::new());
        };
        let methods = self.index.granted().zip(self.index.method_names());
        let method = methods.filter(|(granted, _)| granted.name() == name).find_map(|(_, method)| method);
        let schemas = self.part(entry.schemas.part);
        let found = entry.tool(&self.part(entry.metadata.part), &schemas)?;
        let declaration =
            mcp_schema::tool_declaration(&self.scope.type_name, &self.declared(&found, &method));
        let (tool, rules) = &found;
        Ok(vec![ToolInfo {
            declaration: Some(declaration),
            ..tool_info(tool, self.verdict(tool)).under(rules)
        }])
    }

    fn search(&self, query: &Query) -> Result<Vec<ToolInfo>> {
        let granted = Vec::from_iter(self.index.granted());
        let mut search = query.start();
        for entries in granted.chunk_by(|one, next| one.metadata.part == next.metadata.part) {
            let part = entries.first().map(|entry| self.part(entry.metadata.part)).unwrap_or_default();
            for entry in entries {
                let [title, description, _] = entry.metadata.texts(&part);
                search.add(entry.name(), title, description);
            }
        }
        let mut parts = BTreeMap::new();
        let mut found = Vec::new();
        for position in search.best_first().into_iter().take(limits::SEARCH_RESULTS) {
            let entry = granted.get(position).ok_or_else(json::unreadable)?;
            let part = parts.entry(entry.metadata.part).or_insert_with_key(|number| self.part(*number));
            let (tool, rules) = entry.tool(part, "")?;
            found.push(tool_summary(&tool, self.verdict(&tool)).under(&rules));
        }
        Ok(found)
    }

    fn with_described<T>(&self, work: impl FnOnce(&[(Tool, Rules)]) -> T) -> Result<T> {
        let parts = Vec::from_iter((0..self.parts.len()).map(|number| self.part(number)));
        let part = |span: Span| parts.get(span.part).ok_or_else(json::unreadable);
        let read = |entry: &Entry| entry.tool(part(entry.metadata)?, part(entry.schemas)?);
        Ok(work(&self.index.granted().take(limits::DESCRIBED_TOOLS).map(read).collect::<Result<Vec<_>>>()?))
    }

    fn declared<'a>(
        &self,
        (tool, rules): &'a (Tool, Rules),
        method: &'a Option<String>,
    ) -> mcp_schema::Tool<'a> {
        let limits = rules.limited.iter().flat_map(|limited| limited.values());
        mcp_schema::Tool {
            name: &tool.name,
            method: method.as_deref(),
            description: tool.description.as_deref().or(tool.title.as_deref()),
            needs_approval: self.verdict(tool).mode() == Mode::Action,
            input_schema: tool.input_schema,
            output_schema: tool.output_schema,
            limits: limits
                .map(|(argument, values)| mcp_schema::Limit { argument, values: values.clone() })
                .collect(),
        }
    }

    /// Nothing that a Gadget sees depends on whether the server is vetted.
    fn verdict(&self, tool: &Tool) -> Classification {
        self.scope.grant.classify(tool.hints, ServerTrust::Byo)
    }

    fn part(&self, number: usize) -> String {
        self.parts.get(number).map(B::to_text).unwrap_or_default()
    }
}

/// One value that is too deep for RPC would fail the whole answer.
fn described_schema(tool: &Tool) -> Option<Box<RawValue>> {
    let schema = tool.input_schema.filter(|schema| {
        schema.len() <= limits::DESCRIBED_SCHEMA_BYTES && json::depth(schema) <= limits::ARGUMENT_DEPTH
    })?;
    RawValue::from_string(schema.into()).ok()
}
