//! Arguments that many tools have in common, such as paging, gathered into interfaces for them to extend.
//!
//! Members that occur in exactly the same tools form one base. The budget asks for bases only when the plain file
//! is too long.

use ahash::AHashMap;

use super::graph::{Graph, Id, Member, Node};
use crate::kinds::Kinds;

const MIN_HEIRS: usize = 4;
/// A lone member takes little more room than the name of a base.
const MIN_MEMBERS: usize = 2;

pub struct Base<'g> {
    pub members: Vec<&'g Member<'g>>,
    /// The index signature, if every heir has it.
    pub rest: Option<Id>,
    pub heirs: Vec<Id>,
}

/// Groups the members that occur in exactly the same `objects`.
pub fn common_members<'g>(graph: &'g Graph<'g>, objects: impl Iterator<Item = Id>) -> Vec<Base<'g>> {
    let rest_of = |id: Id| if let Node::Object { rest, .. } = graph.node(id) { *rest } else { None };
    let mut order = Vec::new();
    let mut holders = AHashMap::<&Member, Vec<Id>>::new();
    for id in objects {
        // A typed index signature must list the types of all members, so those stay together.
        if let Node::Object { members, rest } = graph.node(id)
            && rest.is_none_or(|rest| *graph.node(rest) == Node::Any(Kinds::ALL))
        {
            for member in members {
                let holders = holders.entry(member).or_default();
                if holders.is_empty() {
                    order.push(member);
                }
                if !holders.contains(&id) {
                    holders.push(id);
                }
            }
        }
    }
    let mut bases: Vec<Base> = Vec::new();
    let mut positions = AHashMap::new();
    for member in order {
        let Some(heirs) = holders.get(member).filter(|heirs| heirs.len() >= MIN_HEIRS) else { continue };
        let position = *positions.entry(heirs).or_insert_with(|| {
            let rest = heirs.iter().try_fold(0, |_, &heir| rest_of(heir));
            bases.push(Base { members: Vec::new(), rest, heirs: heirs.clone() });
            bases.len() - 1
        });
        if let Some(base) = bases.get_mut(position) {
            base.members.push(member);
        }
    }
    bases.retain(|base| base.members.len() >= MIN_MEMBERS);
    bases
}
