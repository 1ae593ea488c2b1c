//! JSON values and bytes that stay in JavaScript's memory. Rust holds a handle, and copies only the members
//! that it asks for, so a large result never passes through wasm memory.

use std::ops::Range;

use js_sys::{Array, JsString, Object, Reflect, Uint8Array};
use mcp_shared::ports::{Bytes, Field, Json, Kind, LargeIntegers};
use wasm_bindgen::prelude::*;

use crate::js;

thread_local! {
    /// The name of each [`Field`] as a JavaScript string, made once.
    static KEYS: Vec<JsValue> = Field::NAMES.iter().map(|name| JsValue::from_str(name)).collect();
}

#[derive(Clone)]
pub struct JsJson(pub JsValue);

#[derive(Clone)]
pub struct JsBytes(pub Uint8Array);

impl Json for JsJson {
    fn string(text: &str) -> Self {
        Self(text.into())
    }

    fn object(members: &[(Field, &Self)]) -> Self {
        let object = Object::new();
        for (field, value) in members {
            with_key(*field, |key| Reflect::set(&object, key, &value.0));
        }
        Self(object.into())
    }

    fn array(items: &[Self]) -> Self {
        Self(Array::from_iter(items.iter().map(|item| &item.0)).into())
    }

    fn join_lines(lines: &[Self]) -> Self {
        match lines {
            [only] => only.clone(),
            _ => Self(Self::array(lines).0.unchecked_ref::<Array>().join("\n").into()),
        }
    }

    fn parse(&self) -> Option<Self> {
        js::parse(&self.0).ok().map(Self)
    }

    fn parse_exactly(&self, large_integers: LargeIntegers) -> Option<Self> {
        js::parse_exactly(&self.0, large_integers == LargeIntegers::Verbatim).ok().map(Self)
    }

    fn stringify(&self) -> Option<String> {
        js::json_text(&self.0)
    }

    fn get(&self, field: Field) -> Option<Self> {
        with_key(field, |key| js::member_of_json(&self.0, key))
            .filter(|value| !value.is_undefined())
            .map(Self)
    }

    fn given(&self, field: Field) -> Option<Self> {
        with_key(field, |key| js::member_of_json(&self.0, key))
            .filter(|value| !value.is_null_or_undefined())
            .map(Self)
    }

    fn items(&self) -> Option<Vec<Self>> {
        Some(self.0.dyn_ref::<Array>()?.iter().map(Self).collect())
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.dyn_ref::<Array>()?.length() as usize)
    }

    fn kind(&self) -> Kind {
        match &self.0 {
            value if value.is_string() => Kind::String,
            value if value.is_array() => Kind::Array,
            value if value.is_object() => Kind::Object,
            value if value.as_f64().is_some() => Kind::Number,
            value if value.as_bool().is_some() => Kind::Boolean,
            _ => Kind::Null,
        }
    }

    fn as_number(&self) -> Option<f64> {
        self.0.as_f64()
    }

    fn as_string(&self) -> Option<String> {
        self.0.as_string()
    }

    fn contains(&self, part: &str) -> bool {
        self.0.dyn_ref::<JsString>().is_some_and(|text| text.includes(part, 0))
    }
}

impl Bytes for JsBytes {
    fn copy_of(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn concat(parts: &[Self]) -> Self {
        let whole = Uint8Array::new_with_length(parts.iter().map(|part| part.0.length()).sum());
        let mut offset = 0;
        for Self(part) in parts {
            whole.set(part, offset);
            offset += part.length();
        }
        Self(whole)
    }

    fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0.subarray(range.start as u32, range.end as u32))
    }

    fn to_vec(&self) -> Vec<u8> {
        self.0.to_vec()
    }
}

fn with_key<T>(field: Field, work: impl FnOnce(&JsValue) -> T) -> Option<T> {
    KEYS.with(|keys| keys.get(field as usize).map(work))
}
