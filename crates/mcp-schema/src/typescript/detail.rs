//! Which types are written out and which are widened to their JSON type.
//!
//! Every tool gets the same number of bytes and spends them breadth first. So the deepest types of the
//! largest tools go first, and one huge schema costs the others nothing.

use std::collections::VecDeque;

use super::graph::{Graph, Id, Node};
use super::typed_tools::TypedTools;

#[derive(Clone, Copy)]
pub struct Detail {
    /// How many tools are declared.
    pub tools: usize,
    /// The bytes that a tool may spend on its top-level arguments.
    pub top_bytes: usize,
    /// The bytes that it may spend beneath them. A type that an earlier tool paid for is free.
    pub nested_bytes: usize,
    pub level: Level,
}

/// What a file gives up. Each level gives up more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Complete,
    /// Comments may be cut.
    Shortened,
    /// Arguments that many tools have are moved into base interfaces, which is shorter but harder to read.
    /// Types may be widened.
    Shared,
    /// Only each tool's method and purpose are left.
    Index,
}

/// How often each written type is mentioned.
pub struct Selection(Vec<Option<usize>>);

impl Selection {
    pub fn new(catalog: &TypedTools, detail: Detail) -> Self {
        let graph = &catalog.graph;
        let mut selection = Self(vec![None; graph.len()]);
        let tools = || catalog.tools.iter().take(detail.tools);
        for typed in tools() {
            selection.spend(graph, typed.arguments, typed.output, detail);
        }
        tools()
            .flat_map(|typed| typed.output.into_iter().chain([typed.arguments]))
            .for_each(|id| selection.mention(id));
        for id in 0..graph.len() {
            if selection.mentions(id).is_some() {
                graph.for_each_child(id, &mut |child| selection.mention(child));
            }
        }
        selection
    }

    /// `None` for a type that is tiny or left out.
    pub fn mentions(&self, id: Id) -> Option<usize> {
        self.0.get(id).copied().flatten()
    }

    fn spend(&mut self, graph: &Graph, arguments: Id, output: Option<Id>, mut left: Detail) {
        let mut queue = VecDeque::from([(arguments, true)]);
        queue.extend(output.map(|id| (id, false)));
        while let Some((id, is_top)) = queue.pop_front() {
            if graph.is_tiny(id) || self.mentions(id).is_some() {
                continue;
            }
            // A name is no use without the type that it stands for, so the two are bought together.
            let target =
                graph.alias_target(id).filter(|&to| !graph.is_tiny(to) && self.mentions(to).is_none());
            let bought = || [id].into_iter().chain(target);
            let purse = if is_top { &mut left.top_bytes } else { &mut left.nested_bytes };
            let Some(rest) = purse.checked_sub(bought().map(|id| graph.measures(id).own_bytes).sum()) else {
                continue;
            };
            *purse = rest;
            for id in bought() {
                if let Some(mentions) = self.0.get_mut(id) {
                    *mentions = Some(0);
                }
                let stays_top = is_top && !matches!(graph.node(id), Node::Object { .. });
                graph.for_each_child(id, &mut |child| queue.push_back((child, stays_top)));
            }
        }
    }

    fn mention(&mut self, id: Id) {
        if let Some(Some(mentions)) = self.0.get_mut(id) {
            *mentions += 1;
        }
    }
}
