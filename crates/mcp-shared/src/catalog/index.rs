//! The names and hints of the tools in one grant, and where the rest of each is stored.
//!
//! An index is one stored value, which stays in the platform's memory. It has a byte that names the layout, a
//! [`Header`], the server's instructions, the entries, and a [`Table`] from each name and method to its entry.
//! The header and the entries are in `postcard`'s format. Titles, descriptions and schemas are in separate
//! stored values, called parts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::table::{self, Key, Table};
use super::{Rules, Tool};
use crate::base::ports::Bytes;
use crate::base::{Result, limits};
use crate::policy::trust::{Hints, catalog_revision};

/// The first byte of a stored index. An index of any other layout is listed again.
/// Raise it when these types change: the test below pins their bytes.
const LAYOUT: u8 = 5;
const MAX_HEADER_BYTES: usize = 64;
const MAX_ENTRY_BYTES: usize = 4 * limits::TOOL_NAME_CHARS + 128;

/// One listing, as a grant sees it.
pub struct Index<B> {
    pub header: Header,
    instructions: B,
    /// In the server's order.
    entries: B,
    offsets: Table<B>,
}

/// All of an index that a binding keeps in memory.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Header {
    /// Of the whole listing. The revision ignores schemas and descriptions.
    pub digest: u64,
    pub complete: bool,
    pub parts: usize,
    pub is_portal: bool,
}

/// One tool that `server=` and `tool=` cover.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub(super) name: String,
    pub(super) hints: Hints,
    pub(super) status: GrantStatus,
    pub(super) has_method: bool,
    /// The title, the description, and the rules as JSON. A read needs only these.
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

impl<B: Bytes> Index<B> {
    /// The stored form. It gives each granted tool its method.
    pub(super) fn write(header: Header, instructions: &str, mut entries: Vec<Entry>) -> B {
        let methods = mcp_schema::method_names(&Vec::from_iter(
            entries.iter().filter(|entry| entry.is_granted()).map(Entry::name),
        ));
        let mut methods = methods.into_iter();
        let (mut written, mut offsets) = (Vec::new(), Vec::new());
        for entry in &mut entries {
            let method = if entry.is_granted() { methods.next().flatten() } else { None };
            entry.has_method = method.is_some();
            let method = method.unwrap_or_else(|| mcp_schema::method_name(&entry.name));
            offsets.extend([&entry.name, &method].map(|key| (Key::of(&[key]), written.len() as u32)));
            written = postcard::to_extend(entry, written).unwrap_or_default();
        }
        offsets.dedup();
        let sections = [instructions.as_bytes(), &written, &table::write(offsets)];
        let mut bytes =
            postcard::to_extend(&(header, sections.map(<[u8]>::len)), vec![LAYOUT]).unwrap_or_default();
        sections.iter().for_each(|section| bytes.extend_from_slice(section));
        B::copy_of(&bytes)
    }

    /// `None` for another layout, or for damaged bytes.
    pub(super) fn open(bytes: &B) -> Option<Self> {
        let start = bytes.slice(0..bytes.size().min(MAX_HEADER_BYTES)).to_vec();
        let ((header, lengths), rest) =
            postcard::take_from_bytes::<(_, [usize; 3])>(start.strip_prefix(&[LAYOUT])?).ok()?;
        let mut end = start.len() - rest.len();
        if lengths.into_iter().try_fold(end, usize::checked_add)? != bytes.size() {
            return None;
        }
        let [instructions, entries, offsets] = lengths.map(|length| {
            end += length;
            bytes.slice(end - length..end)
        });
        Some(Self { header, instructions, entries, offsets: Table(offsets) })
    }

    /// What the server says about using it. It may be empty.
    pub(super) fn instructions(&self) -> String {
        self.instructions.to_text()
    }

    /// A digest of the tools' names and hints.
    pub(super) fn revision(&self) -> String {
        catalog_revision(self.entries().iter().map(|entry| (entry.name(), entry.hints)))
    }

    /// The tools in the grant, in the server's order. This reads every entry.
    pub fn granted(&self) -> Vec<Entry> {
        let mut entries = self.entries();
        entries.retain(Entry::is_granted);
        entries
    }

