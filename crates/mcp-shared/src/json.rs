//! Reading JSON that a server wrote, and writing our own.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::ports::Json;
use crate::{Error, Result};

/// A JSON object whose members are read one at a time, so that a malformed one costs only itself.
/// It builds no tree, so nesting and size cost no more than the text.
#[derive(Default)]
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.get()))
    }

    /// A member's JSON text. `null` counts as absent.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.members().filter(|(name, _)| *name == key).last()?;
        (value != "null").then_some(value)
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        Self::parse(self.raw(key)?)
    }

    /// A string member that is not blank.
    pub fn text(&self, key: &str) -> Option<String> {
        text(self.raw(key)?).filter(|text| !text.trim().is_empty())
    }

    /// The strings of an array member. A lone string counts as a list of one.
    pub fn texts(&self, key: &str) -> Option<Vec<String>> {
        const MOST: usize = 200;
        let raw = self.raw(key)?;
        let listed = items(raw).unwrap_or_else(|| vec![raw]);
        Some(listed.into_iter().take(MOST).filter_map(text).collect())
    }

    /// Only exact booleans count.
    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.raw(key)?.parse().ok()
    }

    /// An integer, also when it is written as a string or with a fraction.
    pub fn integer(&self, key: &str) -> Option<i64> {
        let number: f64 = serde_json::from_str(self.raw(key)?.trim_matches('"')).ok()?;
        Some(number as i64)
    }
}

/// The JSON text of each item of an array.
pub fn items(array: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(array).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The value of a JSON string. Lone surrogates become replacement characters.
pub fn text(string: &str) -> Option<String> {
    serde_json::from_str(string).ok().map(|Lossy(text)| text)
}

/// How deeply JSON text nests.
pub fn depth(json: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => (deepest, depth) = (deepest.max(depth), depth.saturating_sub(1)),
            _ => {}
        }
    }
    deepest
}

/// Our own types have string keys and no failing `Serialize`, so writing them cannot fail.
pub fn write(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Reads what we wrote ourselves. The parser's message is left out, since it may quote a secret.
pub fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|_| unreadable())
}

/// JSON text as a value of the platform.
pub fn value<J: Json>(text: &str) -> Result<J> {
    J::string(text).parse().ok_or_else(unreadable)
}

pub fn unreadable() -> Error {
    Error::new("The gatekeeper could not read its own data.")
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((Lossy(key), value)) = map.next_entry()? {
                    members.push((key, value));
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

struct Lossy(String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl Visitor<'_> for Text {
            type Value = Lossy;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
                Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        // Asked for bytes, serde_json lets lone surrogates through.
        deserializer.deserialize_bytes(Text)
    }
}
