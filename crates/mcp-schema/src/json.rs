//! A JSON tree that borrows its strings, for reading schemas.
//!
//! Schemas are mostly short keys and descriptions, which `serde_json::Value` would copy and hash one by one.
//! With that type, generating a catalog's types takes 1.5 to 1.9 times the instructions, and every bind waits
//! for them. `serde_json` still does the parsing. Each accessor treats a value of the wrong type as absent.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

/// Objects with more entries than this are searched through a sorted index.
const MAX_SCANNED_ENTRIES: usize = 16;

pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// `by_key` has the positions of the entries in the order of their keys. It is empty for a small object.
    Object {
        entries: Vec<Entry<'a>>,
        by_key: Box<[usize]>,
    },
}

type Entry<'a> = (Cow<'a, str>, Json<'a>);

impl<'a> Json<'a> {
    /// `None` for text that is not JSON or nests deeper than `serde_json` allows.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// As in JavaScript, the last of a repeated key counts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object { entries, by_key } = self else { return None };
        if by_key.is_empty() {
            return entries.iter().rfind(|entry| entry.0 == key).map(|entry| &entry.1);
        }
        let end = by_key.partition_point(|&at| entries.get(at).is_some_and(|entry| *entry.0 <= *key));
        let (found, value) = entries.get(*by_key.get(end.checked_sub(1)?)?)?;
        (found == key).then_some(value)
    }

    /// An object's entries in document order, each key once.
    pub fn entries(&self) -> impl Iterator<Item = (&Cow<'a, str>, &Self)> {
        let entries: &[Entry] = if let Self::Object { entries, .. } = self { entries } else { &[] };
        let is_last = |key: &str, value: &Self| self.get(key).is_some_and(|last| std::ptr::eq(last, value));
        entries.iter().filter(move |(key, value)| is_last(key, value)).map(|(key, value)| (key, value))
    }

    /// The number of entries or items.
    pub fn len(&self) -> usize {
        match self {
            Self::Object { entries, .. } => entries.len(),
            other => other.items().len(),
        }
    }

    /// The length of a string, or of an object's keys together.
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Object { entries, .. } => entries.iter().map(|entry| entry.0.len()).sum(),
            _ => 0,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// The array under `key`; empty if that is missing or something else.
    pub fn list(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn is_true(&self, key: &str) -> bool {
        matches!(self.get(key), Some(Self::Bool(true)))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_count(&self) -> Option<usize> {
        self.as_number()?.as_u64()?.try_into().ok()
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object { .. })
    }

    /// Whether `test` holds for this value or any value inside it.
    pub fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self)
            || self.items().iter().any(|item| item.any(test))
            || self.entries().any(|(_, value)| value.any(test))
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(number.clone()),
            Self::String(text) => Value::String(text.to_string()),
            Self::Array(items) => items.iter().map(Self::to_value).collect(),
            Self::Object { .. } => self.entries().map(|(key, value)| (&**key, value.to_value())).collect(),
        }
    }
}

impl<'a> Deserialize<'a> for Json<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// A vector starts with room for four, which in a schema of lone items would take 70 times its text.
fn snug<T>(mut values: Vec<T>) -> Vec<T> {
    if values.len() == 1 {
        values.shrink_to_fit();
    }
    values
}

struct JsonVisitor;

impl<'a> Visitor<'a> for JsonVisitor {
    type Value = Json<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut sequence: A) -> Result<Json<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Json::Array(snug(items)))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        let mut entries: Vec<Entry> = Vec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            entries.push((key, value));
        }
        let mut by_key = Vec::new();
        if entries.len() > MAX_SCANNED_ENTRIES {
            by_key.extend(0..entries.len());
            by_key.sort_unstable_by_key(|&at| (entries.get(at).map(|entry| &entry.0), at));
        }
        Ok(Json::Object { entries: snug(entries), by_key: by_key.into() })
    }
}
