//! The options that a Gadget may give to a session's methods.
//!
//! Nothing checks a Gadget's code against the `.d.ts`, so a misspelt option is refused here and not ignored.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::ports::Millis;
use crate::base::{Error, Result, limits};

/// The third argument of `callTool`.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    pub(super) validate: bool,
}

/// The second argument of `$batch`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BatchOptions {
    pub(super) stop_on_error: bool,
}

/// The second argument of `getActionResult`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ResultOptions {
    wait_ms: f64,
}

impl CallOptions {
    pub fn parse(json: Option<&str>) -> Result<Self> {
        parse(json, "The only option of callTool is { validate: false }.")
    }
}

impl BatchOptions {
    pub fn parse(json: Option<&str>) -> Result<Self> {
        parse(json, "The only option of $batch is { stopOnError: false }.")
    }
}

impl ResultOptions {
    pub fn parse(json: Option<&str>) -> Result<Self> {
        parse(json, "The only option of getActionResult is { waitMs }, a number of milliseconds.")
    }

    pub(super) fn patience(&self) -> Millis {
        (self.wait_ms as Millis).min(limits::RESULT_WAIT)
    }
}

impl Default for CallOptions {
    fn default() -> Self {
        Self { validate: true }
    }
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self { stop_on_error: true }
    }
}

fn parse<T: Default + DeserializeOwned>(json: Option<&str>, usage: &str) -> Result<T> {
    json.map_or_else(|| Ok(T::default()), |json| serde_json::from_str(json).map_err(|_| Error::new(usage)))
}
