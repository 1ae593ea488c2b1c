//! A call's arguments.

use crate::json::{self, Object};
use crate::{Result, fail, limits};

/// The one serialisation of a call's arguments: what is checked, shown, stored and sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments(String);

impl Arguments {
    /// Takes a JSON object, as `JSON.stringify` writes it.
    pub fn new(json: String) -> Result<Self> {
        if json.len() > limits::READ_ARGUMENT_BYTES {
            return Err(Self::too_large(limits::READ_ARGUMENT_BYTES));
        }
        if !json.starts_with('{') || Object::parse(&json).is_none() {
            fail!("A tool's arguments must be a JSON object.");
        }
        Ok(Self(json))
    }

    pub fn too_large(limit: usize) -> crate::Error {
        crate::Error::new(format!(
            "The arguments are too large: the limit is {} of JSON.",
            limits::size(limit)
        ))
    }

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
