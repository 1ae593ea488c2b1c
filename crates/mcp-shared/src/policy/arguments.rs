//! A call's arguments.
//!
//! They stay the JSON text that they arrived as, and are never written again from a parsed value. So what a
//! person approves is, byte for byte, what the server gets.

use crate::base::json::{self, Object};
use crate::base::{Error, Result, limits};

/// The one serialisation of a call's arguments: what is checked, shown, stored and sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments(String);

impl Arguments {
    /// Takes a JSON object.
    pub fn new(json: String) -> Result<Self> {
        let arguments = Self::stringified(json)?;
        if Object::parse(&arguments.0).is_some() { Ok(arguments) } else { Err(not_an_object()) }
    }

    /// Takes what `JSON.stringify` has just written, which need not be parsed to be known as JSON.
    pub fn stringified(json: String) -> Result<Self> {
        if json.len() > limits::READ_ARGUMENT_BYTES {
            return Err(Self::too_large(limits::READ_ARGUMENT_BYTES));
        }
        if json.starts_with('{') { Ok(Self(json)) } else { Err(not_an_object()) }
    }

    /// The refusal of arguments that take more than `limit` bytes.
    pub fn too_large(limit: usize) -> Error {
        Error::new(format!("The arguments are too large: the limit is {} of JSON.", limits::size(limit)))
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
        self.0.insert_str(1, &format!("{}:{value}{}", json::write(name), if is_empty { "" } else { "," }));
    }
}

fn not_an_object() -> Error {
    Error::new("A tool's arguments must be a JSON object.")
}
