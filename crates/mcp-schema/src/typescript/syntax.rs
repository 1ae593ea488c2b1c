//! How each kind of type is spelled.
//!
//! These methods of the writer append one node of the graph at a time. The writer decides which nodes get a name.

use ahash::AHashSet;

use super::graph::{Id, Member, Node};
use super::text::push_key;
use super::writer::{Place, Writer};
use crate::kinds::Kinds;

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

impl<'w> Writer<'w> {
    /// Writes a type in place, or its JSON type if it is left out.
    pub fn body(&mut self, id: Id, hint: &str, indent: usize) {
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
                self.object(&Vec::from_iter(members), *rest, hint, indent)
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
                for (position, name) in type_names(kinds, "Record<string, unknown>").enumerate() {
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
        let mut widened = AHashSet::new();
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

    pub fn object(&mut self, members: &[&'w Member<'w>], rest: Option<Id>, hint: &str, indent: usize) {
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
            self.join(
                &self.graph.index_types(members.iter().copied(), rest),
                " | ",
                hint,
                inner,
                Self::mention,
            );
            if *self.graph.node(rest) != Node::Any(Kinds::ALL) {
                self.text.push_str(if members.iter().copied().any(is_inherited) {
                    " | Function"
                } else {
                    ""
                });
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

/// The TypeScript for each of the JSON types, given that for `object`.
pub fn type_names(kinds: Kinds, object: &'static str) -> impl Iterator<Item = &'static str> {
    kinds.names().map(move |name| match name {
        "integer" => "number",
        "array" => "unknown[]",
        "object" => object,
        primitive => primitive,
    })
}

pub fn push_line_break(text: &mut String, indent: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n('\t', indent));
}

fn is_inherited(member: &Member) -> bool {
    !member.required && INHERITED_MEMBERS.contains(&&*member.name)
}
