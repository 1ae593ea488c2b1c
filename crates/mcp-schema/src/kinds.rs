//! Sets of JSON types.
//!
//! A set is a bit for each type, so `allOf` is `&` and `anyOf` is `|`. Whatever is unknown allows every type.

use std::ops::{BitAnd, BitOr};

use crate::json::Json;

/// A set of JSON types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(2);
    /// Includes the integers.
    pub const NUMBER: Self = Self(2 | 4);
    pub const BOOLEAN: Self = Self(8);
    pub const ARRAY: Self = Self(16);
    pub const OBJECT: Self = Self(32);
    pub const NULL: Self = Self(64);
    pub const ALL: Self = Self(127);

    const NAMED: [(&str, Self); 7] = [
        ("string", Self::STRING),
        ("integer", Self::INTEGER),
        ("number", Self::NUMBER),
        ("boolean", Self::BOOLEAN),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
        ("null", Self::NULL),
    ];

    /// What `type` allows. A name that we do not know may mean anything.
    pub fn declared(schema: &Json) -> Self {
        let named = |name: &Json| {
            Self::NAMED.iter().find(|known| name.as_str() == Some(known.0)).map_or(Self::ALL, |known| known.1)
        };
        match schema.get("type") {
            Some(Json::Array(names)) if (1..=Self::NAMED.len()).contains(&names.len()) => {
                names.iter().map(named).collect()
            }
            Some(name) => named(name),
            None => Self::ALL,
        }
    }

    /// The narrowest type of a value.
    pub fn of(value: &Json) -> Self {
        match value {
            Json::Null => Self::NULL,
            Json::Bool(_) => Self::BOOLEAN,
            Json::Number(number) if number.is_f64() => Self::NUMBER,
            Json::Number(_) => Self::INTEGER,
            Json::String(_) => Self::STRING,
            Json::Array(_) => Self::ARRAY,
            Json::Object { .. } => Self::OBJECT,
        }
    }

    /// The names that `type` would list.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let implied = if self & Self::NUMBER == Self::NUMBER { Self::INTEGER } else { Self::NONE };
        Self::NAMED
            .into_iter()
            .filter(move |&(_, kind)| self & kind == kind && kind != implied)
            .map(|named| named.0)
    }

    /// Whether some value is in both sets.
    pub fn overlaps(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// This set, less the types of `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The values that `const` or `enum` lists; empty if neither does.
pub fn listed_values<'j, 'a>(schema: &'j Json<'a>) -> &'j [Json<'a>] {
    schema.get("const").map_or_else(|| schema.list("enum"), std::slice::from_ref)
}

/// Whether `type` rules out every listed value, as when an array lists the values of its items. No server
/// means to accept nothing, but we cannot tell which keyword is the mistake.
pub fn contradicts_itself(schema: &Json) -> bool {
    let (declared, values) = (Kinds::declared(schema), listed_values(schema));
    !values.is_empty() && !values.iter().any(|value| declared.overlaps(Kinds::of(value)))
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Self> for Kinds {
    fn from_iter<I: IntoIterator<Item = Self>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
