//! The catalog as a Gadget sees it: the `.d.ts` and the answers of `listTools`.
//!
//! Each is a job that reads the index and the stored parts, and fits what it finds into a budget of bytes. Only
//! the first tools are described in bulk; a search or a lookup by name reaches any.

use std::collections::{BTreeMap, BTreeSet};

use mcp_schema::Synopsis;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::index::{Entry, Index, Span};
use super::job::{BindingScope, Lookup};
use super::search::{Document, Terms, shards};
use super::{Rules, Tool};
use crate::base::ports::Bytes;
use crate::base::{Result, json, limits, text};
use crate::policy::trust::{Classification, ClassifiedBy, Mode, ServerTrust};

/// How many tools' summaries one row of a search index has.
pub(super) const SUMMARIES_PER_ROW: usize = 16;

/// `McpToolInfo`, and without its schema `McpToolSummary`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolInfo {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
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
            method: None,
            signature: None,
            title: short(&tool.title),
            description: short(&tool.description),
            mode: verdict.mode(),
            classified_by: verdict.classified_by(),
            always_sends: BTreeMap::new(),
            input_schema: None,
            declaration: None,
        }
    }

    fn under(self, Definition { rules, method, .. }: &Definition) -> Self {
        Self {
            method: method.clone(),
            always_sends: rules.limited.iter().flat_map(|limited| limited.values()).cloned().collect(),
            ..self
        }
    }
}

/// A stored catalog. Parts that the job does not need are empty.
pub(super) struct StoredCatalog<'a, B> {
    pub scope: &'a BindingScope,
    pub index: Index<B>,
    pub parts: &'a [B],
}

/// A granted tool, read back from the parts.
struct Definition<'a> {
    tool: Tool<'a>,
    rules: Rules,
    method: Option<String>,
}

