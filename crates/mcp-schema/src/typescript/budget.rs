//! Fits the file into its budget. An outline is written once for each level of detail tried; what its
//! comments would add is only summed.

use super::Session;
use super::detail::{Detail, Level};
use super::graph::Graph;
use super::outline::{Outline, Scope, outline};
use super::syntax::push_line_break;
use super::text::quoted;
use super::typed_tools::TypedTools;
use super::writer::{Place, Slot};

/// The start of each tool's description outranks deep types: without it an agent cannot choose a tool.
const MIN_TOOL_COMMENT_BYTES: usize = 60;
/// A comment cut shorter than this says nothing.
const MIN_COMMENT_BYTES: usize = 24;
const MAX_COMMENT_BYTES: usize = 32 * 1024;
/// What the names of undeclared tools may take from the types of declared ones.
const RESERVED_NAME_BYTES: usize = 1024;
/// What one tool may spend on each of its top level and the levels beneath, once types must be cut.
const MAX_TOOL_BYTES_DIVISOR: usize = 4;
/// With less for each tool, only a few would show their arguments, and the room is better spent on purposes.
const MIN_TOP_BYTES: usize = 256;
/// Searches for a number of bytes stop this close to the best.
const BYTES_STEP: usize = 32;

const FURTHER_HEAD: &str = "\n/* More tools, not declared here. Each works through `callTool` and has its method. \
    `listTools({ name })` gives one's `declaration`, and `listTools({ search })` finds any.\n";
/// Room for the count of unnamed tools and the end of the comment.
const FURTHER_TAIL_BYTES: usize = 32;

pub fn fit(session: &Session, catalog: &TypedTools, scope: Scope, max_bytes: usize) -> String {
    let graph = &catalog.graph;
    let undeclared = |declared: usize| {
        session.tools.iter().skip(declared).map(|tool| tool.name).chain(session.further.iter().copied())
    };
    let reserved = |declared| further_tools(undeclared(declared), RESERVED_NAME_BYTES).len();
    let outline_at = |detail| outline(session, catalog, scope, detail, max_bytes);
    let least = |detail: Detail| {
        let tool_bytes = match (scope, detail.level) {
            (Scope::OneTool, _) => usize::MAX,
            (Scope::Session, Level::Index) => MIN_COMMENT_BYTES,
            (Scope::Session, _) => MIN_TOOL_COMMENT_BYTES,
        };
        match detail.level {
            Level::Complete => Comments::WHOLE,
            _ => Comments { max_bytes: 0, tool_bytes, repeated: false },
        }
    };
    let fitting = |detail: Detail| {
        let outline = outline_at(detail);
        (size(graph, &outline, least(detail)) + reserved(detail.tools) <= max_bytes)
            .then_some((detail, outline))
    };

    let tools = catalog.tools.len();
    let most = max_bytes / if scope == Scope::Session { MAX_TOOL_BYTES_DIVISOR } else { 1 };
    let whole = |level| Detail { tools, top_bytes: usize::MAX, nested_bytes: usize::MAX, level };
    let widened = |top_bytes, nested_bytes| Detail { tools, top_bytes, nested_bytes, level: Level::Shared };
    let index = |tools| Detail { tools, top_bytes: 0, nested_bytes: 0, level: Level::Index };
    let (detail, outline) = (session.further.is_empty().then(|| fitting(whole(Level::Complete))).flatten())
        .or_else(|| fitting(whole(Level::Shortened)))
        .or_else(|| fitting(whole(Level::Shared)))
        .or_else(|| largest(most / BYTES_STEP, &|steps| fitting(widened(most, steps * BYTES_STEP))))
        .or_else(|| {
            largest(most / BYTES_STEP, &|steps| fitting(widened(MIN_TOP_BYTES + steps * BYTES_STEP, 0)))
        })
        .or_else(|| fitting(index(tools)))
        .or_else(|| largest(tools, &|tools| fitting(index(tools))))
        .unwrap_or_else(|| (index(0), outline_at(index(0))));

    // Naming every tool outranks longer comments. Naming merely more of them does not.
    let least = least(detail);
    let room = max_bytes.saturating_sub(size(graph, &outline, least));
    let all_names = further_tools(undeclared(detail.tools), max_bytes).len();
    let names = if all_names <= room { all_names } else { reserved(detail.tools) };
    let fits = |comments| (size(graph, &outline, comments) + names <= max_bytes).then_some(comments);
    let comments = fits(Comments::WHOLE)
        .or_else(|| largest(MAX_COMMENT_BYTES, &|max_bytes| fits(Comments { max_bytes, ..least })))
        .unwrap_or(least);

    let mut text = fill(graph, &outline, comments);
    let room = max_bytes.saturating_sub(text.len());
    text.push_str(&further_tools(
        undeclared(detail.tools),
        if all_names <= room { usize::MAX } else { room },
    ));
    text
}

