//! Turning a listing into an index of the tools in one grant.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Tool;
use super::index::{Entry, GrantStatus, Index, Rules, Span};
use crate::base::ports::Bytes;
use crate::base::{Result, json, limits};
use crate::policy::grant::{Grant, Limited};
use crate::policy::portal;
use crate::policy::trust::{Hints, Mode, ServerTrust, classify_tool};

/// A part is closed once it has this many bytes.
const PART_BYTES: usize = 64 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Indexing {
    pub grant: Grant,
    pub complete: bool,
    pub modern: bool,
    pub previous_digest: Option<u64>,
}

/// The strictest claims seen for each name, keyed by the start of its SHA-256. This is a stored format.
type History = BTreeMap<u64, Hints>;

impl Indexing {
    /// Gives the history, the index, the methods and the parts; or nothing, if the listing is as it was.
    pub(super) fn run<B: Bytes>(&self, history: &str, pages: &[B]) -> Result<Vec<B>> {
        let digest = self.digest(pages);
        if self.previous_digest == Some(digest) {
            return Ok(Vec::new());
        }
        let mut history: History = if history.is_empty() { History::new() } else { json::read(history)? };
        let mut builder = Builder::new(self);
        Tool::each(pages, &mut |tool| builder.add(tool));
        let (index, parts) = builder.finish(digest, &mut history);

        let names = index.method_names();
        let methods =
            names.iter().zip(index.granted()).filter_map(|(it, tool)| Some((it.as_ref()?, tool.name())));
        let (history, methods) = (json::write(&history), json::write(&Vec::from_iter(methods)));
        let heads = [history.as_bytes(), &index.to_bytes(), methods.as_bytes()].map(B::copy_of);
        Ok(heads.into_iter().chain(parts).collect())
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
    /// A part has its number from when it is opened, and its bytes from when it is closed.
    parts: Vec<Option<B>>,
    metadata: OpenPart,
    schemas: OpenPart,
}

#[derive(Default)]
struct OpenPart {
    number: Option<usize>,
    text: String,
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
            metadata: OpenPart::default(),
            schemas: OpenPart::default(),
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
            first.hints = first.hints.merge_duplicate(tool.hints);
            return;
        }
        self.name_bytes += json::write(&tool.name).len();
        if self.entries.len() == limits::LISTING_TOOLS || self.name_bytes > limits::LISTING_NAME_BYTES {
            self.complete = false;
            return;
        }
        let (status, rules) = match self.rules(&tool) {
            Ok(rules) => (GrantStatus::Granted, rules.stored()),
            Err(status) => (status, None),
        };
        let kept = |texts| if status == GrantStatus::Granted { texts } else { [None; 3] };
        let metadata = kept([tool.title.as_deref(), tool.description.as_deref(), rules.as_deref()]);
        let metadata = self.metadata.add(metadata, &mut self.parts);
        let schemas = self.schemas.add(kept([tool.input_schema, tool.output_schema, None]), &mut self.parts);
        self.positions.insert(tool.name.clone(), self.entries.len());
        self.entries.push(Entry { name: tool.name, hints: tool.hints, status, metadata, schemas });
    }

    fn rules(&self, tool: &Tool) -> Result<Rules, GrantStatus> {
        let grant = &self.job.grant;
        let schema = tool.input_schema.unwrap_or_default();
        let headers = match self.job.modern {
            true => mcp_schema::header_parameters(schema).map_err(|_| GrantStatus::BadHeaders)?,
            false => Vec::new(),
        };
        let limited = (!grant.choice().limits.is_empty())
            .then(|| Limited::new(grant, &tool.name, mcp_schema::top_level_arguments(schema)));
        Ok(Rules { headers, limited: limited.transpose().map_err(GrantStatus::Unlimitable)? })
    }

    fn finish(self, digest: u64, history: &mut History) -> (Index, Vec<B>) {
        let Self { mut entries, mut parts, mut metadata, mut schemas, complete, .. } = self;
        metadata.close(&mut parts);
        schemas.close(&mut parts);
        entries.retain(|entry| !portal::is_barred(entry.name(), self.lists_servers, complete));
        for Entry { name, hints, status, .. } in &mut entries {
            *hints = tighten(history, name, *hints);
            let is_read = classify_tool(*hints, ServerTrust::Byo).mode() == Mode::Read;
            if self.job.grant.choice().read_only && !is_read {
                *status = GrantStatus::NotRead;
            }
        }
        let sorted: BTreeMap<&str, usize> = entries.iter().map(Entry::name).zip(0..).collect();
        let by_name = sorted.into_values().collect();
        let index = Index { digest, complete, parts: parts.len(), entries, by_name };
        (index, parts.into_iter().flatten().collect())
    }
}

impl OpenPart {
    fn add<B: Bytes>(&mut self, texts: [Option<&str>; 3], parts: &mut Vec<Option<B>>) -> Span {
        let part = *self.number.get_or_insert_with(|| {
            parts.push(None);
            parts.len() - 1
        });
        let first = self.text.len();
        let [second, third, end] = texts.map(|text| {
            self.text.extend(text);
            self.text.len()
        });
        if end >= PART_BYTES {
            self.close(parts);
        }
        Span { part, bounds: [first, second, third, end] }
    }

    fn close<B: Bytes>(&mut self, parts: &mut [Option<B>]) {
        if let Some(part) = self.number.take().and_then(|number| parts.get_mut(number)) {
            *part = Some(B::copy_of(self.text.as_bytes()));
        }
        self.text.clear();
    }
}

/// A name that cannot be remembered is believed in nothing.
fn tighten(history: &mut History, name: &str, hints: Hints) -> Hints {
    let key = Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | u64::from(*byte));
    let hints = match history.get(&key) {
        Some(earlier) => hints.no_looser_than(*earlier),
        None if history.len() < limits::REMEMBERED_NAMES => hints,
        None => return hints.no_looser_than(Hints::default()),
    };
    history.insert(key, hints);
    hints
}
