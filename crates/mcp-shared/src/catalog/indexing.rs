//! Turning a listing into an index of the tools in one grant.
//!
//! Each tool's texts are appended to a part: a stored value of about 64 KiB. Descriptions and schemas go into
//! separate parts, so that a read copies no schemas. The index says where each text is. Last, each tool's
//! hints are made no looser than any that the binding has seen for its name, and joined with the person's
//! permission for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Tool;
use super::index::{Entry, GrantStatus, Header, Index, Span};
use super::roster::{Listed, Roster, listing_digest};
use super::rules::Rules;
use crate::base::ports::Bytes;
use crate::base::{Result, json, limits};
use crate::policy::grant::Grant;
use crate::policy::permissions::Permissions;
use crate::policy::trust::Hints;

/// A part is closed once it has this many bytes.
const PART_BYTES: usize = 64 * 1024;

/// The job of indexing one listing.
#[derive(Serialize, Deserialize)]
pub struct Indexing {
    pub grant: Grant,
    #[serde(default)]
    pub permitting: Permitting,
    pub complete: bool,
    pub modern: bool,
    pub instructions: Option<String>,
    pub previous_digest: Option<u64>,
}

/// A binding's permissions, and whether the deployment lets them count.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Permitting {
    pub permissions: Permissions,
    pub is_heeded: bool,
}

/// What a binding stores of a listing.
pub(super) struct Indexed<B> {
    /// A [`History`], as JSON.
    pub history: B,
    /// From [`Index::write`].
    pub index: B,
    pub parts: Vec<B>,
}

/// The strictest hints seen for each name, keyed by the start of its SHA-256. This is a stored format.
/// Under the complement of that key are the hints that made a permission lapse, if any did.
type History = BTreeMap<u64, Hints>;

impl Indexing {
    /// Gives `None` if the listing is as it was.
    pub(super) fn run<B: Bytes>(&self, history: &str, pages: &[B]) -> Result<Option<Indexed<B>>> {
        let instructions = self.instructions.as_deref().unwrap_or_default();
        let digest = listing_digest(pages, (self.complete, self.modern, instructions));
        if self.previous_digest == Some(digest) {
            return Ok(None);
        }
        let mut history: History = if history.is_empty() { History::new() } else { json::read(history)? };
        let mut writer = PartWriter::new();
        let mut name_bytes = 0;
        let roster = Roster::read(pages, &self.grant, self.complete, |tool| {
            name_bytes += json::write(&tool.name).len();
            (name_bytes <= limits::LISTING_NAME_BYTES).then(|| self.place(tool, &mut writer))
        });
        let parts = writer.finish();

        let entries = roster.tools.into_iter().map(|tool| self.entry(tool, &mut history)).collect();
        let header =
            Header { digest, complete: roster.complete, parts: parts.len(), is_portal: roster.is_portal };
        Ok(Some(Indexed {
            history: B::copy_of(json::write(&history).as_bytes()),
            index: Index::write(header, instructions, entries),
            parts,
        }))
    }

    /// Writes a tool's texts, unless its schema keeps it out of the grant.
    fn place<B: Bytes>(&self, tool: &Tool, writer: &mut PartWriter<B>) -> Placed {
        match Rules::of(&self.grant, tool, self.modern) {
            Ok(rules) => writer.add(
                GrantStatus::Granted,
                [tool.title.as_deref(), tool.description.as_deref(), rules.stored().as_deref()],
                [tool.input_schema, tool.output_schema, None],
            ),
            Err(exclusion) => writer.add(exclusion.status(), [None; 3], [None; 3]),
        }
    }

    fn entry(&self, tool: Listed<Placed>, history: &mut History) -> Entry {
        let Placed { status, metadata, schemas } = tool.kept;
        let hints = tighten(history, &tool.name, tool.hints);
        let hints = self.permitting.apply(history, &tool.name, hints);
        let status = if self.grant.allows_hints(hints) { status } else { GrantStatus::NotRead };
        Entry { name: tool.name, hints, status, has_method: false, metadata, schemas }
    }
}

impl Permitting {
    /// A lapse is recorded even while permissions are off, so that turning them on again does not undo it.
    fn apply(&self, history: &mut History, name: &str, hints: Hints) -> Hints {
        let Some(given) = self.permissions.get(name) else { return hints };
        let lapse_key = !history_key(name);
        if hints.is_stricter_than(given.hints) {
            history.insert(lapse_key, hints);
        }
        if !self.is_heeded {
            hints
        } else if history.contains_key(&lapse_key) {
            hints.lapsed()
        } else {
            hints.permitted(given.permission)
        }
    }
}

/// A job gives a flat list of byte strings. Only these two functions know its order.
impl<B> Indexed<B> {
    pub fn into_outputs(self) -> Vec<B> {
        [self.history, self.index].into_iter().chain(self.parts).collect()
    }

    /// `None` if the job gave nothing, because the listing is as it was.
    pub fn from_outputs(outputs: Vec<B>) -> Option<Self> {
        let mut outputs = outputs.into_iter();
        Some(Self { history: outputs.next()?, index: outputs.next()?, parts: outputs.collect() })
    }
}

/// Where a tool's texts went, and its status as far as its schema decides that.
struct Placed {
    status: GrantStatus,
    metadata: Span,
    schemas: Span,
}

/// Fills one part with metadata and one with schemas at a time.
struct PartWriter<B> {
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

impl<B: Bytes> PartWriter<B> {
    fn new() -> Self {
        Self { parts: Vec::new(), metadata: OpenPart::default(), schemas: OpenPart::default() }
    }

    fn add(
        &mut self,
        status: GrantStatus,
        metadata: [Option<&str>; 3],
        schemas: [Option<&str>; 3],
    ) -> Placed {
        Placed {
            status,
            metadata: self.metadata.add(metadata, &mut self.parts),
            schemas: self.schemas.add(schemas, &mut self.parts),
        }
    }

    fn finish(mut self) -> Vec<B> {
        self.metadata.close(&mut self.parts);
        self.schemas.close(&mut self.parts);
        self.parts.into_iter().flatten().collect()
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

/// Makes `hints` no looser than those seen before, and records them. When the history is full, a new tool
/// always needs approval.
fn tighten(history: &mut History, name: &str, hints: Hints) -> Hints {
    let key = history_key(name);
    let hints = match history.get(&key) {
        Some(earlier) => hints.no_looser_than(*earlier),
        None if history.len() < limits::REMEMBERED_NAMES => hints,
        None => return hints.no_looser_than(Hints::default()),
    };
    history.insert(key, hints);
    hints
}

fn history_key(name: &str) -> u64 {
    Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | u64::from(*byte))
}
