//! What an action has beside its row: large arguments and results, and a batch's plan and steps.

use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::ports::{Bytes, ROW_BYTES, Store};
use crate::base::{Result, json};

/// Bytes, in as many storage rows as they need.
#[derive(Clone, Copy)]
pub enum Payload {
    Arguments,
    Result,
    /// The result of one call of a batch, by its position.
    StepResult(usize),
}

/// A small record of a batch.
#[derive(Clone, Copy)]
pub enum Note {
    Plan,
    Step(usize),
}

pub struct Payloads<B>(Rc<dyn Store<B>>);

impl<B: Bytes> Payloads<B> {
    pub fn new(store: Rc<dyn Store<B>>) -> Self {
        Self(store)
    }

    pub fn put(&self, action: u64, payload: Payload, bytes: &B) -> Result<()> {
        let parts = keys(action, payload, bytes.size()).zip(bytes.chunks(ROW_BYTES));
        parts.into_iter().try_for_each(|(key, part)| self.0.put_bytes(&key, &part))
    }

    /// `None` unless all `size` bytes are there.
    pub fn get(&self, action: u64, payload: Payload, size: usize) -> Result<Option<B>> {
        let parts = keys(action, payload, size).map(|key| self.0.get_bytes(&key));
        Ok(parts.collect::<Result<Option<_>>>()?.map(B::join).filter(|whole| whole.size() == size))
    }

    pub fn delete(&self, action: u64, payload: Payload, size: usize) -> Result<()> {
        keys(action, payload, size).try_for_each(|key| self.0.delete(&key))
    }

    pub fn put_note(&self, action: u64, note: Note, value: &impl Serialize) -> Result<()> {
        self.0.put(&note_key(action, note), &json::write(value))
    }

    pub fn note<T: DeserializeOwned>(&self, action: u64, note: Note) -> Result<Option<T>> {
        self.0.get(&note_key(action, note))?.map(|text| json::read(&text)).transpose()
    }

    pub fn delete_note(&self, action: u64, note: Note) -> Result<()> {
        self.0.delete(&note_key(action, note))
    }
}

fn keys(action: u64, payload: Payload, size: usize) -> impl Iterator<Item = String> {
    let name = match payload {
        Payload::Arguments => "arguments".into(),
        Payload::Result => "result".into(),
        Payload::StepResult(position) => format!("step:{position}:result"),
    };
    (0..size.div_ceil(ROW_BYTES)).map(move |part| format!("action:{action}:{name}:{part}"))
}

fn note_key(action: u64, note: Note) -> String {
    match note {
        Note::Plan => format!("action:{action}:plan"),
        Note::Step(position) => format!("action:{action}:step:{position}"),
    }
}
