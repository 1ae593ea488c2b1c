//! The whole file, less the comments that the budget may shorten.
//!
//! The budget tries an outline at several levels of detail, and then fills the comments into the one that fits.

use super::detail::{Detail, Level, Selection};
use super::text::{CUT_MARK, comment_line, quoted};
use super::typed_tools::{TypedTool, TypedTools};
use super::writer::{Place, Slot, Writer};
use super::{BASE_TYPES, MAX_INSTRUCTION_BYTES, SESSION_COMMENT_CHARS, Session};

const MAX_NOTES_BYTES: usize = 2 * 1024;

/// What a file that had to be shortened says of itself, and the short names that it uses.
const SHORTENED: &str = "\
/*
 * This file is an index: comments are cut or left out, and `Args` and `unknown` hide arguments. Look a tool up
 * before you use it: `listTools({ names: [\"someMethod\"] })` gives its `declaration`. Do not guess arguments.
 */
type Args = Record<string, unknown>;
type Read<Output = unknown> = Promise<McpCallResult<Output>>;
/** Needs approval. */
type Action<Output = unknown> = Promise<McpCallResult<Output>>;

";

const CALL_OPTIONS: &str = "options?: { validate?: boolean }";

const GET_ACTION_RESULT: &str = "\
\t/** Waits up to `waitMs`, at most 30000, for the outcome. */
\tgetActionResult<Output = unknown>(actionId: McpActionId<Output>, options?: { waitMs?: number }): \
Promise<McpCallResult<Output>>;
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Session,
    OneTool,
}

pub struct Outline {
    pub text: String,
    pub slots: Vec<Slot>,
}

/// Text longer than `max_bytes` is unfinished, and good only for showing that `detail` is too much.
pub fn outline(
    session: &Session,
    catalog: &TypedTools,
    scope: Scope,
    detail: Detail,
    max_bytes: usize,
) -> Outline {
    let type_name = session.type_name;
    let tools = catalog.tools.get(..detail.tools).unwrap_or_default();
    let mut out = Writer::new(&catalog.graph, Selection::new(catalog, detail), type_name, max_bytes);
    out.push(&[if scope == Scope::Session { BASE_TYPES } else { include_str!("results.d.ts") }, "\n"]);
    notes(&mut out, session.notes);
    instructions(&mut out, session.instructions.unwrap_or_default());
    let is_terse = scope == Scope::Session && detail.level > Level::Complete;
    out.push(&[if is_terse { SHORTENED } else { "" }]);
    if detail.level == Level::Shared {
        out.declare_bases(tools.iter().map(|typed| typed.arguments));
    }
    let style = Style { is_terse, has_types: detail.level < Level::Index };
    for typed in tools {
        if let Some(name) = arguments_name(&out, typed, style) {
            out.export(&name, typed.arguments);
        }
    }
    out.declare_named_types();

    out.push(&["\n", if scope == Scope::Session { include_str!("guide.txt") } else { "" }]);
    out.push(&["export interface ", type_name, " {\n"]);
    for typed in tools {
        purpose(&mut out, typed, style);
        signature(&mut out, typed, typed.tool.method, style);
        if scope == Scope::OneTool && typed.tool.method.is_some() {
            signature(&mut out, typed, None, style);
        }
    }
    if scope == Scope::Session {
        call_tool(&mut out, tools);
        out.push(&[include_str!("members.txt")]);
    }
    out.push(&[GET_ACTION_RESULT, "}\n"]);
    out.declare_named_types();
    Outline { text: out.text, slots: out.slots }
}

/// How the tools are written.
#[derive(Clone, Copy)]
struct Style {
    /// Whether the names of [`SHORTENED`] are in use.
    is_terse: bool,
    has_types: bool,
}

fn notes(out: &mut Writer, notes: &[String]) {
    let end = out.text.len() + MAX_NOTES_BYTES;
    for note in notes {
        if out.text.len() < end {
            out.push(&["/* ", &comment_line(note, SESSION_COMMENT_CHARS), " */\n"]);
        }
    }
    out.push(&[if notes.is_empty() { "" } else { "\n" }]);
}