/// How much of the comments is kept.
#[derive(Clone, Copy)]
struct Comments {
    max_bytes: usize,
    /// What a tool's own comment keeps in any case.
    tool_bytes: usize,
    repeated: bool,
}

impl Comments {
    const WHOLE: Self = Self { max_bytes: usize::MAX, tool_bytes: usize::MAX, repeated: true };

    fn pieces<'g>(self, graph: &'g Graph, slot: &Slot) -> Option<[&'g str; 4]> {
        let max_bytes = match slot.place {
            Place::Tool => self.max_bytes.max(self.tool_bytes),
            Place::Line { repeats: true, .. } if !self.repeated => return None,
            Place::Line { .. } if self.max_bytes < MIN_COMMENT_BYTES => return None,
            Place::Line { .. } => self.max_bytes,
        };
        Some(graph.comment(slot.comment)?.pieces(max_bytes))
    }
}

/// The length of [`fill`]'s result.
fn size(graph: &Graph, outline: &Outline, comments: Comments) -> usize {
    let slot_size = |slot: &Slot| {
        let frame = match slot.place {
            Place::Tool => " ".len(),
            Place::Line { indent, .. } => "/**  */\n".len() + indent,
        };
        Some(frame + comments.pieces(graph, slot)?.iter().map(|piece| piece.len()).sum::<usize>())
    };
    outline.text.len() + outline.slots.iter().filter_map(slot_size).sum::<usize>()
}

fn fill(graph: &Graph, outline: &Outline, comments: Comments) -> String {
    let mut text = String::with_capacity(size(graph, outline, comments));
    let mut copied = 0;
    for slot in &outline.slots {
        let Some(pieces) = comments.pieces(graph, slot) else { continue };
        text.extend(outline.text.get(copied..slot.offset));
        copied = slot.offset;
        text.push_str(if matches!(slot.place, Place::Tool) { " " } else { "/** " });
        text.extend(pieces);
        if let Place::Line { indent, .. } = slot.place {
            text.push_str(" */");
            push_line_break(&mut text, indent);
        }
    }
    text.extend(outline.text.get(copied..));
    text
}

/// A comment that names as many tools as fit in `max_bytes`, and counts the others.
fn further_tools<'a>(names: impl Iterator<Item = &'a str>, max_bytes: usize) -> String {
    let mut names = names.peekable();
    if names.peek().is_none() {
        return String::new();
    }
    let mut text = FURTHER_HEAD.to_owned();
    while let Some(name) = names.peek() {
        let start = text.len();
        text.push(' ');
        if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        {
            text.push_str(name);
        } else {
            text.push_str(&quoted(name));
        }
        if text.len() + FURTHER_TAIL_BYTES > max_bytes {
            text.truncate(start);
            text.push_str(&format!(" (and {} more)", names.count()));
            break;
        }
        names.next();
    }
    text.push_str(" */\n");
    text
}

/// The result of the largest number up to `most` for which `attempt` succeeds, given that smaller is easier.
fn largest<T>(most: usize, attempt: &dyn Fn(usize) -> Option<T>) -> Option<T> {
    let mut best = attempt(0)?;
    let (mut good, mut bad) = (0, most + 1);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        match attempt(middle) {
            Some(result) => {
                good = middle;
                best = result;
            }
            None => bad = middle,
        }
    }
    Some(best)
}