    /// Finds a tool by its wire name, even if the grant's conditions leave it out.
    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.candidates(name).find(|entry| entry.name == name)
    }

    /// The granted tool that has this method, or else the tool with this wire name, granted or not.
    pub fn known_as(&self, name: &str) -> Option<Entry> {
        self.candidates(name)
            .find(|entry| entry.method().as_deref() == Some(name))
            .or_else(|| self.entry(name))
    }

    /// A tool that would have this method, if the grant's conditions let it in.
    pub fn excluded_with_method(&self, method: &str) -> Option<Entry> {
        self.candidates(method)
            .find(|entry| !entry.is_granted() && mcp_schema::method_name(&entry.name) == method)
    }

    fn candidates(&self, key: &str) -> impl Iterator<Item = Entry> {
        self.offsets.get(Key::of(&[key])).into_iter().filter_map(|offset| {
            let end = self.entries.size().min(offset as usize + MAX_ENTRY_BYTES);
            postcard::from_bytes(&self.entries.slice(end.min(offset as usize)..end).to_vec()).ok()
        })
    }

    fn entries(&self) -> Vec<Entry> {
        let bytes = self.entries.to_vec();
        let (mut entries, mut rest) = (Vec::new(), bytes.as_slice());
        while let Ok((entry, after)) = postcard::take_from_bytes(rest) {
            entries.push(entry);
            rest = after;
        }
        entries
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

    pub(super) fn is_granted(&self) -> bool {
        self.status == GrantStatus::Granted
    }

    pub(super) fn method(&self) -> Option<String> {
        self.has_method.then(|| mcp_schema::method_name(&self.name))
    }

    /// Reads the definition from the texts of its two parts. Without the second, it has no schemas.
    pub(super) fn tool<'a>(&self, metadata: &str, schemas: &'a str) -> Result<(Tool<'a>, Rules)> {
        let [title, description, rules] = self.metadata.texts(metadata);
        let [input_schema, output_schema, _] = self.schemas.texts(schemas);
        let [title, description] = [title, description].map(|text| text.map(String::from));
        let (name, hints) = (self.name.clone(), self.hints);
        let rules = Rules::read(rules)?;
        let requires_task = rules.requires_task;
        Ok((
            Tool {
                name,
                title,
                description,
                input_schema,
                output_schema,
                hints,
                is_for_model: true,
                requires_task,
            },
            rules,
        ))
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

    #[derive(Clone)]
    struct Plain(Vec<u8>);

    impl Bytes for Plain {
        fn copy_of(bytes: &[u8]) -> Self {
            Self(bytes.into())
        }
        fn size(&self) -> usize {
            self.0.len()
        }
        fn concat(parts: &[Self]) -> Self {
            Self(parts.iter().flat_map(Self::to_vec).collect())
        }
        fn slice(&self, range: Range<usize>) -> Self {
            Self::copy_of(&self.0[range])
        }
        fn to_vec(&self) -> Vec<u8> {
            self.0.clone()
        }
    }

    /// The layout, the header and the sections' lengths; the instructions; four entries; and their table.
    const STORED: &str = concat!(
        "05ac02010200024128",
        "4869",
        "0144010001000001020301000a0ac801",
        "0163010100000001020301000a0ac801",
        "016201020500000001020301000a0ac801",
        "0161010300000001020301000a0ac801",
        "2961e49f0000000029622ee900000020296230c000000031296231be0000001029623e3f00000000",
    );

    #[test]
    fn the_stored_bytes_change_only_with_the_layout() {
        let entry = |name: &str, status| Entry {
            name: name.into(),
            hints: json::read("1").unwrap(),
            status,
            has_method: false,
            metadata: Span { part: 0, bounds: [0, 1, 2, 3] },
            schemas: Span { part: 1, bounds: [0, 10, 10, 200] },
        };
        let entries = vec![
            entry("D", GrantStatus::Granted),
            entry("c", GrantStatus::NotRead),
            entry("b", GrantStatus::Unlimitable(5)),
            entry("a", GrantStatus::BadHeaders),
        ];
        let Plain(written) =
            Index::write(Header { digest: 300, complete: true, parts: 2, is_portal: false }, "Hi", entries);
        assert_eq!(hex::encode(written), STORED);

        let mut bytes = hex::decode(STORED).unwrap();
        let index = Index::open(&Plain::copy_of(&bytes)).unwrap();
        assert!(index.entry("b").unwrap().status() == GrantStatus::Unlimitable(5));
        assert_eq!(index.known_as("d").unwrap().name(), "D");
        assert!(Index::open(&Plain::copy_of(&bytes[..bytes.len() - 1])).is_none());
        bytes[0] += 1;
        assert!(Index::open(&Plain(bytes)).is_none());
    }
}
