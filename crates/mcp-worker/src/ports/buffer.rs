//! Where a body's bytes wait, in JavaScript's memory and within the object's ration of it.

use std::rc::Rc;

use js_sys::Uint8Array;

use super::ration::{Ration, Share, UNRATIONED_BYTES};

/// The sizes that a buffer grows through on its way to the limit. They are few, because a body that waits
/// for the next one still holds the last.
const SIZES: [usize; 3] = [8192, UNRATIONED_BYTES, 5 << 19];

pub struct Buffer {
    /// What has been read and not yet handed on is at its start.
    bytes: Option<Uint8Array>,
    filled: usize,
    ration: Ration,
    share: Option<Rc<Share>>,
}

impl Buffer {
    pub fn new(ration: Ration) -> Self {
        Self { bytes: None, filled: 0, ration, share: None }
    }

    pub fn filled(&self) -> usize {
        self.filled
    }

    pub fn has_share(&self) -> bool {
        self.share.is_some()
    }

    /// The free end of the buffer, which grows when it is full.
    pub async fn room(&mut self, limit: usize) -> Uint8Array {
        let filled = self.filled as u32;
        let bytes = match self.bytes.take() {
            Some(bytes) if filled < bytes.length() => bytes,
            full => {
                let next = SIZES.into_iter().find(|size| *size > self.filled);
                let size = next.unwrap_or(usize::MAX).min(limit + 1);
                self.make_way(size).await;
                let larger = Uint8Array::new_with_length(size as u32);
                if let Some(full) = full {
                    larger.set(&full, 0);
                }
                larger
            }
        };
        bytes.subarray(filled, bytes.length())
    }

    /// Takes what a read gave back, into which it has moved the memory of [`Self::room`].
    pub fn add(&mut self, latest: &Uint8Array) {
        self.filled += latest.length() as usize;
        self.bytes = Some(Uint8Array::new(&latest.buffer()));
    }

    /// The view is good until the next read.
    pub fn take(&mut self) -> Uint8Array {
        let filled = std::mem::take(&mut self.filled) as u32;
        self.bytes.as_ref().map_or_else(|| Uint8Array::new_with_length(0), |bytes| bytes.subarray(0, filled))
    }

    /// The old share goes first, or bodies that each hold one could wait for one another.
    pub async fn make_way(&mut self, bytes: usize) {
        if bytes > UNRATIONED_BYTES {
            self.share = None;
            self.share = Some(self.ration.take(bytes).await);
        }
    }

    pub fn release(&mut self) {
        self.bytes = None;
        self.filled = 0;
        self.share = None;
    }
}
