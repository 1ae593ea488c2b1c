//! An object's storage. A crash comes only at an await, so the writes between two are kept together.

use std::collections::BTreeMap;
use std::rc::Rc;

use mcp_shared::ports::{ActionTable, NewAction, Outcome, Row, State, Summary};
use mcp_shared::ports::{Bytes as _, Millis, Store};
use mcp_shared::{Error, Result};

use super::World;
use super::secrets::assert_clean;
use super::values::Bytes;
use crate::chance;
use crate::scheduler::Owner;

#[derive(Default)]
pub struct Disk {
    pub values: BTreeMap<String, Bytes>,
    pub actions: BTreeMap<u64, Stored>,
    pub alarm: Option<Millis>,
    pub writes: usize,
    /// The number of a write that is to fail, and whether it lands all the same.
    failing_write: Option<(usize, bool)>,
    last_id: u64,
}

impl Disk {
    /// How many calls of a batch have a stored outcome.
    pub fn steps(&self, id: u64) -> usize {
        (0..).take_while(|position| self.values.contains_key(&format!("action:{id}:step:{position}"))).count()
    }

    pub fn fail_write(&mut self, after: usize, lands: bool) {
        self.failing_write = Some((self.writes + after + 1, lands));
    }
}

pub struct Stored {
    pub row: Row,
    pub confirmed: bool,
    submitted_at: Millis,
    settled_order: u64,
    result_bytes: usize,
}

#[derive(Clone)]
pub struct Storage {
    pub world: Rc<World>,
    pub owner: Owner,
}

impl Storage {
    pub fn write<T>(&self, what: &str, change: impl FnOnce(&mut Disk) -> T) -> Result<T> {
        let by_chance = || chance::percent(self.world.faults.get().write).then(|| chance::percent(50));
        self.with(|disk| {
            disk.writes += 1;
            let planned = disk.failing_write.filter(|(number, _)| *number == disk.writes);
            let Some(lands) = planned.map(|(_, lands)| lands).or_else(by_chance) else {
                trace!("write {what}");
                return Ok(change(disk));
            };
            trace!("write {what} fails, and is {}", if lands { "kept" } else { "lost" });
            self.world.ledger.write_failed(self.owner);
            if lands {
                change(disk);
            }
            Err(Error::new("Storage failed."))
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Disk) -> T) -> T {
        match self.owner {
            Owner::Binding(index) => work(&mut self.world.binding(index).object.disk.borrow_mut()),
            _ => work(&mut self.world.account.disk.borrow_mut()),
        }
    }

    fn set(&self, key: &str, value: Option<&Bytes>) -> Result<()> {
        self.write(key, |disk| {
            if self.owner == Owner::Account {
                self.world.check_account_write(key, value.map(Bytes::as_str));
            }
            match value {
                Some(value) => disk.values.insert(key.into(), value.clone()),
                None => disk.values.remove(key),
            };
        })
    }

    fn update(&self, what: &str, id: u64, change: impl FnOnce(&mut Stored)) -> Result<()> {
        self.write(what, |disk| disk.actions.get_mut(&id).map(change)).map(drop)
    }
}

impl Store<Bytes> for Storage {
    fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.get_bytes(key)?.map(|bytes| bytes.as_str().into()))
    }

    fn put(&self, key: &str, json: &str) -> Result<()> {
        self.put_bytes(key, &Bytes::copy_of(json.as_bytes()))
    }

    fn get_bytes(&self, key: &str) -> Result<Option<Bytes>> {
        Ok(self.with(|disk| disk.values.get(key).cloned()))
    }

    fn put_bytes(&self, key: &str, bytes: &Bytes) -> Result<()> {
        self.set(key, Some(bytes))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.set(key, None)
    }
}

impl ActionTable for Storage {
    fn summaries(&self) -> Result<Vec<Summary>> {
        let summary = |(id, stored): (&u64, &Stored)| Summary {
            id: *id,
            phase: stored.row.state.phase(),
            submitted_at: stored.submitted_at,
            confirmed: stored.confirmed,
            settled_order: stored.settled_order,
            argument_bytes: stored.row.arguments.bytes_apart(),
            result_bytes: stored.result_bytes,
            is_batch: stored.row.batch_calls.is_some(),
        };
        Ok(self.with(|disk| disk.actions.iter().map(summary).collect()))
    }

    fn get(&self, id: u64) -> Result<Option<Row>> {
        Ok(self.with(|disk| disk.actions.get(&id).map(|stored| stored.row.clone())))
    }

    fn outlines(&self) -> Result<Vec<(u64, Row)>> {
        Ok(self
            .with(|disk| disk.actions.iter().rev().map(|(id, stored)| (*id, stored.row.clone())).collect()))
    }

    fn set_rate_limited(&self, id: u64, count: usize) -> Result<()> {
        self.update("a count of rate limits", id, |stored| stored.row.rate_limited = count)
    }

    fn insert(&self, action: &NewAction, now: Millis) -> Result<u64> {
        let row = Row {
            tool: action.tool.into(),
            arguments: action.arguments.clone(),
            auto_approvable: action.auto_approvable,
            batch_calls: action.batch_calls,
            rate_limited: 0,
            state: State::Pending,
        };
        self.write("a new action", |disk| {
            disk.last_id += 1;
            let stored =
                Stored { row, confirmed: false, submitted_at: now, settled_order: 0, result_bytes: 0 };
            disk.actions.insert(disk.last_id, stored);
            disk.last_id
        })
    }

    fn confirm(&self, id: u64) -> Result<()> {
        self.update("a confirmation", id, |stored| stored.confirmed = true)
    }

    fn claim(&self, id: u64, _: Millis) -> Result<()> {
        self.update("a claim", id, |stored| stored.row.state = State::Applying)
    }

    fn settle(&self, id: u64, outcome: &Outcome, order: u64, result_bytes: usize) -> Result<()> {
        if let Outcome::Failed { error, .. } = outcome {
            assert_clean("a stored error", error);
        }
        let steps = self.with(|disk| disk.steps(id));
        self.update("an outcome", id, |stored| {
            stored.result_bytes = result_bytes;
            self.world.ledger.check_outcome(self.owner, id, outcome, steps);
            (stored.row.state, stored.settled_order) = (State::Settled(outcome.clone()), order);
        })
    }

    fn forget_result(&self, id: u64) -> Result<()> {
        self.update("the end of a result", id, |stored| stored.result_bytes = 0)
    }

    fn delete(&self, id: u64) -> Result<()> {
        self.write("the removal of an action", |disk| {
            if let Some(stored) = disk.actions.remove(&id) {
                self.world.ledger.check_removal(self.owner, id, &stored.row, disk.actions.len());
            }
        })
    }
}