impl<B: Bytes> StoredCatalog<'_, B> {
    /// The `.d.ts`. The notes go into its header.
    pub fn types(&self, notes: &[String]) -> Result<String> {
        let granted = self.index.granted();
        let further = Vec::from_iter(granted.iter().skip(limits::DESCRIBED_TOOLS).map(Entry::name));
        self.with_definitions(granted.iter().take(limits::DESCRIBED_TOOLS), |definitions| {
            mcp_schema::session_types(&mcp_schema::Session {
                type_name: &self.scope.type_name,
                notes,
                instructions: Some(&self.index.instructions()),
                tools: &Vec::from_iter(definitions.iter().map(|definition| self.declared(definition))),
                further: &further,
            })
        })
    }

    /// The answer of `listTools`.
    pub fn look_up(&self, lookup: &Lookup) -> Result<Vec<ToolInfo>> {
        self.with_definitions(lookup.entries(&self.index).iter(), |definitions| match lookup {
            Lookup::All => self.within_budget(definitions),
            Lookup::Name(_) => definitions.iter().map(|definition| self.in_full(definition)).collect(),
            Lookup::Names(_) => definitions.iter().map(|definition| self.in_brief(definition)).collect(),
        })
    }

    /// The shards of the search index, and then the summaries. Only one row's tools are in memory at a time.
    pub fn search_rows(&self) -> Result<Vec<B>> {
        let (mut terms, mut documents, mut rows) = (Terms::default(), Vec::new(), Vec::new());
        for entries in self.index.granted().chunks(SUMMARIES_PER_ROW) {
            let mut lines = String::new();
            self.with_definitions(entries.iter(), |definitions| {
                for definition in definitions {
                    let synopsis = definition.synopsis();
                    documents.push(Document::of(&definition.tool, &synopsis, &mut terms));
                    lines.extend([&json::write(&self.summary(definition, &synopsis)), "\n"]);
                }
            })?;
            rows.push(B::copy_of(lines.as_bytes()));
        }
        Ok([shards(&Vec::from_iter(&documents)), rows].concat())
    }

    /// Words are cut until every tool fits, or failing that the list is. Then schemas are added while there
    /// is room.
    fn within_budget(&self, definitions: &[Definition]) -> Vec<ToolInfo> {
        let cut_to = |chars| {
            let info = |definition: &Definition| {
                ToolInfo::new(&definition.tool, self.verdict(&definition.tool), chars).under(definition)
            };
            let infos = Vec::from_iter(definitions.iter().map(info));
            (limits::DESCRIBED_BYTES.checked_sub(json::write(&infos).len()), infos)
        };
        let mut cuts = [limits::DESCRIPTION_CHARS, limits::SUMMARY_CHARS, 80].into_iter().map(cut_to);
        let (mut room, mut infos) = cuts.find(|(room, _)| room.is_some()).unwrap_or_else(|| cut_to(0));
        let mut bytes = "[".len();
        infos.retain(|info| {
            bytes += json::write(info).len() + ",".len();
            bytes <= limits::DESCRIBED_BYTES
        });
        for (info, Definition { tool, .. }) in infos.iter_mut().zip(definitions) {
            let cost = tool.input_schema.map_or(0, |schema| schema.len() + r#","inputSchema":"#.len());
            if let Some(left) = room.and_then(|room| room.checked_sub(cost)) {
                info.input_schema = described_schema(tool);
                room = if info.input_schema.is_some() { Some(left) } else { room };
            }
        }
        infos
    }

    fn summary(&self, definition: &Definition, synopsis: &Synopsis) -> ToolInfo {
        ToolInfo {
            signature: Some(synopsis.signature(&self.declared(definition))),
            ..tool_summary(&definition.tool, self.verdict(&definition.tool)).under(definition)
        }
    }

    fn in_full(&self, definition: &Definition) -> ToolInfo {
        ToolInfo {
            signature: Some(definition.synopsis().signature(&self.declared(definition))),
            declaration: Some(self.declaration(definition, limits::DECLARATION_BYTES)),
            ..tool_info(&definition.tool, self.verdict(&definition.tool)).under(definition)
        }
    }

    /// The declaration has the whole description, and says what the schema would.
    fn in_brief(&self, definition: &Definition) -> ToolInfo {
        ToolInfo {
            declaration: Some(self.declaration(definition, limits::BRIEF_DECLARATION_BYTES)),
            ..self.summary(definition, &definition.synopsis())
        }
    }

    fn declaration(&self, definition: &Definition, max_bytes: usize) -> String {
        mcp_schema::tool_declaration(&self.scope.type_name, &self.declared(definition), max_bytes)
    }

    fn with_definitions<'e, T>(
        &self,
        entries: impl Iterator<Item = &'e Entry> + Clone,
        work: impl FnOnce(&[Definition]) -> T,
    ) -> Result<T> {
        let mut parts = BTreeMap::new();
        for number in entries.clone().flat_map(|entry| [entry.metadata.part, entry.schemas.part]) {
            parts.entry(number).or_insert_with(|| self.part(number));
        }
        let part = |span: Span| parts.get(&span.part).ok_or_else(json::unreadable);
        let read = |entry: &Entry| {
            let (tool, rules) = entry.tool(part(entry.metadata)?, part(entry.schemas)?)?;
            Ok(Definition { tool, rules, method: entry.method() })
        };
        Ok(work(&entries.map(read).collect::<Result<Vec<_>>>()?))
    }

    fn declared<'a>(&self, Definition { tool, rules, method }: &'a Definition) -> mcp_schema::Tool<'a> {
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

impl Definition<'_> {
    fn synopsis(&self) -> Synopsis {
        Synopsis::of(self.tool.input_schema.unwrap_or_default())
    }
}

impl Lookup {
    /// The granted tools that it asks for, each once.
    pub fn entries<B: Bytes>(&self, index: &Index<B>) -> Vec<Entry> {
        let names = match self {
            Self::All => return index.granted().into_iter().take(limits::DESCRIBED_TOOLS).collect(),
            Self::Name(name) => std::slice::from_ref(name),
            Self::Names(names) => names,
        };
        let mut seen = BTreeSet::new();
        let entries = names.iter().filter_map(|name| index.known_as(name)).filter(Entry::is_granted);
        entries.filter(|entry| seen.insert(entry.name().to_owned())).collect()
    }
}

/// One value that is too deep for RPC would fail the whole answer.
fn described_schema(tool: &Tool) -> Option<Box<RawValue>> {
    let schema = tool.input_schema.filter(|schema| {
        schema.len() <= limits::DESCRIBED_SCHEMA_BYTES && json::depth(schema) <= limits::ARGUMENT_DEPTH
    })?;
    RawValue::from_string(schema.into()).ok()
}
