//! Reading JSON that a server wrote, and writing our own.
//!
//! A server's JSON is read through [`Object`], which leaves each member as text until it is asked for. Our own
//! types go through serde, with [`write`] and [`read`].

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::base::ports::{Json, Runtime};
use crate::base::{Error, Result};

/// A JSON object whose members are read one at a time, so that a malformed one costs only itself.
/// It builds no tree, so nesting and size cost no more than the text.
#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Object<'a> {
    /// `None` unless the text is a JSON object.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str::<Item>(text).ok()?.0
    }

    /// Each key with its JSON text, in order. A repeated key comes each time.
    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (&**key, value.get()))
    }

    /// A member's JSON text. `null` counts as absent.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(value.get()).filter(|value| *value != "null")
    }

    /// A member that is an object.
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

/// Visits the objects among the items of an array, one at a time.
pub fn each_object<'a>(array: &'a str, visit: &mut dyn FnMut(&Object<'a>)) {
    struct Items<'v, 'a>(&'v mut dyn FnMut(&Object<'a>));
    impl<'a> Visitor<'a> for Items<'_, 'a> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
            while let Some(Item(item)) = items.next_element()? {
                item.iter().for_each(&mut *self.0);
            }
            Ok(())
        }
    }
    let _ = serde_json::Deserializer::from_str(array).deserialize_seq(Items(visit));
}

/// The value of a JSON string. Lone surrogates become replacement characters.
pub fn text(string: &str) -> Option<String> {
    serde_json::from_str(string).ok().map(|Lossy(text)| text.into_owned())
}

/// How deeply JSON text nests.
pub fn depth(json: &str) -> usize {
    depth_of_bytes(json.bytes())
}

/// The same for text that is not in one piece.
pub fn depth_of_bytes(mut bytes: impl Iterator<Item = u8>) -> usize {
    let mut depth = 0usize;
    let mut deepest = 0;
    let mut in_string = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => {
                deepest = deepest.max(depth);
                depth = depth.saturating_sub(1);
            }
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

/// JSON text in UTF-8 as a value of the platform.
pub async fn value<R: Runtime>(text: R::Bytes) -> Result<R::Json> {
    R::decode(text).await.parse().ok_or_else(unreadable)
}

/// One of our own types as a value of the platform.
pub fn value_of<J: Json>(ours: &impl Serialize) -> Result<J> {
    J::read(&write(ours)).ok_or_else(unreadable)
}

/// The error for data that we wrote ourselves and cannot read back.
pub fn unreadable() -> Error {
    Error::new("The gatekeeper could not read its own data.")
}

/// Any value. It is kept only if it is an object.
struct Item<'a>(Option<Object<'a>>);

impl<'de> Deserialize<'de> for Item<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Item(None))
    }
}

macro_rules! skip {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Item<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut members = Vec::new();
        while let Some((Lossy(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(Self(Some(Object(members))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    skip!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));
}

struct Lossy<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Lossy<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl<'de> Visitor<'de> for Text {
            type Value = Lossy<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Lossy<'de>, E> {
                Ok(Lossy(lossy(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy<'de>, E> {
                Ok(Lossy(lossy(bytes).into_owned().into()))
            }
        }
        // Asked for bytes, serde_json lets lone surrogates through.
        deserializer.deserialize_bytes(Text)
    }
}

/// UTF-8 as text. The strict check is several times as fast, and nearly always passes.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// A body as the Fetch standard decodes it: without a byte order mark.
pub fn text_of_body(body: &[u8]) -> String {
    lossy(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).into_owned()
}
