//! Keeping credentials out of messages.
//!
//! A [`Secret`] cannot be printed by accident. Servers echo what they are sent, though, so their words pass
//! through a [`Redactor`], which knows each secret of the exchange in all the ways that it may be encoded.

use std::collections::BTreeSet;
use std::fmt;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use url::form_urlencoded::byte_serialize;

use crate::base::ports::{Bytes, Runtime};
use crate::base::{json, text};

const REDACTED: &str = "[redacted]";

/// A credential. It does not print, and it compares in constant time.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    /// 32 random bytes in lower-case hex.
    pub fn random(runtime: &impl Runtime) -> Self {
        Self(hex::encode(runtime.random()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// The secrets that a server could echo in one exchange.
#[derive(Clone, Default)]
pub struct Redactor(Vec<String>);

impl Redactor {
    /// Shorter values would match ordinary words.
    const SHORTEST: usize = 4;
    /// Servers cut, wrap and escape what they echo, so any piece of a secret this long is hidden.
    const PIECE: usize = 12;
    const QUOTED_CHARS: usize = 200;
    /// No message keeps more of a server's words.
    const READ_BYTES: usize = 64 * 1024;

    pub fn add(&mut self, secret: &str) {
        if secret.len() >= Self::SHORTEST && !self.0.iter().any(|known| known == secret) {
            self.0.push(secret.into());
        }
    }

    /// Adds the credential in a header's value, without its scheme.
    pub fn add_header(&mut self, value: &str) {
        let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
        self.add(credential);
        if scheme.eq_ignore_ascii_case("Basic")
            && let Ok(pair) = BASE64_STANDARD.decode(credential)
        {
            // A key may stand as the user name, with no password.
            let pair = String::from_utf8_lossy(&pair);
            let (user, password) = pair.split_once(':').unwrap_or((&pair, ""));
            self.add(if password.len() < Self::SHORTEST { user } else { password });
        }
    }

    pub fn redact(&self, said: &str) -> String {
        let said = text::prefix(said, Self::READ_BYTES);
        let (long, short): (Vec<_>, Vec<_>) =
            self.spellings().partition(|spelling| spelling.len() >= Self::PIECE);
        let long: Vec<_> = long.iter().map(|spelling| spelling.to_ascii_lowercase()).collect();
        let mut pieces: Vec<_> =
            long.iter().flat_map(|spelling| spelling.as_bytes().windows(Self::PIECE)).collect();
        pieces.sort_unstable();

        let folded = said.to_ascii_lowercase();
        let (mut shown, mut hidden_until) = (String::new(), 0);
        for (at, character) in said.char_indices() {
            let is_piece = folded
                .as_bytes()
                .get(at..at + Self::PIECE)
                .is_some_and(|spelling| pieces.binary_search(&spelling).is_ok());
            let whole = short
                .iter()
                .filter(|spelling| said.get(at..at + spelling.len()) == Some(spelling))
                .map(String::len);
            if let Some(length) = whole.chain(is_piece.then_some(Self::PIECE)).max() {
                shown.extend((at >= hidden_until).then_some(REDACTED));
                hidden_until = hidden_until.max(at + length);
            }
            shown.extend((at >= hidden_until).then_some(character));
        }
        shown
    }

    /// A server's words, fit for a message. Secrets go first, since a cut could leave part of one.
    pub fn quote(&self, said: &str) -> String {
        text::line(&self.redact(said), Self::QUOTED_CHARS)
    }

    /// JSON text without the secrets that it holds whole. Short ones stay, since they could be tool names.
    pub fn scrub<B: Bytes>(&self, document: B) -> B {
        const SHORTEST: usize = 16;
        // Wasm memory never shrinks, so a document is searched in overlapping slices.
        const SLICE: usize = 128 * 1024;
        let sought: Vec<_> = self
            .spellings()
            .filter(|spelling| spelling.len() >= SHORTEST)
            .map(|spelling| in_json(&spelling))
            .collect();
        let Some(overlap) = sought.iter().map(String::len).max() else { return document };
        let is_found = (0..document.size()).step_by(SLICE).any(|start| {
            let slice = document.slice(start..document.size().min(start + SLICE + overlap)).to_vec();
            let slice = String::from_utf8_lossy(&slice);
            sought.iter().any(|spelling| slice.contains(spelling))
        });
        if !is_found {
            return document;
        }
        let whole = document.to_text();
        B::copy_of(sought.iter().fold(whole, |whole, spelling| whole.replace(spelling, REDACTED)).as_bytes())
    }

    fn spellings(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|secret| spellings(secret))
    }
}

fn spellings(secret: &str) -> BTreeSet<String> {
    const SHORTEST_ENCODED: usize = 8;
    let in_url = text::encode_component(secret);
    let mut spellings = BTreeSet::from([
        secret.to_owned(),
        text::encode_component(&in_url),
        in_url,
        byte_serialize(secret.as_bytes()).collect(),
        in_json(secret),
        in_json(secret).replace('/', "\\/"),
        hex::encode(secret),
    ]);
    // Base64 reads three bytes at a time, so the text around a secret shifts it in one of three ways.
    for shifted in (0..3).filter_map(|skipped| secret.as_bytes().get(skipped..)) {
        let groups = shifted.as_chunks::<3>().0.as_flattened();
        let encoded = [BASE64_STANDARD.encode(groups), BASE64_URL_SAFE.encode(groups)];
        spellings.extend(encoded.into_iter().filter(|spelling| spelling.len() >= SHORTEST_ENCODED));
    }
    spellings
}

fn in_json(text: &str) -> String {
    let quoted = json::write(text);
    quoted.get(1..quoted.len() - 1).unwrap_or_default().into()
}

/// Whether a query parameter of this name probably holds a credential.
/// It goes by whole words, so that `assignee`, `design` and `author` do not count.
pub fn is_secret_name(name: &str) -> bool {
    const WORDS: [&str; 9] =
        ["auth", "authorization", "credential", "credentials", "jwt", "pass", "pwd", "sig", "signature"];
    const ENDINGS: [&str; 5] = ["key", "token", "secret", "password", "passwd"];
    name.to_snake_case().split('_').any(|word| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
    })
}
