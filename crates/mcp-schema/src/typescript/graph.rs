//! TypeScript types as a graph in which equal types, of whichever tool, are one node.
//!
//! Adding a node that is already there gives the id that it has. So comparing types is comparing ids, and a type
//! that many tools repeat can be declared once.

use std::borrow::Cow;
use std::hash::Hash;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};

use super::comment::Comment;
use crate::kinds::Kinds;

/// A type that takes no more than this to write is never worth naming or leaving out.
const TINY_BYTES: usize = 40;
/// The compiler multiplies out intersections of unions, and gives up at 100,000 alternatives.
const MAX_INTERSECTION_ALTERNATIVES: usize = 1000;
/// What we assume of a recursive type whose own alternatives are not yet counted.
const OPEN_ALIAS_ALTERNATIVES: usize = 30;

pub type Id = usize;
pub type CommentId = usize;

#[derive(PartialEq, Eq, Hash)]
pub enum Node<'a> {
    /// Every value of these JSON types: `unknown`, `never`, `string | null`.
    Any(Kinds),
    /// A literal's source text.
    Literal(String, Kinds),
    /// Leading items, of which the first `required` must be there, and the type of any others.
    Array {
        leading: Vec<Id>,
        required: usize,
        rest: Option<Id>,
    },
    Object {
        members: Vec<Member<'a>>,
        rest: Option<Id>,
    },
    Union(Vec<Id>),
    Intersection(Vec<Id>),
    /// A definition. An empty `name` leaves the choice to the writer.
    Alias {
        name: String,
        comment: Option<CommentId>,
        target: Target,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Known(Id),
    /// A definition that contains itself, identified by a digest. [`Graph::close`] supplies its type.
    Recursive(u64, Kinds),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Member<'a> {
    pub name: Cow<'a, str>,
    pub required: bool,
    pub comment: Option<CommentId>,
    pub ty: Id,
}

/// Estimates, taken once for each node.
#[derive(Clone, Copy)]
pub struct Measures {
    pub kinds: Kinds,
    /// The bytes to write this node and its tiny children, without comments.
    pub own_bytes: usize,
    /// The bytes to write it all in place, with comments.
    pub inline_bytes: usize,
    alternatives: usize,
}

#[derive(Default)]
pub struct Graph<'a> {
    nodes: Table<Node<'a>>,
    measures: Vec<Measures>,
    comments: Table<Comment>,
    recursive_targets: AHashMap<Id, Id>,
}

impl<'a> Graph<'a> {
    pub fn add(&mut self, node: Node<'a>) -> Id {
        let id = self.nodes.intern(node);
        if id == self.measures.len() {
            self.measures.push(self.measure(id));
        }
        id
    }

    pub fn any(&mut self, kinds: Kinds) -> Id {
        self.add(Node::Any(kinds))
    }

    pub fn union(&mut self, branches: &[Id]) -> Id {
        let mut flat = Vec::new();
        for &id in branches {
            match self.node(id) {
                Node::Union(inner) => flat.extend(inner),
                _ => flat.push(id),
            }
        }
        let whole: Kinds = flat
            .iter()
            .filter_map(|&id| if let Node::Any(kinds) = self.node(id) { Some(*kinds) } else { None })
            .collect();
        // An object type stays beside `Record<string, unknown>`, because it still tells a reader the keys.
        let absorbing = if whole == Kinds::ALL { whole } else { whole.without(Kinds::OBJECT) };
        let mut seen = AHashSet::new();
        flat.retain(|&id| {
            !matches!(self.node(id), Node::Any(_))
                && self.measures(id).kinds.without(absorbing) != Kinds::NONE
                && seen.insert(id)
        });
        if whole != Kinds::NONE || flat.is_empty() {
            flat.push(self.any(whole));
        }
        if let [only] = *flat { only } else { self.add(Node::Union(flat)) }
    }

    /// `parts` must already be confined to `kinds`.
    pub fn intersection(&mut self, parts: &[Id], kinds: Kinds) -> Id {
        let kinds = parts.iter().fold(kinds, |kinds, &id| kinds & self.measures(id).kinds);
        let mut kept = Vec::new();
        let mut alternatives = 1_usize;
        let mut keys_unaccounted_for = false;
        for &id in parts.iter().filter(|_| kinds != Kinds::NONE) {
            let product = alternatives.saturating_mul(self.measures(id).alternatives.max(2));
            if matches!(self.node(id), Node::Any(_)) {
                keys_unaccounted_for |= kinds == Kinds::OBJECT;
            } else if !kept.is_empty() && product > MAX_INTERSECTION_ALTERNATIVES {
                keys_unaccounted_for = true;
            } else if !kept.contains(&id) {
                alternatives = product;
                kept.push(id);
            }
        }
        let is_wider = kept.iter().all(|&id| self.measures(id).kinds.without(kinds) != Kinds::NONE);
        if is_wider || keys_unaccounted_for && kinds.overlaps(Kinds::OBJECT) {
            kept.push(self.any(kinds));
        }
        if let [only] = *kept { only } else { self.add(Node::Intersection(kept)) }
    }

    /// Gives a recursive alias its type, unless an equal definition already has.
    pub fn close(&mut self, alias: Id, target: Id) {
        self.recursive_targets.entry(alias).or_insert(target);
    }

