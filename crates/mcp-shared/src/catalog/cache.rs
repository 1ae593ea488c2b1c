//! One bounded cache for all the catalogs of an isolate. Outside it, an idle binding keeps only its catalog's
//! header, its description, and the few tools in `Catalog::prepared`.
//!
//! The values are handles to the platform's memory, and each can be read or made again. When the cache is full,
//! the oldest go.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use crate::base::limits;

/// What a value costs besides its bytes. It bounds the number of values too.
const OVERHEAD_BYTES: usize = 1024;

thread_local! {
    static SHARED: RefCell<Shared> = RefCell::default();
}

/// One catalog's view of the cache. No other catalog sees its values, not even a later one of its binding.
pub(super) struct Cache {
    owner: u64,
}

type Key = (u64, String);

#[derive(Default)]
struct Shared {
    owners: u64,
    values: BTreeMap<Key, Box<dyn Any>>,
    /// Each key with its cost, oldest first.
    arrivals: VecDeque<(Key, usize)>,
    bytes: usize,
}

impl Cache {
    pub fn new() -> Self {
        SHARED.with_borrow_mut(|shared| {
            shared.owners += 1;
            Self { owner: shared.owners }
        })
    }

    pub fn get<T: Clone + 'static>(&self, key: &str) -> Option<T> {
        SHARED.with_borrow(|shared| shared.values.get(&(self.owner, key.into()))?.downcast_ref().cloned())
    }

    pub fn put<T: 'static>(&self, key: &str, value: T, bytes: usize) {
        let (key, cost) = ((self.owner, key.to_owned()), bytes + OVERHEAD_BYTES);
        SHARED.with_borrow_mut(|shared| {
            shared.values.insert(key.clone(), Box::new(value));
            shared.arrivals.push_back((key, cost));
            shared.bytes += cost;
            while shared.bytes > limits::CATALOG_CACHE_BYTES
                && let Some((oldest, cost)) = shared.arrivals.pop_front()
            {
                shared.values.remove(&oldest);
                shared.bytes -= cost;
            }
        });
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        SHARED.with_borrow_mut(|Shared { values, arrivals, bytes, .. }| {
            arrivals.retain(|(key, cost)| {
                let is_mine = key.0 == self.owner;
                if is_mine {
                    values.remove(key);
                    *bytes -= cost;
                }
                !is_mine
            });
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn owners_share_the_room_and_not_their_values() {
        let [first, second] = [Cache::new(), Cache::new()];
        first.put("key", 1, limits::CATALOG_CACHE_BYTES / 2);
        assert_eq!((first.get("key"), second.get::<i32>("key")), (Some(1), None));
        second.put("key", 2, limits::CATALOG_CACHE_BYTES / 2);
        assert_eq!((first.get::<i32>("key"), second.get("key")), (None, Some(2)));
    }
}
