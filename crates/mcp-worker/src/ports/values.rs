//! JSON values and bytes that stay in JavaScript's memory.

use std::ops::Range;

use js_sys::{Array, Object, Uint8Array};
use mcp_shared::limits;
use mcp_shared::ports::{Bytes, Field, Json, Kind};
use wasm_bindgen::prelude::*;

use crate::js::{self, Members};

const LONG_BYTES: usize = 4096;
/// Any result fits in one piece. Only a listing page takes several, which are then joined.
const PIECE_BYTES: usize = limits::RESPONSE_BYTES;

thread_local! {
    static KEYS: Vec<JsValue> = Field::NAMES.iter().map(|name| JsValue::from_str(name)).collect();
}

#[derive(Clone)]
pub struct JsJson(pub JsValue);

#[derive(Clone)]
pub struct JsBytes(pub Uint8Array);

impl Json for JsJson {
    fn string(text: &str) -> Self {
        Self(if text.len() < LONG_BYTES || text.is_ascii() { text.into() } else { wide_string(text) })
    }

    fn object(members: &[(Field, &Self)]) -> Self {
        let object: Members = Object::new().unchecked_into();
        for (field, value) in members {
            with_key(*field, |key| object.set_member(key, &value.0));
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

    fn stringify(&self) -> Option<String> {
        js::json_text(&self.0)
    }

    fn get(&self, field: Field) -> Option<Self> {
        with_key(field, |key| js::member_by_key(&self.0, key)).filter(|value| !value.is_undefined()).map(Self)
    }

    fn items(&self) -> Option<Vec<Self>> {
        Some(self.0.dyn_ref::<Array>()?.iter().map(Self).collect())
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.dyn_ref::<Array>()?.length() as usize)
    }

    fn kind(&self) -> Kind {
        const KINDS: [Kind; 5] = [Kind::Boolean, Kind::Number, Kind::String, Kind::Array, Kind::Object];
        KINDS.get(js::kind(&self.0)).copied().unwrap_or(Kind::Null)
    }

    fn as_number(&self) -> Option<f64> {
        self.0.as_f64()
    }

    fn as_string(&self) -> Option<String> {
        self.0.as_string()
    }
}

impl Bytes for JsBytes {
    fn copy_of(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0.subarray(range.start as u32, range.end as u32))
    }

    fn to_vec(&self) -> Vec<u8> {
        self.0.to_vec()
    }
}

/// The runtime decodes UTF-16 four times as fast as UTF-8 that is not ASCII.
#[inline(never)]
fn wide_string(mut text: &str) -> JsValue {
    let mut units = vec![0; text.len().min(PIECE_BYTES)];
    let mut string = JsValue::from_str("");
    while let Some((piece, rest)) = text.split_at_checked(text.floor_char_boundary(PIECE_BYTES))
        && !piece.is_empty()
    {
        let count = encoding_rs::mem::convert_str_to_utf16(piece, &mut units);
        string = js::append_utf16(&string, units.get(..count).unwrap_or_default()).unwrap_or_default();
        text = rest;
    }
    string
}

fn with_key<T>(field: Field, work: impl FnOnce(&JsValue) -> T) -> Option<T> {
    KEYS.with(|keys| keys.get(field as usize).map(work))
}
