//! Definitions that contain themselves.
//!
//! Such a type cannot be identified by its parts, since it is one of them. A digest of its schema stands in.

use std::hash::{DefaultHasher, Hash, Hasher};

use ahash::{AHashMap, AHashSet};

use super::graph::{Graph, Id, Node};
use crate::document::Document;
use crate::json::Json;

/// Looking at a value is this many times cheaper than giving it a type.
const VALUES_PER_WORK: usize = 32;
const BYTES_PER_VALUE: usize = 256;

/// A digest of `definition` and all that it refers to, whatever those definitions are called. It lets tools
/// share a recursive type. `None` if the document's allowance does not cover it.
pub fn digest(document: &Document, definition: &Json) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut numbers = AHashMap::from([(std::ptr::from_ref(definition).addr(), 0)]);
    let mut waiting = vec![definition];
    let mut unpaid = 0;
    while let Some(next) = waiting.pop() {
        let mut reference = None;
        let too_costly = next.any(&mut |value| {
            (std::mem::discriminant(value), value.len(), value.as_number()).hash(&mut hasher);
            value.entries().for_each(|(key, _)| key.hash(&mut hasher));
            match value {
                Json::Bool(flag) => flag.hash(&mut hasher),
                Json::String(text) if reference != Some(text.as_ptr()) => text.hash(&mut hasher),
                _ => {}
            }
            if let Some(target) = document.target(value) {
                reference = value.text("$ref").map(str::as_ptr);
                let count = numbers.len();
                let number = numbers.entry(std::ptr::from_ref(target).addr()).or_insert_with(|| {
                    waiting.push(target);
                    count
                });
                number.hash(&mut hasher);
            }
            unpaid += 1 + value.text_bytes() / BYTES_PER_VALUE;
            let work = unpaid / VALUES_PER_WORK;
            unpaid %= VALUES_PER_WORK;
            !document.afford(work)
        });
        if too_costly {
            return None;
        }
    }
    Some(hasher.finish())
}

/// Whether `target` mentions `alias` outside any object or array, which TypeScript refuses.
pub fn is_circular(graph: &Graph, alias: Id, target: Id) -> bool {
    let mut seen = AHashSet::new();
    let mut waiting = vec![target];
    while let Some(id) = waiting.pop() {
        if id == alias {
            return true;
        }
        if !matches!(graph.node(id), Node::Object { .. } | Node::Array { .. }) && seen.insert(id) {
            graph.for_each_child(id, &mut |child| waiting.push(child));
        }
    }
    false
}
