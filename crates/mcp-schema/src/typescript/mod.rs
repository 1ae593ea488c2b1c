//! The TypeScript that describes a session to an agent.
//!
//! `lower` turns each schema into nodes of one `graph`, in which equal types are one node. `outline` writes
//! the file without its comments at some level of `detail`, and `budget` picks the level and the comments.

mod bases;
mod budget;
mod comment;
mod detail;
mod graph;
mod limited_arguments;
mod lower;
mod outline;
mod recursion;
mod synopsis;
mod syntax;
mod text;
mod typed_tools;
mod writer;

use serde_json::Value;

use outline::Scope;
pub use synopsis::Synopsis;
use typed_tools::TypedTools;

/// The result and listing types that every session's `.d.ts` starts with.
pub const BASE_TYPES: &str = concat!(include_str!("results.d.ts"), "\n", include_str!("listing.d.ts"));
/// The most that [`session_types`] returns.
pub const MAX_TYPES_BYTES: usize = 48 * 1024;
/// The most tools that [`session_types`] declares. It names the rest.
pub const MAX_DECLARED_TOOLS: usize = 400;
/// How much of a server's instructions is quoted.
pub const MAX_INSTRUCTION_BYTES: usize = 4 * 1024;

const SESSION_COMMENT_CHARS: usize = 600;
const DECLARATION_COMMENT_CHARS: usize = 4096;

/// A tool to declare. All but `method` is untrusted text.
#[derive(Clone, Debug, Default)]
pub struct Tool<'a> {
    /// The wire name.
    pub name: &'a str,
    /// From [`method_names`](crate::method_names).
    pub method: Option<&'a str>,
    pub description: Option<&'a str>,
    pub needs_approval: bool,
    /// JSON text. If it is missing or cannot be read, the tool takes any arguments.
    pub input_schema: Option<&'a str>,
    /// JSON text, which types `structuredContent`.
    pub output_schema: Option<&'a str>,
    pub limits: Vec<Limit<'a>>,
}

/// The values that a grant allows for one top-level argument. A lone value may be omitted by the caller.
#[derive(Clone, Debug)]
pub struct Limit<'a> {
    pub argument: &'a str,
    pub values: Vec<Value>,
}

/// What a binding offers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Session<'a> {
    /// The name of the session's interface. It must be an identifier.
    pub type_name: &'a str,
    /// Untrusted lines for the comment at the top.
    pub notes: &'a [String],
    /// What the server says about using it. It is untrusted, and is quoted.
    pub instructions: Option<&'a str>,
    /// The tools to declare, as far as the budget goes.
    pub tools: &'a [Tool<'a>],
    /// The wire names of the other tools.
    pub further: &'a [&'a str],
}

/// The session's `.d.ts`, in at most [`MAX_TYPES_BYTES`].
///
/// To fit, it gives up repeated comments, then the ends of long ones, then deep types, then arguments, and last
/// whole tools.
/// Before cutting any type, it moves arguments that many tools share into base interfaces.
pub fn session_types(session: &Session) -> String {
    let catalog = TypedTools::new(session.tools, SESSION_COMMENT_CHARS);
    budget::fit(session, &catalog, Scope::Session, MAX_TYPES_BYTES)
}

/// One tool's TypeScript in about `max_bytes`, which compiles alone and keeps what the session's file had to leave out.
pub fn tool_declaration(type_name: &str, tool: &Tool, max_bytes: usize) -> String {
    let session = Session { type_name, tools: std::slice::from_ref(tool), ..Session::default() };
    let catalog = TypedTools::new(session.tools, DECLARATION_COMMENT_CHARS);
    budget::fit(&session, &catalog, Scope::OneTool, max_bytes)
}
