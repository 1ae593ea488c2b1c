//! Turning a listing into an index of the tools in one grant.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use mcp_schema::HeaderParameter;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Tool;
use crate::grant::{Grant, Limited};
use crate::ports::Bytes;
use crate::trust::{Claims, Mode, ServerTrust, catalog_revision, classify_tool};
use crate::{Result, json, limits, portal};

/// A part is closed once it has this many bytes. A call reads one part.
const PART_BYTES: usize = 64 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Index {
    /// Of the whole listing. The revision ignores schemas and descriptions.
    pub digest: u64,
    pub revision: String,
    pub complete: bool,
    pub parts: usize,
    /// In the server's order.
    entries: Vec<Entry>,
    /// Positions in `entries`, sorted by name.
    by_name: Vec<usize>,
}

/// A tool's name, claims and standing; the part that holds its definition; and where in that part its
/// facts, input schema and output schema begin and end. It is a tuple so that it is stored compactly.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry(String, Claims, Standing, usize, [usize; 4]);

/// Whether a tool that `server=` and `tool=` cover is in the grant.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    #[serde(rename = "in")]
    Granted,
    NotRead,
    /// It cannot be held to the argument limit at this position.
    Unlimitable(usize),
    BadHeaders,
}

/// What is stored of a tool beside its schemas.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub title: Option<String>,
    pub description: Option<String>,
    pub rules: Rules,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rules {
    pub headers: Vec<HeaderParameter>,
    pub limited: Option<Limited>,
}

#[derive(Serialize, Deserialize)]
pub struct Indexing {
    pub grant: Grant,
    pub complete: bool,
    pub modern: bool,
    pub previous_digest: Option<u64>,
}

/// The strictest claims seen for each name, keyed by the start of its SHA-256. This is a stored format.
type History = BTreeMap<u64, Claims>;

impl Index {
    pub fn granted(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.standing() == Standing::Granted)
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let at = |position: &usize| self.entries.get(*position);
        let found = self.by_name.binary_search_by(|position| at(position).map(Entry::name).cmp(&Some(name)));
        self.by_name.get(found.ok()?).and_then(at)
    }

    /// One for each granted tool.
    pub fn method_names(&self) -> Vec<Option<String>> {
        mcp_schema::method_names(&Vec::from_iter(self.granted().map(Entry::name)))
    }
}

impl Entry {
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn claims(&self) -> Claims {
        self.1
    }

    pub fn standing(&self) -> Standing {
        self.2
    }

    pub fn part(&self) -> usize {
        self.3
    }

    /// The facts, the input schema and the output schema.
    pub fn ranges(&self) -> [Range<usize>; 3] {
        let [facts, input, output, end] = self.4;
        [facts..input, input..output, output..end]
    }

    /// Reads the definition from the text of its part.
    pub(super) fn tool<'a>(&self, part: &'a str) -> Result<(Tool<'a>, Rules)> {
        let [facts, input_schema, output_schema] =
            self.ranges().map(|it| part.get(it).filter(|it| !it.is_empty()));
        let Facts { title, description, rules } = json::read(facts.unwrap_or_default())?;
        Ok((
            Tool { name: self.0.clone(), title, description, input_schema, output_schema, claims: self.1 },
            rules,
        ))
    }
}

impl Indexing {
    /// Gives the history, the index, the methods and the parts; or nothing, if the listing is as it was.
    pub(super) fn run<B: Bytes>(&self, history: &str, pages: &[B]) -> Result<Vec<B>> {
        let digest = self.digest(pages);
        if self.previous_digest == Some(digest) {
            return Ok(Vec::new());
        }
        let mut history: History = if history.is_empty() { History::new() } else { json::read(history)? };
        let mut builder = Builder::new(self);
        Tool::each(pages, |tool| builder.add(tool));
        let (index, parts) = builder.finish(digest, &mut history);

        let names = index.method_names();
        let methods =
            names.iter().zip(index.granted()).filter_map(|(it, tool)| Some((it.as_ref()?, tool.name())));
        let texts = [json::write(&history), json::write(&index), json::write(&Vec::from_iter(methods))];
        Ok(texts.iter().map(|text| B::copy_of(text.as_bytes())).chain(parts).collect())
    }

    /// It only spares work, so a server gains nothing from a collision that it could not get by lying.
    fn digest(&self, pages: &[impl Bytes]) -> u64 {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), self.complete, self.modern).hash(&mut hasher);
        pages.iter().for_each(|page| page.to_vec().hash(&mut hasher));
        hasher.finish()
    }
}

