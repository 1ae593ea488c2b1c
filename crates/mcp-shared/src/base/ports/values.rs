//! JSON values and bytes that stay in the platform's own memory.

use std::ops::Range;

/// A JSON value in the platform's own memory, so that large results are never copied or converted.
pub trait Json: Clone + 'static {
    fn string(text: &str) -> Self;
    fn object(members: &[(Field, &Self)]) -> Self;
    fn array(items: &[Self]) -> Self;
    /// String values joined by line feeds.
    fn join_lines(lines: &[Self]) -> Self;

    /// Reads JSON text. For a server's text, which may be long, [`super::Runtime::decode`] is faster.
    fn read(text: &str) -> Option<Self> {
        Self::string(text).parse()
    }

    /// Reads this string value as JSON text.
    fn parse(&self) -> Option<Self>;
    /// The same for a server's text, in which no integer may change.
    fn parse_exactly(&self, _: LargeIntegers) -> Option<Self> {
        self.parse()
    }
    /// `None` when the value nests too deeply to be written.
    fn stringify(&self) -> Option<String>;

    /// `None` when this is no object, or the member is absent.
    fn get(&self, field: Field) -> Option<Self>;
    fn items(&self) -> Option<Vec<Self>>;
    /// The number of items, if this is an array.
    fn length(&self) -> Option<usize>;
    fn kind(&self) -> Kind;
    fn as_number(&self) -> Option<f64>;
    fn as_string(&self) -> Option<String>;

    /// Whether this string value has `part` in it.
    fn contains(&self, part: &str) -> bool {
        self.as_string().is_some_and(|text| text.contains(part))
    }

    /// A member that is a string, still as a value.
    fn string_member(&self, field: Field) -> Option<Self> {
        self.get(field).filter(|value| value.kind() == Kind::String)
    }

    /// Like [`Json::get`], but `null` counts as absent.
    fn given(&self, field: Field) -> Option<Self> {
        self.get(field).filter(|value| value.kind() != Kind::Null)
    }
}

/// What becomes of a number that the platform's own numbers cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LargeIntegers {
    /// A string of its digits.
    AsStrings,
    /// A value that is only good for being written as JSON again.
    Verbatim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

macro_rules! fields {
    ($($variant:ident = $name:literal,)*) => {
        /// The members that are read from, or written to, a [`Json`] value.
        #[derive(Clone, Copy, Debug)]
        pub enum Field { $($variant,)* }

        impl Field {
            /// The name of each variant, in order.
            pub const NAMES: &[&str] = &[$($name,)*];
        }
    };
}

fields! {
    Content = "content",
    Contents = "contents",
    Description = "description",
    Error = "error",
    Id = "id",
    InputRequests = "inputRequests",
    IsError = "isError",
    Message = "message",
    Method = "method",
    NextCursor = "nextCursor",
    Params = "params",
    RequestState = "requestState",
    Resource = "resource",
    Result = "result",
    ResultType = "resultType",
    Results = "results",
    Status = "status",
    StructuredContent = "structuredContent",
    Task = "task",
    Text = "text",
    Title = "title",
    Tools = "tools",
    Type = "type",
    Uri = "uri",
}

/// Bytes in the platform's own memory.
pub trait Bytes: Clone + 'static {
    fn copy_of(bytes: &[u8]) -> Self;
    fn size(&self) -> usize;
    /// A copy of all the parts in a row.
    fn concat(parts: &[Self]) -> Self;
    /// It may share the memory of the whole.
    fn slice(&self, range: Range<usize>) -> Self;
    fn to_vec(&self) -> Vec<u8>;

    /// All the parts in a row, with no copy if there is only one.
    fn join(parts: Vec<Self>) -> Self {
        match parts.as_slice() {
            [only] => only.clone(),
            _ => Self::concat(&parts),
        }
    }

    /// A copy of a slice, which lets the whole be freed.
    fn compact(&self) -> Self {
        Self::concat(std::slice::from_ref(self))
    }

    /// Slices of at most `size` bytes.
    fn chunks(&self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.size()).step_by(size).map(move |start| self.slice(start..self.size().min(start + size)))
    }

    /// The bytes a little at a time, so that looking through them takes none of our own memory to speak of.
    fn pieces(&self) -> impl Iterator<Item = Vec<u8>> {
        self.chunks(64 * 1024).map(|chunk| chunk.to_vec())
    }

    /// At most the first `most` bytes.
    fn start(&self, most: usize) -> Vec<u8> {
        self.slice(0..self.size().min(most)).to_vec()
    }

    /// For UTF-8 that we encoded ourselves.
    fn to_text(&self) -> String {
        String::from_utf8(self.to_vec()).unwrap_or_default()
    }
}
