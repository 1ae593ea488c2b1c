//! JSON values and bytes, which workerd keeps in JavaScript's memory.

use std::ops::Range;
use std::rc::Rc;

use mcp_shared::ports::{self, Field, Kind};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Json(pub Value);

#[derive(Clone)]
pub struct Bytes(pub Rc<[u8]>);

impl ports::Json for Json {
    fn string(text: &str) -> Self {
        Self(text.into())
    }

    fn object(members: &[(Field, &Self)]) -> Self {
        Self(members.iter().map(|(field, value)| (Field::NAMES[*field as usize], value.0.clone())).collect())
    }

    fn array(items: &[Self]) -> Self {
        Self(items.iter().map(|item| item.0.clone()).collect())
    }

    fn join_lines(lines: &[Self]) -> Self {
        Self(Vec::from_iter(lines.iter().filter_map(|line| line.0.as_str())).join("\n").into())
    }

    fn parse(&self) -> Option<Self> {
        serde_json::from_str(self.0.as_str()?).ok().map(Self)
    }

    fn stringify(&self) -> Option<String> {
        serde_json::to_string(&self.0).ok()
    }

    fn get(&self, field: Field) -> Option<Self> {
        // Objects are small, so a search is quicker than a hash.
        let (_, value) =
            self.0.as_object()?.iter().find(|(name, _)| *name == Field::NAMES[field as usize])?;
        Some(Self(value.clone()))
    }

    fn items(&self) -> Option<Vec<Self>> {
        Some(self.0.as_array()?.iter().cloned().map(Self).collect())
    }

    fn length(&self) -> Option<usize> {
        self.0.as_array().map(Vec::len)
    }

    fn kind(&self) -> Kind {
        match self.0 {
            Value::Null => Kind::Null,
            Value::Bool(_) => Kind::Boolean,
            Value::Number(_) => Kind::Number,
            Value::String(_) => Kind::String,
            Value::Array(_) => Kind::Array,
            Value::Object(_) => Kind::Object,
        }
    }

    fn as_number(&self) -> Option<f64> {
        self.0.as_f64()
    }

    fn as_string(&self) -> Option<String> {
        self.0.as_str().map(String::from)
    }
}

impl Bytes {
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap()
    }
}

impl ports::Bytes for Bytes {
    fn copy_of(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    fn size(&self) -> usize {
        self.0.len()
    }

    fn concat(parts: &[Self]) -> Self {
        Self(parts.iter().flat_map(|part| part.0.iter().copied()).collect())
    }

    fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0[range].into())
    }

    fn to_vec(&self) -> Vec<u8> {
        self.0.to_vec()
    }
}