struct Builder<'a, B> {
    job: &'a Indexing,
    entries: Vec<Entry>,
    positions: BTreeMap<String, usize>,
    name_bytes: usize,
    complete: bool,
    lists_servers: bool,
    parts: Vec<B>,
    open_part: String,
}

impl<'a, B: Bytes> Builder<'a, B> {
    fn new(job: &'a Indexing) -> Self {
        Self {
            job,
            entries: Vec::new(),
            positions: BTreeMap::new(),
            name_bytes: 0,
            complete: job.complete,
            lists_servers: false,
            parts: Vec::new(),
            open_part: String::new(),
        }
    }

    /// Of two tools with one name, the first keeps its definition.
    fn add(&mut self, tool: Tool) {
        self.lists_servers |= tool.name == portal::LIST_SERVERS;
        if !self.job.grant.covers(&tool.name) {
            return;
        }
        if let Some(first) =
            self.positions.get(&tool.name).and_then(|position| self.entries.get_mut(*position))
        {
            first.1 = first.1.beside(tool.claims);
            return;
        }
        self.name_bytes += json::write(&tool.name).len();
        if self.entries.len() == limits::LISTING_TOOLS || self.name_bytes > limits::LISTING_NAME_BYTES {
            self.complete = false;
            return;
        }
        let (standing, rules) = match self.rules(&tool) {
            Ok(rules) => (Standing::Granted, rules),
            Err(standing) => (standing, Rules::default()),
        };
        let facts = json::write(&Facts { title: tool.title, description: tool.description, rules });
        let (part, start) = (self.parts.len(), self.open_part.len());
        let pieces = [Some(facts.as_str()), tool.input_schema, tool.output_schema];
        let [input, output, end] = pieces.map(|piece| {
            self.open_part.extend(piece.filter(|_| standing == Standing::Granted));
            self.open_part.len()
        });
        if end >= PART_BYTES {
            self.close_part();
        }
        self.positions.insert(tool.name.clone(), self.entries.len());
        self.entries.push(Entry(tool.name, tool.claims, standing, part, [start, input, output, end]));
    }

    fn rules(&self, tool: &Tool) -> Result<Rules, Standing> {
        let grant = &self.job.grant;
        let schema = tool.input_schema.unwrap_or_default();
        let headers = match self.job.modern {
            true => mcp_schema::header_parameters(schema).map_err(|_| Standing::BadHeaders)?,
            false => Vec::new(),
        };
        let limited = (!grant.choice().limits.is_empty())
            .then(|| Limited::new(grant, &tool.name, mcp_schema::top_level_arguments(schema)));
        Ok(Rules { headers, limited: limited.transpose().map_err(Standing::Unlimitable)? })
    }

    fn close_part(&mut self) {
        self.parts.push(B::copy_of(self.open_part.as_bytes()));
        self.open_part.clear();
    }

    fn finish(mut self, digest: u64, history: &mut History) -> (Index, Vec<B>) {
        if !self.open_part.is_empty() {
            self.close_part();
        }
        // The tool that gives a portal away may be in the part of a listing that was cut off.
        let is_portal = self.lists_servers || !self.complete;
        let mut entries = self.entries;
        entries.retain(|entry| !(is_portal && portal::is_own_tool(entry.name())));
        for Entry(name, claims, standing, ..) in &mut entries {
            *claims = tighten(history, name, *claims);
            let is_read = classify_tool(*claims, ServerTrust::Byo).mode() == Mode::Read;
            if self.job.grant.choice().read_only && !is_read {
                *standing = Standing::NotRead;
            }
        }
        let sorted: BTreeMap<&str, usize> = entries.iter().map(Entry::name).zip(0..).collect();
        let by_name = sorted.into_values().collect();
        let revision = catalog_revision(entries.iter().map(|entry| (entry.name(), entry.claims())));
        (
            Index { digest, revision, complete: self.complete, parts: self.parts.len(), entries, by_name },
            self.parts,
        )
    }
}

/// A name that cannot be remembered is believed in nothing.
fn tighten(history: &mut History, name: &str, claims: Claims) -> Claims {
    let key = Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | u64::from(*byte));
    let claims = match history.get(&key) {
        Some(earlier) => claims.after(*earlier),
        None if history.len() < limits::REMEMBERED_NAMES => claims,
        None => return claims.after(Claims::default()),
    };
    history.insert(key, claims);
    claims
}
