//! A grant's argument limits, shown in the type of a tool's arguments.
//!
//! The type is rewritten after lowering: each object at its top gets the limited members as unions of literals.

use std::borrow::Cow;

use super::Limit;
use super::graph::{Graph, Id, Member, Node};
use super::lower::literal;
use crate::json::Json;

/// How many of the root's unions, intersections and definitions are rewritten.
const MAX_PARTS: usize = 64;

/// `arguments` with each limited member narrowed to its values, and without an index signature.
pub fn apply<'a>(graph: &mut Graph<'a>, arguments: Id, limits: &[Limit<'a>]) -> Id {
    if limits.is_empty() {
        return arguments;
    }
    let limited: Vec<Member> = limits.iter().map(|limit| member(graph, limit)).collect();
    rewrite(graph, arguments, &limited, &mut { MAX_PARTS })
}

fn member<'a>(graph: &mut Graph<'a>, limit: &Limit<'a>) -> Member<'a> {
    let sources: Vec<String> = limit.values.iter().map(ToString::to_string).collect();
    let values = sources.iter().filter_map(|source| Json::parse(source));
    let literals: Vec<Id> = values.map(|value| graph.add(literal(&value))).collect();
    Member {
        name: Cow::Borrowed(limit.argument),
        required: literals.len() != 1,
        comment: None,
        ty: graph.union(&literals),
    }
}

fn rewrite<'a>(graph: &mut Graph<'a>, id: Id, limited: &[Member<'a>], parts_left: &mut usize) -> Id {
    let Some(left) = parts_left.checked_sub(1) else { return id };
    *parts_left = left;
    if let Some(target) = graph.alias_target(id) {
        return rewrite(graph, target, limited, parts_left);
    }
    let mut members = match graph.node(id) {
        Node::Object { members, .. } => members.clone(),
        node @ (Node::Union(parts) | Node::Intersection(parts)) => {
            let is_union = matches!(node, Node::Union(_));
            let parts: Vec<Id> =
                parts.clone().into_iter().map(|part| rewrite(graph, part, limited, parts_left)).collect();
            return if is_union { graph.union(&parts) } else { graph.add(Node::Intersection(parts)) };
        }
        _ => Vec::new(),
    };
    for limit in limited {
        match members.iter_mut().find(|member| member.name == limit.name) {
            Some(member) => {
                member.ty = limit.ty;
                member.required = limit.required;
            }
            None => members.push(limit.clone()),
        }
    }
    graph.add(Node::Object { members, rest: None })
}
