//! Arguments and results that are too large for an action's row, in rows of their own.

use std::rc::Rc;

use crate::base::ports::{Bytes, ROW_BYTES, Store};
use crate::base::{Result, json};

#[derive(Clone, Copy)]
pub enum Payload {
    Arguments,
    Result,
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

    /// It fails unless all `size` bytes are there.
    pub fn get(&self, action: u64, payload: Payload, size: usize) -> Result<B> {
        let parts =
            keys(action, payload, size).map(|key| self.0.get_bytes(&key)?.ok_or_else(json::unreadable));
        let whole = B::join(parts.collect::<Result<_>>()?);
        if whole.size() == size { Ok(whole) } else { Err(json::unreadable()) }
    }

    pub fn delete(&self, action: u64, payload: Payload, size: usize) -> Result<()> {
        keys(action, payload, size).try_for_each(|key| self.0.delete(&key))
    }
}

fn keys(action: u64, payload: Payload, size: usize) -> impl Iterator<Item = String> {
    let name = match payload {
        Payload::Arguments => "arguments",
        Payload::Result => "result",
    };
    (0..size.div_ceil(ROW_BYTES)).map(move |part| format!("action:{action}:{name}:{part}"))
}
