//! What a listing offers before there is a grant: for the picker, and for checking a resource URL.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use mcp_schema::Argument;
use serde::{Deserialize, Serialize};

use super::Tool;
use crate::base::ports::Bytes;
use crate::base::{json, limits, text};
use crate::policy::portal;
use crate::policy::trust::{Mode, ServerTrust, classify_tool};

const SUGGESTIONS: usize = 8;
const LIMITABLE_ARGUMENTS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct ListingSummary {
    pub is_portal: bool,
    pub hides_tools: bool,
    /// The upstream servers that have a tool.
    pub servers: BTreeSet<String>,
    /// Those of the names asked about that are not listed.
    pub missing: BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    complete: bool,
    tools: Vec<Offered>,
    shared_arguments: Vec<SharedArgument>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Offered {
    name: String,
    title: String,
    summary: String,
    mode: Mode,
    auto_approvable: bool,
    arguments: Vec<Argument>,
}

#[derive(Serialize)]
struct SharedArgument {
    name: String,
    tools: usize,
}

impl ListingSummary {
    pub(super) fn of(pages: &[impl Bytes], names: BTreeSet<String>) -> Self {
        let mut summary = Self { missing: names, ..Self::default() };
        Tool::each(pages, &mut |tool| {
            summary.missing.remove(&tool.name);
            summary.is_portal |= tool.name == portal::LIST_SERVERS;
            summary.hides_tools |= portal::hides_upstream_tools(&tool.name);
            let server = portal::server_of(&tool.name).filter(|_| !portal::is_own_tool(&tool.name));
            if let Some(server) = server.filter(|_| summary.servers.len() < limits::LISTING_TOOLS) {
                summary.servers.insert(server.into());
            }
        });
        summary
    }
}

/// The picker's list of tools, as JSON.
pub(super) fn offer(
    pages: &[impl Bytes],
    server: Option<&str>,
    mut complete: bool,
    trust: ServerTrust,
) -> String {
    let mut is_portal = server.is_some();
    let mut hints = BTreeMap::new();
    let mut tools = Vec::new();
    Tool::each(pages, &mut |tool| {
        is_portal |= tool.name == portal::LIST_SERVERS;
        if server.is_some() && portal::server_of(&tool.name) != server {
            return;
        }
        match hints.get_mut(&tool.name) {
            Some(first) => *first = tool.hints.merge_duplicate(*first),
            None if tools.len() == limits::LISTING_TOOLS => complete = false,
            None => {
                hints.insert(tool.name.clone(), tool.hints);
                tools.push(Offered::new(tool, server));
            }
        }
    });
    tools.retain(|tool| !portal::is_barred(&tool.name, is_portal, complete));
    for tool in &mut tools {
        let verdict = classify_tool(hints.get(&tool.name).copied().unwrap_or_default(), trust);
        (tool.mode, tool.auto_approvable) = (verdict.mode(), verdict.is_auto_approvable());
    }
    json::write(&Offer { complete, shared_arguments: shared_arguments(&tools), tools })
}

impl Offered {
    fn new(tool: Tool, server: Option<&str>) -> Self {
        let unprefixed =
            server.and_then(|_| tool.name.split_once('_')).map_or(tool.name.as_str(), |(_, rest)| rest);
        let first_line = tool.description.as_deref().and_then(|words| words.trim().lines().next());
        let arguments = mcp_schema::top_level_arguments(tool.input_schema.unwrap_or_default());
        let can_be_limited = |it: &Argument| it.scalar.is_some() && it.name.len() <= limits::LIMIT_CHARS;
        Self {
            title: text::line(tool.title.as_deref().unwrap_or(unprefixed), 120),
            summary: text::line(first_line.unwrap_or_default(), limits::SUMMARY_CHARS),
            name: tool.name,
            mode: Mode::Action,
            auto_approvable: false,
            arguments: arguments.into_iter().filter(can_be_limited).take(LIMITABLE_ARGUMENTS).collect(),
        }
    }
}

/// The arguments that the most tools require.
fn shared_arguments(tools: &[Offered]) -> Vec<SharedArgument> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for argument in tools.iter().flat_map(|tool| &tool.arguments).filter(|argument| argument.required) {
        *counts.entry(&argument.name).or_default() += 1;
    }
    let ranked = BTreeSet::from_iter(counts.into_iter().map(|(name, tools)| (Reverse(tools), name)));
    let shared =
        ranked.into_iter().filter(|(Reverse(count), _)| *count > 1 || tools.len() == 1).take(SUGGESTIONS);
    shared.map(|(Reverse(tools), name)| SharedArgument { name: name.into(), tools }).collect()
}
