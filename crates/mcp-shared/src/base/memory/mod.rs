//! Keeping an isolate within its memory, whatever its users do.
//!
//! Cloudflare ends an isolate at 128 MB, with every user in it. So all objects draw on one [`Budget`], each
//! through its own [`Memory`]. Three things are charged to it, and each meets a full budget in its own way:
//!
//! - A call and its arguments are in memory already. If it does not fit, the stalled reads of an account that
//!   holds far more give way. Failing that it is refused, and the account that holds the most is refused first.
//! - Bytes that a server sends are kept in a [`Spool`]. Those that do not fit go to the object's own storage,
//!   at a pace that leaves time for other calls.
//! - Parsing takes several times the size of the text. Large texts that do not fit take turns.
//!
//! No object ever waits for another's server, so a slow or stalled reply delays nobody else.

mod budget;
mod pace;
mod spill;
mod spool;
mod turns;

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::Poll;

pub use budget::{Budget, Charge, Use};
pub use spool::Spool;

use super::ports::{Millis, Runtime, Store};
use super::{Error, Result, limits};
use spill::Spill;
use turns::Turn;

/// A call's own charge covers buffers of this size, so work on less than this never waits or spills.
pub const SMALL_BYTES: usize = 32 * 1024;
/// What a call holds beside its arguments: its state, and a small buffer.
const CALL_BYTES: usize = SMALL_BYTES + 8 * 1024;
/// Text is held as bytes, then as a string of up to two bytes a character, and then as values.
const PARSING_FACTOR: usize = 4;
/// One object cannot wake another, so whoever waits looks again by the clock.
const POLL: Millis = 4;
/// How often a heavy read looks whether it must give way. One that is answered sooner never does.
const GIVE_WAY_POLL: Millis = 500;
/// The largest text then starts after a pause of 50 ms.
const BYTES_PER_PAUSE_MS: usize = 160_000;

/// One object's access to the isolate's budget.
pub struct Memory<R: Runtime> {
    runtime: R,
    budget: Rc<Budget>,
    /// Fairness is between accounts, so all the objects of one account go by its id.
    account: Rc<str>,
    /// An entrypoint has no storage.
    spill: Option<Rc<Spill<R::Bytes>>>,
}

/// Leave to parse one text. It is given back when it is dropped.
pub enum Room {
    Small,
    Charged(Charge),
    Turn(Rc<Turn>),
}

impl<R: Runtime> Memory<R> {
    pub fn of_entrypoint(runtime: R) -> Rc<Self> {
        Rc::new(Self { budget: runtime.budget(), runtime, account: "".into(), spill: None })
    }

    pub fn of_object(runtime: R, account: &str, store: Rc<dyn Store<R::Bytes>>) -> Rc<Self> {
        Rc::new(Self {
            budget: runtime.budget(),
            runtime,
            account: account.into(),
            spill: Some(Spill::open(store)),
        })
    }

    /// Charges a call whose arguments have this size.
    pub fn admit_call(&self, argument_bytes: usize) -> Result<Charge> {
        self.budget.charge_call(&self.account, CALL_BYTES + argument_bytes).ok_or_else(|| {
            Error::new(
                "The gatekeeper has no memory to spare for this account just now, so the call was not sent. \
                 Try again when fewer calls are in flight.",
            )
        })
    }

    /// The same for a call whose arguments are still in storage, and which can therefore wait.
    pub async fn wait_to_admit_call(&self, argument_bytes: usize) -> Result<Charge> {
        let deadline = self.runtime.now() + limits::STEP;
        loop {
            let admitted = self.admit_call(argument_bytes);
            if admitted.is_ok() || self.runtime.now() >= deadline {
                return admitted;
            }
            self.runtime.sleep(10 * POLL).await;
        }
    }

    /// Waits for a read's server, unless another account needs the room that `charge` holds. Never use it for a write.
    pub async fn unless_crowded_out<T>(
        &self,
        charge: &Charge,
        mut read: Pin<&mut impl Future<Output = T>>,
    ) -> Result<T> {
        let mut crowded_out = pin!(async {
            let Some(waiting) = charge.list_as_waiting_read() else { return std::future::pending().await };
            while !waiting.must_give_way.get() {
                self.runtime.sleep(GIVE_WAY_POLL).await;
            }
            Error::new(
                "The read was given up before the server had answered: this account's calls held much of the \
                 gatekeeper's memory, and others needed it. Try again with fewer calls at once.",
            )
        });
        poll_fn(|cx| match read.as_mut().poll(cx) {
            Poll::Ready(outcome) => Poll::Ready(Ok(outcome)),
            Poll::Pending => crowded_out.as_mut().poll(cx).map(Err),
        })
        .await
    }

    /// Charges for bytes that the caller can do without, if the budget has room to spare.
    pub fn spare(&self, purpose: Use, bytes: usize) -> Option<Charge> {
        self.budget.charge_spare(purpose, bytes)
    }

    /// Whether this object has had to put bytes in storage.
    pub fn is_spilling(&self) -> bool {
        self.spill.as_ref().is_some_and(|spill| spill.slots_in_use() > 0)
    }

    /// Leaves time for other calls, between two pieces of a long body. One piece may take `cost`.
    pub async fn keep_pace(&self, cost: Millis) {
        let pause = self.budget.pace.pause(&self.account);
        self.runtime.sleep(pause.pieces * cost).await;
    }

    /// Room to parse a text of this size, if there is some now.
    pub fn spare_room(&self, text_bytes: usize) -> Option<Room> {
        if text_bytes <= SMALL_BYTES {
            Some(Room::Small)
        } else {
            self.spare(Use::Parsing, PARSING_FACTOR * text_bytes).map(Room::Charged)
        }
    }

    /// Waits for room to parse a text of this size. Others may wait for it, so never hold it while waiting
    /// for a server.
    pub async fn room_to_parse(&self, text_bytes: usize) -> Room {
        if let Some(room) = self.spare_room(text_bytes) {
            return room;
        }
        let turn = self.budget.turns.join(&self.account, text_bytes);
        let try_take = || self.budget.turns.try_take(&turn, self.runtime.now());
        if !try_take() {
            while !try_take() {
                self.runtime.sleep(POLL).await;
            }
            // A small call takes several steps. With no pause between turns, each step would wait for a whole text.
            self.runtime.sleep((text_bytes / BYTES_PER_PAUSE_MS) as Millis).await;
        }
        Room::Turn(turn)
    }
}
