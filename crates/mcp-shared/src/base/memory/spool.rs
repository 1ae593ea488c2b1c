//! Bytes that are gathered now and used later, in memory while the budget allows and otherwise in storage.

use std::rc::Rc;

use super::spill::Slot;
use super::{Charge, Memory, SMALL_BYTES, Use};
use crate::base::ports::{Bytes, ROW_BYTES, Runtime};
use crate::base::{Error, Result};

/// What the platform spends on a byte string beside its bytes. It matters when they come a few at a time.
const OVERHEAD_BYTES: usize = 256;

pub struct Spool<R: Runtime> {
    memory: Rc<Memory<R>>,
    pieces: Vec<Piece<R::Bytes>>,
    /// The latest bytes, which are too few to be worth a charge or a write.
    tail: Vec<R::Bytes>,
    tail_cost: usize,
    size: usize,
}

enum Piece<B> {
    InMemory { bytes: B, _charge: Charge },
    Stored(Slot<B>),
}

impl<R: Runtime> Spool<R> {
    pub fn new(memory: &Rc<Memory<R>>) -> Self {
        Self { memory: memory.clone(), pieces: Vec::new(), tail: Vec::new(), tail_cost: 0, size: 0 }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn push(&mut self, bytes: R::Bytes) -> Result<()> {
        self.size += bytes.size();
        self.tail_cost += bytes.size() + OVERHEAD_BYTES;
        self.tail.push(bytes);
        if self.tail_cost < SMALL_BYTES {
            return Ok(());
        }
        self.tail_cost = 0;
        let bytes = R::Bytes::join(std::mem::take(&mut self.tail));
        if let Some(charge) = self.memory.spare(Use::Keeping, bytes.size() + OVERHEAD_BYTES) {
            self.pieces.push(Piece::InMemory { bytes, _charge: charge });
            return Ok(());
        }
        let spill = self.memory.spill.as_ref();
        let spill =
            spill.ok_or_else(|| Error::new("The gatekeeper has no memory to spare just now. Try again."))?;
        for row in bytes.chunks(ROW_BYTES) {
            self.pieces.push(Piece::Stored(spill.put(&row)?));
        }
        Ok(())
    }

    /// All the bytes, in order. Nothing is charged for them, so use them at once or under a [`super::Room`].
    pub fn load(&self) -> Result<Vec<R::Bytes>> {
        let load = |piece: &Piece<R::Bytes>| match piece {
            Piece::InMemory { bytes, .. } => Ok(bytes.clone()),
            Piece::Stored(slot) => slot.get(),
        };
        self.pieces.iter().map(load).chain(self.tail.iter().cloned().map(Ok)).collect()
    }
}
