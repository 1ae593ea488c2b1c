//! What a server last said of a call's progress (2025-11-25, "Progress").

use std::cell::RefCell;

use serde::Serialize;
use serde_json::Number;
use serde_json::value::RawValue;

use crate::base::json::Object;
use crate::base::secrets::Redactor;

#[derive(Serialize)]
pub struct Progress {
    progress: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

/// A server may report thousands of times, so a report is read only when someone asks.
#[derive(Default)]
pub struct ProgressWatch {
    latest: RefCell<Option<Box<RawValue>>>,
    redactor: RefCell<Redactor>,
}

impl Progress {
    /// Progress that we count ourselves.
    pub fn counted(done: usize, total: usize) -> Self {
        Self { progress: done.into(), total: Some(total.into()), message: None }
    }
}

impl ProgressWatch {
    /// Starts on a request whose secrets `redactor` knows.
    pub(super) fn restart(&self, redactor: Redactor) {
        self.latest.take();
        self.redactor.replace(redactor);
    }

    /// Takes the `params` of a notification.
    pub(super) fn report(&self, params: Box<RawValue>) {
        self.latest.replace(Some(params));
    }

    pub fn latest(&self) -> Option<Progress> {
        let latest = self.latest.borrow();
        let params = Object::parse(latest.as_ref()?.get())?;
        let number = |key| params.raw(key)?.parse().ok();
        Some(Progress {
            progress: number("progress")?,
            total: number("total"),
            message: params.text("message").map(|message| self.redactor.borrow().quote(&message)),
        })
    }
}
