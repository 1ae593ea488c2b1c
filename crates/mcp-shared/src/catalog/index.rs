//! The names and hints of the tools in one grant, and where the rest of each is stored.
//!
//! The index is all of a catalog that a binding keeps in memory. It is stored in `postcard`'s format, after one
//! byte that names the layout. Titles, descriptions and schemas are in separate stored values, called parts.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Rules, Tool};
use crate::base::Result;
use crate::policy::trust::{Hints, catalog_revision};

/// The first byte of a stored index. An index of any other layout is listed again.
/// Raise it when these types change: the test below pins their bytes.
const LAYOUT: u8 = 3;

/// One listing, as a grant sees it.
#[derive(Serialize, Deserialize)]
pub struct Index {
    /// Of the whole listing. The revision ignores schemas and descriptions.
    pub digest: u64,
    pub complete: bool,
    pub parts: usize,
    /// In the server's order.
    pub(super) entries: Vec<Entry>,
    /// Positions in `entries`, sorted by name.
    pub(super) by_name: Vec<usize>,
}

/// One tool that `server=` and `tool=` cover.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub(super) name: String,
    pub(super) hints: Hints,
    pub(super) status: GrantStatus,
    /// The title, the description, and the rules as JSON. Calls and searches read only these.
    pub(super) metadata: Span,
    /// The input schema and the output schema.
    pub(super) schemas: Span,
}

/// Up to three texts that follow one another in a part. An empty one is absent.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub part: usize,
    pub(super) bounds: [usize; 4],
}

/// Whether a tool that `server=` and `tool=` cover is in the grant.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum GrantStatus {
    Granted,
    NotRead,
    /// It cannot be held to the argument limit at this position.
    Unlimitable(usize),
    BadHeaders,
}

impl Index {
    pub(super) fn new(digest: u64, complete: bool, parts: usize, entries: Vec<Entry>) -> Self {
        let sorted: BTreeMap<&str, usize> = entries.iter().map(Entry::name).zip(0..).collect();
        let by_name = sorted.into_values().collect();
        Self { digest, complete, parts, entries, by_name }
    }

    /// `None` for another layout, or for damaged bytes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(&[LAYOUT])?).ok()
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![LAYOUT]).unwrap_or_default()
    }

    /// A digest of the tools' names and hints.
    pub fn revision(&self) -> String {
        catalog_revision(self.entries.iter().map(|entry| (entry.name(), entry.hints)))
    }

    /// The tools in the grant, in the server's order.
    pub fn granted(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.status == GrantStatus::Granted)
    }

    /// Finds a tool even if the grant's conditions leave it out.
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
    /// The name on the wire.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// No looser than any that the binding has seen for this name.
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// Whether it is in the grant, and if not, why.
    pub fn status(&self) -> GrantStatus {
        self.status
    }

    /// Reads the definition from the texts of its two parts. Without the second, it has no schemas.
    pub(super) fn tool<'a>(&self, metadata: &str, schemas: &'a str) -> Result<(Tool<'a>, Rules)> {
        let [title, description, rules] = self.metadata.texts(metadata);
        let [input_schema, output_schema, _] = self.schemas.texts(schemas);
        let [title, description] = [title, description].map(|text| text.map(String::from));
        let (name, hints) = (self.name.clone(), self.hints);
        Ok((Tool { name, title, description, input_schema, output_schema, hints }, Rules::read(rules)?))
    }
}

impl Span {
    pub(super) fn ranges(&self) -> [Range<usize>; 3] {
        let [first, second, third, end] = self.bounds;
        [first..second, second..third, third..end]
    }

    pub(super) fn texts<'a>(&self, part: &'a str) -> [Option<&'a str>; 3] {
        self.ranges().map(|range| part.get(range).filter(|text| !text.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::json;

    /// The layout, the digest, `complete` and the parts; four entries; and their order by name.
    const STORED: &str = concat!(
        "03ac020102",
        "04",
        "01640100000001020301000a0ac801",
        "01630101000001020301000a0ac801",
        "0162010205000001020301000a0ac801",
        "01610103000001020301000a0ac801",
        "0403020100",
    );

    #[test]
    fn the_stored_bytes_change_only_with_the_layout() {
        let entry = |name: &str, status| Entry {
            name: name.into(),
            hints: json::read("1").unwrap(),
            status,
            metadata: Span { part: 0, bounds: [0, 1, 2, 3] },
            schemas: Span { part: 1, bounds: [0, 10, 10, 200] },
        };
        let entries = vec![
            entry("d", GrantStatus::Granted),
            entry("c", GrantStatus::NotRead),
            entry("b", GrantStatus::Unlimitable(5)),
            entry("a", GrantStatus::BadHeaders),
        ];
        assert_eq!(hex::encode(Index::new(300, true, 2, entries).to_bytes()), STORED);

        let mut bytes = hex::decode(STORED).unwrap();
        let index = Index::from_bytes(&bytes).unwrap();
        assert!(index.entry("b").unwrap().status() == GrantStatus::Unlimitable(5));
        bytes[0] += 1;
        assert!(Index::from_bytes(&bytes).is_none());
    }
}
