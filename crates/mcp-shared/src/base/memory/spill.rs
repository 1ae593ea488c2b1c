//! Numbered slots in an object's storage, for bytes that the budget has no room for.
//!
//! A slot is deleted when it is dropped. A count of the slots is stored too, so that the object's next run can
//! delete those that a crash left behind.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::base::ports::Store;
use crate::base::{Result, json};

const SLOT_COUNT: &str = "spill";

pub(super) struct Spill<B> {
    store: Rc<dyn Store<B>>,
    slot_count: Cell<usize>,
    free: RefCell<Vec<usize>>,
}

pub(super) struct Slot<B> {
    spill: Rc<Spill<B>>,
    number: usize,
}

impl<B> Spill<B> {
    pub fn open(store: Rc<dyn Store<B>>) -> Rc<Self> {
        // If any of this fails, the slots are overwritten or deleted later.
        if let Some(left_behind) = store.get(SLOT_COUNT).ok().flatten().and_then(|count| count.parse().ok()) {
            let _ = (0..left_behind)
                .try_for_each(|number| store.delete(&key(number)))
                .and_then(|()| store.delete(SLOT_COUNT));
        }
        Rc::new(Self { store, slot_count: Cell::new(0), free: RefCell::default() })
    }

    pub fn slots_in_use(&self) -> usize {
        self.slot_count.get() - self.free.borrow().len()
    }

    pub fn put(self: &Rc<Self>, bytes: &B) -> Result<Slot<B>> {
        let reused = self.free.borrow_mut().pop();
        let number = reused.unwrap_or_else(|| self.slot_count.replace(self.slot_count.get() + 1));
        let slot = Slot { spill: self.clone(), number };
        if reused.is_none() {
            self.store.put(SLOT_COUNT, &json::write(&self.slot_count.get()))?;
        }
        self.store.put_bytes(&key(number), bytes)?;
        Ok(slot)
    }
}

impl<B> Slot<B> {
    pub fn get(&self) -> Result<B> {
        self.spill.store.get_bytes(&key(self.number))?.ok_or_else(json::unreadable)
    }
}

impl<B> Drop for Slot<B> {
    fn drop(&mut self) {
        let Spill { store, slot_count, free } = &*self.spill;
        if store.delete(&key(self.number)).is_err() {
            // The slot stays in the count, so the object's next run deletes it.
            return;
        }
        let mut free = free.borrow_mut();
        free.push(self.number);
        if free.len() == slot_count.get() && store.delete(SLOT_COUNT).is_ok() {
            free.clear();
            slot_count.set(0);
        }
    }
}

fn key(number: usize) -> String {
    format!("spill:{number}")
}
