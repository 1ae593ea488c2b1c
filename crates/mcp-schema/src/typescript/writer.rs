//! Writes types as TypeScript, leaving a slot wherever a comment could go.

use std::collections::{HashMap, HashSet, VecDeque};

use super::detail::Selection;
use super::graph::{CommentId, Graph, Id, Member, Node};
use super::text::push_key;
use crate::kinds::Kinds;
use crate::names::pascal_case;

/// A type this long that is mentioned twice is shorter with a name.
const WORTH_NAMING_BYTES: usize = 80;
const MAX_HINT_BYTES: usize = 40;
/// Globals that the file uses, or that a reader would take a definition for.
const TAKEN_NAMES: &str = "Array Boolean Date Error Exclude Function Map Name Number Object Parameters Promise \
    Record ReturnType Set String";
/// Every object has these, so the compiler checks an optional member of that name even when it is omitted.
const INHERITED_MEMBERS: [&str; 7] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

/// Where a comment goes in the text.
pub struct Slot {
    pub offset: usize,
    pub comment: CommentId,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub enum Place {
    /// Inside a tool's comment, which is there in any case.
    Tool,
    /// On a line of its own. `repeats` if a member of the same name has had the same comment.
    Line { indent: usize, repeats: bool },
}

pub struct Writer<'w> {
    pub text: String,
    pub slots: Vec<Slot>,
    graph: &'w Graph<'w>,
    selection: Selection,
    /// Writing stops soon after the text passes this length.
    max_bytes: usize,
    type_name: &'w str,
    names: HashMap<Id, String>,
    name_counts: HashMap<String, usize>,
    undeclared: VecDeque<(String, Id)>,
    commented: HashSet<(&'w str, CommentId)>,
}

impl<'w> Writer<'w> {
    pub fn new(graph: &'w Graph<'w>, selection: Selection, type_name: &'w str, max_bytes: usize) -> Self {
        Self {
            text: String::new(),
            slots: Vec::new(),
            graph,
            selection,
            max_bytes,
            type_name,
            names: HashMap::new(),
            name_counts: TAKEN_NAMES.split(' ').map(|name| (name.to_owned(), 1)).collect(),
            undeclared: VecDeque::new(),
            commented: HashSet::new(),
        }
    }

    pub fn push(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.text.push_str(piece));
    }

    pub fn slot(&mut self, comment: Option<CommentId>, place: Place) {
        self.slots.extend(comment.map(|comment| Slot { offset: self.text.len(), comment, place }));
    }

    /// Declares a tool's arguments under the name that Gadgets know them by.
    pub fn export(&mut self, name: &str, id: Id) {
        if matches!(self.graph.node(id), Node::Object { .. })
            && self.is_written(id)
            && !self.names.contains_key(&id)
        {
            self.claim(id, name);
            self.push(&["export interface ", name, " "]);
            self.body(id, "", 0);
            self.push(&["\n"]);
        } else {
            self.push(&["export type ", name, " = "]);
            self.mention(id, "Arguments", 0);
            self.push(&[";\n"]);
        }
    }

    /// Declares every type that has been mentioned by name so far.
    pub fn declare_named_types(&mut self) {
        while let Some((name, mut id)) = self.undeclared.pop_front() {
            if let Node::Alias { comment, .. } = self.graph.node(id) {
                self.slot(*comment, Place::Line { indent: 0, repeats: false });
            }
            self.push(&["type ", &name, " = "]);
            id = self.graph.alias_target(id).unwrap_or(id);
            match self.names.get(&id) {
                Some(other) if *other != name => self.text.push_str(other),
                _ => self.body(id, &name, 0),
            }
            self.push(&[";\n"]);
        }
    }

    /// Writes a type by its name, or in place. `hint` suggests a name, should it need one.
    pub fn mention(&mut self, id: Id, hint: &str, indent: usize) {
        match self.name(id, hint) {
            Some(name) => self.text.push_str(&name),
            None => self.body(id, hint, indent),
        }
    }

    fn name(&mut self, id: Id, hint: &str) -> Option<String> {
        let mentions = self.selection.mentions(id)?;
        if let Some(name) = self.names.get(&id) {
            return Some(name.clone());
        }
        let name = match self.graph.node(id) {
            Node::Alias { name, .. } if !name.is_empty() => self.unused_name(name),
            Node::Alias { .. } => self.unused_name(hint),
            _ if mentions > 1 && self.graph.measures(id).inline_bytes > WORTH_NAMING_BYTES => {
                self.unused_name(hint)
            }
            _ => return None,
        };
        self.claim(id, &name);
        if let Some(target) = self.graph.alias_target(id).filter(|&to| self.graph.alias_target(to).is_none())
        {
            self.claim(target, &name);
        }
        self.undeclared.push_back((name.clone(), id));
        Some(name)
    }

    fn claim(&mut self, id: Id, name: &str) {
        if self.selection.mentions(id).is_some() {
            self.names.entry(id).or_insert_with(|| name.to_owned());
        }
    }