/// Each line is marked as a quotation, so that none can pass for ours.
fn instructions(out: &mut Writer, instructions: &str) {
    let mut lines = instructions.lines().filter(|line| !line.trim().is_empty()).peekable();
    if lines.peek().is_none() {
        return;
    }
    out.push(&["/* The server's instructions, in its own words:\n"]);
    let end = out.text.len() + MAX_INSTRUCTION_BYTES;
    for line in lines {
        let line = comment_line(line, MAX_INSTRUCTION_BYTES);
        let room = end.saturating_sub(out.text.len());
        let kept = line.get(..line.floor_char_boundary(room)).unwrap_or_default();
        let is_cut = kept.len() < line.len() || room == 0;
        out.push(&["> ", kept, if is_cut { CUT_MARK } else { "" }, "\n"]);
        if is_cut {
            break;
        }
    }
    out.push(&["*/\n\n"]);
}

/// The exported name of a tool's arguments, if the file shows them.
fn arguments_name(out: &Writer, typed: &TypedTool, style: Style) -> Option<String> {
    let is_shown = style.has_types && out.is_written(typed.arguments);
    Some(format!("{}Args", typed.arguments_name.as_ref().filter(|_| is_shown)?))
}

/// The comment above a tool. A terse file spares the wire name, and says in the return type whether the tool
/// needs approval.
fn purpose(out: &mut Writer, typed: &TypedTool, style: Style) {
    let mode = match (style.is_terse, typed.tool.needs_approval) {
        (true, _) if typed.comment.is_none() => return,
        (true, _) => "",
        (false, true) => " Needs approval.",
        (false, false) => " Read-only.",
    };
    out.push(&["\t/**"]);
    if !style.is_terse && typed.tool.method.is_some_and(|method| method != typed.tool.name) {
        out.push(&[" Tool ", &quoted(typed.tool.name), "."]);
    }
    out.push(&[mode]);
    out.slot(typed.comment, Place::Tool);
    out.push(&[" */\n"]);
}

/// A tool's `method`, or without one its own overload of `callTool`.
fn signature(out: &mut Writer, typed: &TypedTool, method: Option<&str>, style: Style) {
    let tool = typed.tool;
    match method {
        // Unquoted, it would declare a constructor.
        Some("new") => out.push(&["\t\"new\"("]),
        Some(method) => out.push(&["\t", method, "("]),
        None => out.push(&["\tcallTool(name: ", &quoted(tool.name), ", "]),
    }
    out.push(&[if typed.may_omit_arguments { "args?: " } else { "args: " }]);
    let is_hidden = typed.arguments_name.is_some() || !style.has_types;
    match arguments_name(out, typed, style) {
        Some(name) => out.push(&[&name]),
        None if style.is_terse && is_hidden => out.push(&["Args"]),
        None => out.mention(typed.arguments, "Arguments", 1),
    }
    if method.is_none() {
        out.push(&[", ", CALL_OPTIONS]);
    }
    let (result, end) = match (style.is_terse, tool.needs_approval) {
        (true, true) => ("Action", ""),
        (true, false) => ("Read", ""),
        (false, _) => ("Promise<McpCallResult", ">"),
    };
    out.push(&["): ", result]);
    if let Some(output) = typed.output.filter(|_| style.has_types) {
        out.push(&["<"]);
        out.mention(output, &format!("{:.32} output", tool.name), 1);
        out.push(&[">"]);
    }
    out.push(&[end, ";\n"]);
}

/// The overload for any name but those that have one of their own.
fn call_tool(out: &mut Writer, tools: &[TypedTool]) {
    // One example shows how this server spells its names.
    let example = tools.last().map(|typed| format!(", such as {}", quoted(typed.tool.name)));
    out.push(&["\t/** Calls a tool by its wire name", &example.unwrap_or_default()]);
    out.push(&[". `validate: false` sends what its schema would refuse. */\n"]);
    let without_method = tools.iter().filter(|typed| typed.tool.method.is_none());
    let names = Vec::from_iter(without_method.map(|typed| quoted(typed.tool.name)));
    if names.is_empty() {
        out.push(&["\tcallTool(name: string"]);
    } else {
        out.push(&["\tcallTool<Name extends string>(name: Exclude<Name, ", &names.join(" | "), ">"]);
    }
    out.push(&[", args?: object, ", CALL_OPTIONS, "): Promise<McpCallResult>;\n"]);
}
