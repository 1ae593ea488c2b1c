//! How a portal names its tools and reports its upstream servers.
//!
//! A portal is one endpoint in front of several servers. It lists their tools as `SERVER_TOOL`, beside its own,
//! which start with `portal_`. One of those reports the servers, as JSON or as a list in prose, and
//! [`Directory`] reads either.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::json::{self, Object};
use crate::base::trimming::unquoted;
use crate::base::{limits, text};

/// The tool that reports the upstream servers. A server that lists it is taken for a portal.
pub const LIST_SERVERS: &str = "portal_list_servers";

/// How much of a line of the directory is read.
const ENTRY_BYTES: usize = 2000;

/// A portal's own tools can reach, or switch on, any upstream server. They are in no grant.
pub fn is_own_tool(name: &str) -> bool {
    name.starts_with("portal_")
}

/// The tool that gives a portal away may be in the part of a listing that was cut off.
pub fn is_barred(name: &str, is_portal: bool, listing_is_complete: bool) -> bool {
    is_own_tool(name) && (is_portal || !listing_is_complete)
}

/// Whether this tool stands in for the upstream tools, which the portal then does not list.
pub fn hides_upstream_tools(name: &str) -> bool {
    name.starts_with("portal_codemode_") || name == "portal_execute"
}

/// Whether a portal at this URL lists its tools by name alone, with no description or schema.
pub fn strips_schemas(url: &Url) -> bool {
    url.query_pairs()
        .any(|(key, value)| key == "optimize_context" && value.trim().eq_ignore_ascii_case("minimize_tools"))
}

/// The upstream server that a tool belongs to, unless it is of one of the [`NestedServers`].
pub fn server_of(tool: &str) -> Option<&str> {
    tool.split_once('_')
        .filter(|(server, rest)| !server.is_empty() && !rest.is_empty())
        .map(|(server, _)| server)
}

/// Whether a server of this id is one of the [`NestedServers`].
pub fn is_nested(id: &str) -> bool {
    id.contains('_')
}

/// What `portal_list_servers` reported.
#[derive(Debug, Default)]
pub struct Directory {
    pub servers: Vec<Upstream>,
    /// Whether every entry could be read.
    pub complete: bool,
    /// The nested ids anywhere in the answer, even where no entry could be read.
    nested: Vec<String>,
}

/// One server behind a portal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Upstream {
    pub id: String,
    pub name: String,
    pub enabled: bool,
}

/// The reported servers with an underscore in their id. The tools of `hr_data` would pass for those of `hr`,
/// so they are taken out of every listing and are in no grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NestedServers(BTreeSet<String>);

impl NestedServers {
    /// What is known once the portal has given this directory. Only a complete one can clear a server.
    pub fn after(self, directory: &Directory) -> Self {
        let reported = directory.nested.iter().cloned();
        let earlier = self.0.into_iter().filter(|_| !directory.complete);
        Self(reported.chain(earlier).take(2 * limits::PORTAL_SERVERS).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn owner_of(&self, tool: &str) -> Option<&str> {
        tool.match_indices('_').find_map(|(at, _)| self.0.get(tool.get(..at)?)).map(String::as_str)
    }
}

impl Directory {
    /// Prefers the JSON text of `structuredContent`, unless only `text` can be read whole.
    pub fn read(structured: Option<&str>, text: &str) -> Self {
        let mut nested = Vec::new();
        let mut note = |directory: &Self| {
            nested
                .extend(directory.servers.iter().map(|server| server.id.clone()).filter(|id| is_nested(id)));
        };
        let directory = match structured.and_then(Self::from_structured).inspect(&mut note) {
            Some(directory) if directory.complete => directory,
            partial => Self::from_text(text).or(partial).unwrap_or_default(),
        };
        let bracketed = text.split('(').skip(1).filter_map(|rest| Some(unquoted(rest.split_once(')')?.0)));
        for id in bracketed.filter(|id| is_nested(id) && is_id(id)) {
            if nested.len() < 2 * limits::PORTAL_SERVERS && !nested.iter().any(|known| known == id) {
                nested.push(id.into());
            }
        }
        Self { nested, ..directory }
    }

    /// The server with this id.
    pub fn get(&self, id: &str) -> Option<&Upstream> {
        self.servers.iter().find(|server| server.id == id)
    }

    fn from_structured(structured: &str) -> Option<Self> {
        let entries =
            json::items(structured).or_else(|| json::items(Object::parse(structured)?.raw("servers")?))?;
        Some(Self::of(entries.into_iter().map(|entry| {
            let entry = Object::parse(entry)?;
            let name = entry.text("name").unwrap_or_default();
            Some(Upstream::new(entry.text("id")?.trim(), &name, entry.boolean("enabled") != Some(false)))
        })))
    }

    fn from_text(text: &str) -> Option<Self> {
        let directory = Self::of(text.lines().filter_map(list_item).map(entry));
        let is_recognised =
            !directory.servers.is_empty() || text.to_lowercase().contains("available mcp servers:");
        is_recognised.then_some(directory)
    }

    fn of(entries: impl Iterator<Item = Option<Upstream>>) -> Self {
        let mut directory = Self { complete: true, ..Self::default() };
        for (position, entry) in entries.enumerate().take(limits::PORTAL_SERVERS + 1) {
            match entry.filter(|_| position < limits::PORTAL_SERVERS) {
                Some(server) if directory.get(&server.id).is_some() => {}
                Some(server) => directory.servers.push(server),
                None => directory.complete = false,
            }
        }
        directory
    }
}

impl Upstream {
    /// Makes the name fit to show. A blank one becomes the id.
    pub fn new(id: &str, name: &str, enabled: bool) -> Self {
        let name = text::line(if name.trim().is_empty() { id } else { name }, 60);
        Self { id: id.into(), name, enabled }
    }
}

/// What follows the bullet or the number, if the line has one.
fn list_item(line: &str) -> Option<&str> {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[char] = if unnumbered == line { &['-', '*', '•', '+'] } else { &['.', ')'] };
    unnumbered.strip_prefix(markers).filter(|rest| rest.starts_with(char::is_whitespace))
}

fn is_id(id: &str) -> bool {
    (1..=ENTRY_BYTES).contains(&id.len()) && !id.contains(|c: char| c.is_whitespace() || c == '(')
}

/// `Name (id): status`
fn entry(item: &str) -> Option<Upstream> {
    let line = text::prefix(item, ENTRY_BYTES);
    line.match_indices('(').find_map(|(open, _)| {
        let (name, rest) = line.split_at_checked(open)?;
        let (id, rest) = rest.strip_prefix('(')?.split_once(')')?;
        let status = rest.trim_start().strip_prefix(':')?;
        let is_disabled = status.to_lowercase().contains("disabled") || status.contains(['✗', '✘']);
        is_id(id).then(|| Upstream::new(id, name, !is_disabled))
    })
}