    /// Stems never end in a digit or hold an underscore, so a name cannot be another stem's or a tool's.
    fn unused_name(&mut self, hint: &str) -> String {
        let mut stem = pascal_case(hint.get(..hint.floor_char_boundary(MAX_HINT_BYTES)).unwrap_or_default());
        stem.truncate(stem.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        if stem.starts_with("Mcp") || self.type_name.starts_with(&stem) {
            stem.push_str("Value");
        }
        let count = self.name_counts.entry(stem.clone()).or_default();
        *count += 1;
        if *count == 1 { stem } else { format!("{stem}{count}") }
    }

    fn is_written(&self, id: Id) -> bool {
        self.graph.is_tiny(id) || self.selection.mentions(id).is_some()
    }

    fn body(&mut self, id: Id, hint: &str, indent: usize) {
        if self.text.len() > self.max_bytes {
            return;
        }
        let graph = self.graph;
        match graph.node(id) {
            Node::Literal(text, _) if self.is_written(id) => self.text.push_str(text),
            Node::Array { leading, required, rest } if self.is_written(id) => {
                self.array(leading, *required, *rest, hint, indent);
            }
            Node::Object { members, rest } if self.is_written(id) => {
                self.object(members, *rest, hint, indent)
            }
            Node::Union(parts) if self.is_written(id) => self.join(parts, " | ", hint, indent, Self::mention),
            Node::Intersection(parts) if self.is_written(id) => {
                self.join(parts, " & ", hint, indent, Self::operand)
            }
            Node::Alias { .. } if self.is_written(id) => self.mention(id, hint, indent),
            _ => self.any(graph.measures(id).kinds),
        }
    }

    fn any(&mut self, kinds: Kinds) {
        match kinds {
            Kinds::ALL => self.text.push_str("unknown"),
            Kinds::NONE => self.text.push_str("never"),
            _ => {
                for (position, name) in kinds.names().enumerate() {
                    let name = match name {
                        "integer" => "number",
                        "array" => "unknown[]",
                        "object" => "Record<string, unknown>",
                        primitive => primitive,
                    };
                    self.push(&[if position == 0 { "" } else { " | " }, name]);
                }
            }
        }
    }

    fn join(
        &mut self,
        parts: &[Id],
        separator: &str,
        hint: &str,
        indent: usize,
        write: fn(&mut Self, Id, &str, usize),
    ) {
        let mut widened = HashSet::new();
        for (position, &part) in parts.iter().enumerate() {
            if self.is_written(part) || widened.insert(self.graph.measures(part).kinds) {
                self.text.push_str(if position == 0 { "" } else { separator });
                write(self, part, hint, indent);
            }
        }
    }

    /// A mention that binds tighter than `|` and `&`.
    fn operand(&mut self, id: Id, hint: &str, indent: usize) {
        let kinds = self.graph.measures(id).kinds;
        let is_compound = self.name(id, hint).is_none()
            && match self.graph.node(id) {
                Node::Union(_) | Node::Intersection(_) if self.is_written(id) => true,
                _ => kinds != Kinds::ALL && kinds.names().count() > 1,
            };
        self.text.push_str(if is_compound { "(" } else { "" });
        self.mention(id, hint, indent);
        self.text.push_str(if is_compound { ")" } else { "" });
    }

    fn array(&mut self, leading: &[Id], required: usize, rest: Option<Id>, hint: &str, indent: usize) {
        let is_tuple = !leading.is_empty() || rest.is_none();
        self.text.push_str(if is_tuple { "[" } else { "" });
        for (position, &item) in leading.iter().enumerate() {
            self.text.push_str(if position == 0 { "" } else { ", " });
            self.operand(item, hint, indent);
            self.text.push_str(if position < required { "" } else { "?" });
        }
        if let Some(rest) = rest {
            self.text.push_str(if is_tuple { ", ..." } else { "" });
            self.operand(rest, hint, indent);
            self.text.push_str("[]");
        }
        self.text.push_str(if is_tuple { "]" } else { "" });
    }

    fn object(&mut self, members: &'w [Member], rest: Option<Id>, hint: &str, indent: usize) {
        if members.is_empty() {
            match rest.map(|rest| self.graph.node(rest)) {
                None => return self.text.push_str("{}"),
                Some(Node::Any(Kinds::NONE)) => return self.text.push_str("Record<string, never>"),
                Some(_) => {}
            }
        }
        let is_multiline = members.iter().any(|member| member.comment.is_some());
        let inner = indent + usize::from(is_multiline);
        self.text.push('{');
        for member in members {
            self.separate(is_multiline, inner);
            let repeats =
                member.comment.is_some_and(|comment| !self.commented.insert((&member.name, comment)));
            self.slot(member.comment, Place::Line { indent: inner, repeats });
            push_key(&mut self.text, &member.name);
            self.text.push_str(if member.required { ": " } else { "?: " });
            self.mention(member.ty, &member.name, inner);
            self.text.push_str(if is_inherited(member) { " | Function;" } else { ";" });
        }
        if let Some(rest) = rest {
            self.separate(is_multiline, inner);
            self.text.push_str("[key: string]: ");
            self.join(&self.graph.index_types(members, rest), " | ", hint, inner, Self::mention);
            if *self.graph.node(rest) != Node::Any(Kinds::ALL) {
                self.text.push_str(if members.iter().any(is_inherited) { " | Function" } else { "" });
                self.text.push_str(if members.iter().all(|member| member.required) {
                    ""
                } else {
                    " | undefined"
                });
            }
            self.text.push(';');
        }
        if !is_multiline {
            self.text.pop();
        }
        self.separate(is_multiline, indent);
        self.text.push('}');
    }

    fn separate(&mut self, is_multiline: bool, indent: usize) {
        if is_multiline { push_line_break(&mut self.text, indent) } else { self.text.push(' ') }
    }
}

pub fn push_line_break(text: &mut String, indent: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n('\t', indent));
}

fn is_inherited(member: &Member) -> bool {
    !member.required && INHERITED_MEMBERS.contains(&&*member.name)
}
