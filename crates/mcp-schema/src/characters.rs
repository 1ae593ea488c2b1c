//! Which characters a reader cannot see.
//!
//! Such characters can hide instructions from a person or reorder the text around them. Types, prompts,
//! messages and the picker all use this one definition.

use std::ops::RangeInclusive;

use icu_properties::props::DefaultIgnorableCodePoint;
use icu_properties::{CodePointSetData, CodePointSetDataBorrowed};

/// Zero-width, direction-changing and tag characters, among others.
const IGNORABLE: CodePointSetDataBorrowed<'static> = CodePointSetData::new::<DefaultIgnorableCodePoint>();
/// Controls, the line and paragraph separators, and the marks that lay out annotations and hieroglyphs.
const CONTROLS: [RangeInclusive<u32>; 5] =
    [0..=0x1f, 0x7f..=0x9f, 0x2028..=0x2029, 0xfff9..=0xfffb, 0x13430..=0x1343f];

/// Whether the character is in [`invisible_ranges`].
pub fn is_invisible(character: char) -> bool {
    if matches!(character, ' '..='~') {
        return false;
    }
    CONTROLS.iter().any(|range| range.contains(&u32::from(character))) || IGNORABLE.contains(character)
}

/// The code points of control, zero-width, direction-changing and tag characters, and of those that only lay
/// out other text.
pub fn invisible_ranges() -> impl Iterator<Item = RangeInclusive<u32>> {
    CONTROLS.into_iter().chain(IGNORABLE.iter_ranges())
}

/// Whether every character is ASCII, and none is a control.
pub fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Appends a character as `\u` escapes, which JSON and TypeScript read alike.
pub fn push_escaped(text: &mut String, character: char) {
    for unit in character.encode_utf16(&mut [0; 2]) {
        text.push_str("\\u");
        for shift in [12, 8, 4, 0] {
            text.extend(char::from_digit(u32::from(*unit) >> shift & 15, 16));
        }
    }
}
