//! How much of an isolate's memory bodies may fill while they are read. A body past that waits its turn,
//! with the rest of it still on the network.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use mcp_shared::limits;

use crate::owner;

/// A body up to this size never waits.
pub const UNRATIONED_BYTES: usize = 128 * 1024;
const OBJECT_BYTES: usize = 12 << 20;
/// For listing pages larger than any other reply may be, in all objects together.
const ISOLATE_BYTES: usize = 5 << 20;
/// A page that takes longer than this no longer holds up other objects.
const TURN_MS: f64 = 2000.0;
/// Waiters look again by the clock, because one object cannot wake another.
const POLL_MS: u64 = 4;

thread_local! {
    static PAGES: RefCell<Vec<Weak<Share>>> = RefCell::default();
}

/// The bytes that one object's bodies hold.
#[derive(Clone, Default)]
pub struct Ration(Rc<Cell<usize>>);

/// Given back when it is dropped.
pub struct Share {
    ration: Ration,
    bytes: usize,
    taken_at: f64,
}

impl Ration {
    pub async fn take(&self, bytes: usize) -> Rc<Share> {
        let is_page = bytes > limits::RESPONSE_BYTES + 1;
        let fits = |held: usize, most: usize| held == 0 || held + bytes <= most;
        while !fits(self.0.get(), OBJECT_BYTES) || is_page && !fits(recent_page_bytes(), ISOLATE_BYTES) {
            if owner::timer(POLL_MS).await.is_err() {
                break;
            }
        }
        self.0.update(|held| held + bytes);
        let share = Rc::new(Share { ration: self.clone(), bytes, taken_at: js_sys::Date::now() });
        if is_page {
            PAGES.with_borrow_mut(|pages| pages.push(Rc::downgrade(&share)));
        }
        share
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.ration.0.update(|held| held - self.bytes);
    }
}

fn recent_page_bytes() -> usize {
    let since = js_sys::Date::now() - TURN_MS;
    PAGES.with_borrow_mut(|pages| {
        pages.retain(|page| page.upgrade().is_some_and(|page| page.taken_at > since));
        pages.iter().filter_map(Weak::upgrade).map(|page| page.bytes).sum()
    })
}
