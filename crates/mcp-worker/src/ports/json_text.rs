//! JSON text on its way out of wasm. The runtime decodes ASCII and UTF-16 several times as fast as other UTF-8.

use encoding_rs::Encoding;
use js_sys::JsString;

use crate::js;

/// Wasm memory never shrinks, so a listing page is converted in pieces.
const PIECE_BYTES: usize = 1 << 20;

/// A string that `JSON.parse` reads as it would read `text`.
pub fn to_js(text: &str) -> JsString {
    let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
    let piece = match piece.len() - piece.chars().count() {
        0 => piece.into(),
        extra_bytes if extra_bytes <= piece.len() / 16 => escaped(piece).into(),
        _ => wide(piece),
    };
    if rest.is_empty() { piece } else { piece.concat(&to_js(rest)) }
}

fn escaped(mut text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + text.len() / 2);
    loop {
        let (plain, rest) = text.split_at(Encoding::ascii_valid_up_to(text.as_bytes()));
        escaped.push_str(plain);
        let mut rest = rest.chars();
        let Some(character) = rest.next() else { return escaped };
        mcp_shared::text::push_escaped(&mut escaped, character);
        text = rest.as_str();
    }
}

fn wide(text: &str) -> JsString {
    let mut units = vec![0; text.len()];
    let count = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
    js::decode_utf16(units.get(..count).unwrap_or_default())
}
