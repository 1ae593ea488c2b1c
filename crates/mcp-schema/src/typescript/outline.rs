//! The whole file, less the comments that the budget may shorten.
//!
//! The budget tries an outline at several levels of detail, and then fills the comments into the one that fits.

use super::detail::{Detail, Selection};
use super::text::{comment_line, push_key, quoted};
use super::typed_tools::{TypedTool, TypedTools};
use super::writer::{Place, Slot, Writer};
use super::{BASE_TYPES, SESSION_COMMENT_CHARS, Session};

const MAX_NOTES_BYTES: usize = 8 * 1024;

const SESSION_COMMENT: &str = r#"
/**
 * A read-only method returns its result at once. One that needs approval returns "pending" and runs only
 * when approved: return from your code so that the user is asked, and call `getActionResult` later.
 * Only the owner can use this binding; it cannot be shared. Descriptions are the server's own words.
 * `listTools({ name })` gives a tool's whole `declaration`, with whatever is shortened here.
 */
"#;

const SESSION_MEMBERS: &str = "\
\tlistTools(): Promise<McpToolInfo[]>;
\t/** Searches every tool, declared here or not: up to 20, best match first. */
\tlistTools(options: { search: string; name?: never }): Promise<McpToolSummary[]>;
\tlistTools(options: { name: string; search?: never }): Promise<McpToolInfo[]>;
\tlistTools(options: McpToolListOptions): Promise<McpToolInfo[] | McpToolSummary[]>;
";

const GET_ACTION_RESULT: &str =
    "\tgetActionResult<Output = unknown>(actionId: McpActionId<Output>): Promise<McpCallResult<Output>>;\n";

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
    if detail.uses_bases {
        out.declare_bases(tools.iter().map(|typed| typed.arguments));
    }
    for typed in tools {
        if let Some(name) = arguments_name(type_name, typed) {
            out.export(&name, typed.arguments);
        }
    }
    out.declare_named_types();

    out.push(&[if scope == Scope::Session { SESSION_COMMENT } else { "\n" }]);
    out.push(&["export interface ", type_name, " {\n"]);
    tools.iter().for_each(|typed| signature(&mut out, type_name, typed));
    if scope == Scope::Session {
        out.push(&[SESSION_MEMBERS]);
    }
    call_tool(&mut out, type_name, tools, scope);
    out.push(&[GET_ACTION_RESULT, "}\n"]);
    method_map(&mut out, type_name, tools);
    out.declare_named_types();
    Outline { text: out.text, slots: out.slots }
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

fn arguments_name(type_name: &str, typed: &TypedTool) -> Option<String> {
    Some([type_name, "_", typed.arguments_name.as_ref()?, "Args"].concat())
}

/// The tool's method, or its own overload of `callTool` if it has none.
fn signature(out: &mut Writer, type_name: &str, typed: &TypedTool) {
    let tool = typed.tool;
    out.push(&["\t/** ", if tool.needs_approval { "Needs approval." } else { "Read-only." }]);
    out.slot(typed.comment, Place::Tool);
    out.push(&[" */\n\t"]);
    match tool.method {
        // Unquoted, it would declare a constructor.
        Some("new") => out.push(&["\"new\"("]),
        Some(method) => out.push(&[method, "("]),
        None => out.push(&["callTool(name: ", &quoted(tool.name), ", "]),
    }
    out.push(&[if typed.may_omit_arguments { "args?: " } else { "args: " }]);
    match arguments_name(type_name, typed) {
        Some(name) => out.push(&[&name]),
        None => out.mention(typed.arguments, "Arguments", 1),
    }
    out.push(&["): Promise<McpCallResult"]);
    if let Some(output) = typed.output {
        out.push(&["<"]);
        out.mention(output, &format!("{:.32} output", tool.name), 1);
        out.push(&[">"]);
    }
    out.push(&[">;\n"]);
}

fn call_tool(out: &mut Writer, type_name: &str, tools: &[TypedTool], scope: Scope) {
    let methods = format!("{type_name}_Methods");
    let method = format!("{type_name}[{methods}[Name]]");
    out.push(&[
        "\t/** Calls a tool by its wire name. */\n\tcallTool<Name extends keyof ",
        &methods,
        ">(name: Name, ",
    ]);
    out.push(&["...args: Parameters<", &method, ">): ReturnType<", &method, ">;\n"]);
    if scope == Scope::Session {
        out.push(&["\tcallTool<Name extends string>(name: Exclude<Name, keyof ", &methods]);
        for typed in tools.iter().filter(|typed| typed.tool.method.is_none()) {
            out.push(&[" | ", &quoted(typed.tool.name)]);
        }
        out.push(&[">, args?: Record<string, unknown>): Promise<McpCallResult>;\n"]);
    }
}

fn method_map(out: &mut Writer, type_name: &str, tools: &[TypedTool]) {
    out.push(&["\n/** Each wire name's method. */\ninterface ", type_name, "_Methods {\n"]);
    for TypedTool { tool, .. } in tools {
        if let Some(method) = tool.method {
            out.push(&["\t"]);
            push_key(&mut out.text, tool.name);
            out.push(&[": \"", method, "\";\n"]);
        }
    }
    out.push(&["}\n"]);
}
