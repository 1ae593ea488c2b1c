//! Turning a listing into an index of the tools in one grant.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Tool;
use super::index::{Entry, Index, Rules, Span, Standing};
use crate::base::ports::Bytes;
use crate::base::{Result, json, limits};
use crate::policy::endpoint::Parsed;
use crate::policy::grant::{Grant, Limited};
use crate::policy::portal;
use crate::policy::trust::{Claims, Mode, ServerTrust, classify_tool};

/// A part is closed once it has this many bytes.
const PART_BYTES: usize = 64 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Indexing {
    pub endpoint: Parsed,
    pub grant: Grant,
    pub complete: bool,
    pub modern: bool,
    pub previous_digest: Option<u64>,
}

/// The strictest claims seen for each name, keyed by the start of its SHA-256. This is a stored format.
type History = BTreeMap<u64, Claims>;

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
    facts: OpenPart,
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
            facts: OpenPart::default(),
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
            first.claims = first.claims.beside(tool.claims);
            return;
        }
        self.name_bytes += json::write(&tool.name).len();
        if self.entries.len() == limits::LISTING_TOOLS || self.name_bytes > limits::LISTING_NAME_BYTES {
            self.complete = false;
            return;
        }
        let (standing, rules) = match self.rules(&tool) {
            Ok(rules) => (Standing::Granted, rules.stored()),
            Err(standing) => (standing, None),
        };
        let kept = |texts| if standing == Standing::Granted { texts } else { [None; 3] };
        let facts = kept([tool.title.as_deref(), tool.description.as_deref(), rules.as_deref()]);
        let facts = self.facts.add(facts, &mut self.parts);
        let schemas = self.schemas.add(kept([tool.input_schema, tool.output_schema, None]), &mut self.parts);
        self.positions.insert(tool.name.clone(), self.entries.len());
        self.entries.push(Entry { name: tool.name, claims: tool.claims, standing, facts, schemas });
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

    fn finish(self, digest: u64, history: &mut History) -> (Index, Vec<B>) {
        let Self { mut entries, mut parts, mut facts, mut schemas, complete, .. } = self;
        facts.close(&mut parts);
        schemas.close(&mut parts);
        entries.retain(|entry| !portal::is_barred(entry.name(), self.lists_servers, complete));
        for Entry { name, claims, standing, .. } in &mut entries {
            *claims = tighten(history, name, *claims);
            let is_read = classify_tool(*claims, ServerTrust::Byo).mode() == Mode::Read;
            if self.job.grant.choice().read_only && !is_read {
                *standing = Standing::NotRead;
            }
        }
        let sorted: BTreeMap<&str, usize> = entries.iter().map(Entry::name).zip(0..).collect();
        let by_name = sorted.into_values().collect();
        let index = Index {
            digest,
            complete,
            endpoint: self.job.endpoint.clone(),
            parts: parts.len(),
            entries,
            by_name,
        };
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
