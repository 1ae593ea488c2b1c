//! A call's arguments.
//!
//! They stay the JSON text that they arrived as, and are never written again from a parsed value. So what a
//! person approves is, byte for byte, what the server gets.

use crate::base::json::{self, Object};
use crate::base::ports::Bytes;
use crate::base::{Error, Result, limits};

/// The one serialisation of a call's arguments: what is checked, shown, stored and sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments(String);

impl Arguments {
    /// Takes what `JSON.stringify` has just written, which need not be parsed to be known as JSON.
    pub fn stringified(json: String) -> Result<Self> {
        check_outline(json.len(), json.as_bytes())?;
        Ok(Self(json))
    }

    /// The same check, on text that stays in the platform's memory.
    pub fn check_outline(json: &impl Bytes) -> Result<()> {
        check_outline(json.size(), &json.start(1))
    }

    /// The refusal of arguments that are over the limit.
    pub fn too_large() -> Error {
        Error::new(format!(
            "The arguments are too large: the limit is {} of JSON.",
            limits::size(limits::ARGUMENT_BYTES)
        ))
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn object(&self) -> Object<'_> {
        Object::parse(&self.0).unwrap_or_default()
    }

    /// Adds a member in front, and leaves every other byte as it is.
    pub(crate) fn fill(&mut self, name: &str, value: &str) {
        let is_empty = self.0.trim_start_matches('{').trim_start().starts_with('}');
        let member = format!("{}:{value}{}", json::write(name), if is_empty { "" } else { "," });
        // A string that grows by itself doubles, and this one may have megabytes.
        self.0.reserve_exact(member.len());
        self.0.insert_str(1, &member);
    }
}

fn check_outline(size: usize, start: &[u8]) -> Result<()> {
    if size > limits::ARGUMENT_BYTES {
        return Err(Arguments::too_large());
    }
    if !start.starts_with(b"{") {
        return Err(Error::new("A tool's arguments must be a JSON object."));
    }
    Ok(())
}