    pub fn add_comment(&mut self, comment: Comment) -> Option<CommentId> {
        (!comment.is_empty()).then(|| self.comments.intern(comment))
    }

    pub fn comment(&self, id: CommentId) -> Option<&Comment> {
        self.comments.values.get(id).map(Rc::as_ref)
    }

    pub fn node(&self, id: Id) -> &Node<'a> {
        self.nodes.values.get(id).map_or(&Node::Any(Kinds::ALL), Rc::as_ref)
    }

    pub fn len(&self) -> usize {
        self.measures.len()
    }

    pub fn measures(&self, id: Id) -> Measures {
        let unknown = Measures { kinds: Kinds::ALL, own_bytes: 0, inline_bytes: 0, alternatives: 1 };
        self.measures.get(id).copied().unwrap_or(unknown)
    }

    pub fn is_tiny(&self, id: Id) -> bool {
        self.measures(id).inline_bytes <= TINY_BYTES
    }

    pub fn alias_target(&self, id: Id) -> Option<Id> {
        match self.node(id) {
            Node::Alias { target: Target::Known(target), .. } => Some(*target),
            Node::Alias { .. } => self.recursive_targets.get(&id).copied(),
            _ => None,
        }
    }

    /// Visits a child once for each time that writing `id` mentions it.
    pub fn for_each_child(&self, id: Id, visit: &mut dyn FnMut(Id)) {
        match self.node(id) {
            Node::Any(_) | Node::Literal(..) => {}
            Node::Array { leading, rest, .. } => leading.iter().chain(rest).copied().for_each(visit),
            Node::Object { members, rest } => {
                members.iter().for_each(|member| visit(member.ty));
                rest.iter().flat_map(|&rest| self.index_types(members.iter(), rest)).for_each(visit);
            }
            Node::Union(parts) | Node::Intersection(parts) => parts.iter().copied().for_each(visit),
            Node::Alias { .. } => self.alias_target(id).into_iter().for_each(visit),
        }
    }

    /// The types that an index signature must allow: TypeScript applies it to the named members too.
    pub fn index_types<'m>(&self, members: impl Iterator<Item = &'m Member<'m>>, rest: Id) -> Vec<Id> {
        let mut types = vec![rest];
        if *self.node(rest) != Node::Any(Kinds::ALL) {
            let mut seen = AHashSet::from([rest]);
            types.extend(members.map(|member| member.ty).filter(|&ty| seen.insert(ty)));
        }
        types
    }

    fn measure(&self, id: Id) -> Measures {
        let kinds_of = |id: &Id| self.measures(*id).kinds;
        let alternatives_of = |id: &Id| self.measures(*id).alternatives;
        let (kinds, own_bytes, alternatives) = match self.node(id) {
            Node::Any(kinds) => (*kinds, 8, kinds.names().count()),
            Node::Literal(text, kinds) => (*kinds, text.len(), 1),
            Node::Array { leading, .. } => (Kinds::ARRAY, 2 + 3 * leading.len(), 1),
            Node::Object { members, .. } => {
                (Kinds::OBJECT, 4 + members.iter().map(|member| member.name.len() + 5).sum::<usize>(), 1)
            }
            Node::Union(parts) => (
                parts.iter().map(kinds_of).collect(),
                3 * parts.len(),
                parts.iter().map(alternatives_of).fold(0, usize::saturating_add),
            ),
            Node::Intersection(parts) => (
                parts.iter().map(kinds_of).fold(Kinds::ALL, |a, b| a & b),
                3 * parts.len(),
                parts.iter().map(alternatives_of).fold(1, usize::saturating_mul),
            ),
            Node::Alias { target, .. } => {
                let (kinds, alternatives) = match target {
                    Target::Known(target) => (kinds_of(target), alternatives_of(target)),
                    Target::Recursive(_, kinds) => (*kinds, OPEN_ALIAS_ALTERNATIVES),
                };
                return Measures { kinds, own_bytes: TINY_BYTES, inline_bytes: TINY_BYTES + 1, alternatives };
            }
        };
        let mut measures = Measures { kinds, own_bytes, inline_bytes: own_bytes, alternatives };
        self.for_each_child(id, &mut |child| {
            let bytes = self.measures(child).inline_bytes;
            measures.own_bytes += if self.is_tiny(child) { bytes } else { 8 };
            measures.inline_bytes = measures.inline_bytes.saturating_add(bytes);
        });
        if let Node::Object { members, .. } = self.node(id) {
            let comments = members.iter().filter_map(|member| self.comment(member.comment?));
            let bytes = comments.map(|comment| comment.description.len() + comment.facts.len() + 8).sum();
            measures.inline_bytes = measures.inline_bytes.saturating_add(bytes);
        }
        measures
    }
}

/// Numbers distinct values in the order they arrive.
struct Table<T> {
    values: Vec<Rc<T>>,
    ids: AHashMap<Rc<T>, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: AHashMap::new() }
    }
}

impl<T: Eq + Hash> Table<T> {
    fn intern(&mut self, value: T) -> usize {
        self.ids.get(&value).copied().unwrap_or_else(|| {
            let (value, id) = (Rc::new(value), self.values.len());
            self.values.push(Rc::clone(&value));
            self.ids.insert(value, id);
            id
        })
    }
}
