//! Decides which types get a name, and declares them. It leaves a slot wherever a comment could go.
//!
//! Mentioning a named type queues its declaration, so the file declares only the types that it uses.

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};

use super::bases::{Base, common_members};
use super::detail::Selection;
use super::graph::{CommentId, Graph, Id, Node};
use crate::names::pascal_case;

/// A type this long that is mentioned twice is shorter with a name.
const WORTH_NAMING_BYTES: usize = 80;
const MAX_HINT_BYTES: usize = 40;
/// Globals that the file uses, or that a reader would take a definition for.
const TAKEN_NAMES: &str = "Action Array Boolean Date Error Exclude Function Map Name Number Object Promise \
    Read Record Set String";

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
    pub graph: &'w Graph<'w>,
    selection: Selection,
    /// Writing stops soon after the text passes this length.
    pub max_bytes: usize,
    type_name: &'w str,
    names: AHashMap<Id, String>,
    name_counts: AHashMap<String, usize>,
    undeclared: VecDeque<(String, Id)>,
    pub commented: AHashSet<(&'w str, CommentId)>,
    bases: Vec<(String, Base<'w>)>,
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
            names: AHashMap::new(),
            name_counts: TAKEN_NAMES.split(' ').map(|name| (name.to_owned(), 1)).collect(),
            undeclared: VecDeque::new(),
            commented: AHashSet::new(),
            bases: Vec::new(),
        }
    }

    pub fn push(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.text.push_str(piece));
    }

    pub fn slot(&mut self, comment: Option<CommentId>, place: Place) {
        self.slots.extend(comment.map(|comment| Slot { offset: self.text.len(), comment, place }));
    }

    /// Declares what `objects` have in common, for [`Self::export`] to extend.
    pub fn declare_bases(&mut self, objects: impl Iterator<Item = Id>) {
        for base in common_members(self.graph, objects.filter(|&id| self.is_written(id))) {
            let name = self.unused_name("Common");
            self.push(&["interface ", &name, " "]);
            self.object(&base.members, base.rest, "", 0);
            self.push(&["\n"]);
            self.bases.push((name, base));
        }
    }

    /// Declares a tool's arguments under the name that Gadgets know them by.
    pub fn export(&mut self, name: &str, id: Id) {
        if let Node::Object { members, rest } = self.graph.node(id)
            && self.is_written(id)
            && !self.names.contains_key(&id)
        {
            self.claim(id, name);
            self.push(&["export interface ", name]);
            let (mut inherited, mut rest) = (AHashSet::new(), *rest);
            let bases = self.bases.iter().filter(|(_, base)| base.heirs.contains(&id));
            for (position, (name, base)) in bases.enumerate() {
                self.text.extend([if position == 0 { " extends " } else { ", " }, name]);
                inherited.extend(base.members.iter().copied());
                rest = rest.filter(|_| base.rest.is_none());
            }
            self.push(&[" "]);
            self.object(
                &Vec::from_iter(members.iter().filter(|member| !inherited.contains(member))),
                rest,
                "",
                0,
            );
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

    pub fn name(&mut self, id: Id, hint: &str) -> Option<String> {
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

    /// Stems never end in a digit or in `Args`, so a name cannot be another stem's or a tool's.
    fn unused_name(&mut self, hint: &str) -> String {
        let mut stem = pascal_case(hint.get(..hint.floor_char_boundary(MAX_HINT_BYTES)).unwrap_or_default());
        stem.truncate(stem.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        if stem.starts_with("Mcp") || stem.ends_with("Args") || self.type_name.starts_with(&stem) {
            stem.push_str("Value");
        }
        let count = self.name_counts.entry(stem.clone()).or_default();
        *count += 1;
        if *count == 1 { stem } else { format!("{stem}{count}") }
    }

    pub fn is_written(&self, id: Id) -> bool {
        self.graph.is_tiny(id) || self.selection.mentions(id).is_some()
    }
}
