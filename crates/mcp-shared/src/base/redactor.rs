//! Taking secrets out of what a server says.
//!
//! Servers echo what they are sent, in many encodings. A [`Redactor`] knows the secrets of one exchange. It
//! hides even pieces of them in a message for people, and whole ones in a document that must stay usable.
//! Either way it reads the text once, however many secrets there are.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use url::form_urlencoded::byte_serialize;

use super::ports::{Bytes, Json, Runtime};
use super::secrets::REDACTED;
use super::trimming::unquoted;
use super::{json, text};

/// Shorter values would match ordinary words.
const SHORTEST: usize = 4;
/// Shorter values could be a tenant's or a tool's name, which a document must keep.
const SHORTEST_IN_DOCUMENT: usize = 16;
/// Servers cut, wrap and escape what they echo, so any piece of a secret this long is hidden in a message.
const PIECE: usize = 12;
const FEW_SPELLINGS: usize = 16;
const QUOTED_CHARS: usize = 200;
/// No message keeps more of a server's words.
const READ_BYTES: usize = 64 * 1024;
/// A document is searched in slices of this size, so that it is never whole in our own memory.
const SLICE_BYTES: usize = 128 * 1024;

#[derive(Clone, Default)]
pub struct Redactor(BTreeSet<String>);

/// Finds whole secrets in JSON documents.
pub struct Scrubber(AhoCorasick);

/// The same, for texts that seldom hold one.
pub struct ExactSecrets {
    spellings: BTreeSet<String>,
    scrubber: OnceCell<Option<Scrubber>>,
}

impl Redactor {
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            self.0.insert(secret.into());
        }
    }

    /// Adds the credential in a header's value, without its scheme.
    pub fn add_header(&mut self, value: &str) {
        let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
        self.add(credential);
        // A key may be one of its parameters, as in `sid=KEY`, and be echoed alone.
        for (_, value) in value.split([';', ',']).filter_map(|parameter| parameter.split_once('=')) {
            if value.len() >= PIECE {
                self.add(unquoted(value));
            }
        }
        if scheme.eq_ignore_ascii_case("Basic")
            && let Ok(pair) = BASE64_STANDARD.decode(credential)
        {
            // A key may stand as the user name, with no password.
            let pair = String::from_utf8_lossy(&pair);
            let (user, password) = pair.split_once(':').unwrap_or((&pair, ""));
            self.add(if password.len() < SHORTEST { user } else { password });
        }
    }

    pub fn redact(&self, said: &str) -> String {
        let said = text::prefix(said, READ_BYTES);
        let secret_lengths = self.secret_lengths_in(said);
        let mut shown = String::new();
        let mut hidden_until = 0;
        for (at, character) in said.char_indices() {
            let length = secret_lengths.get(at).copied().unwrap_or(0);
            if at >= hidden_until && length > 0 {
                shown.push_str(REDACTED);
            } else if at >= hidden_until {
                shown.push(character);
            }
            hidden_until = hidden_until.max(at + length);
        }
        shown
    }

    /// A server's words, fit for a message. Secrets go first, since a cut could leave part of one.
    pub fn quote(&self, said: &str) -> String {
        text::line(&self.redact(said), QUOTED_CHARS)
    }

    /// For secrets as they were sent. Other encodings are left, since a result must stay whole.
    pub fn exact(&self) -> ExactSecrets {
        let spellings = self.long_secrets().flat_map(|secret| json_spellings(secret)).collect();
        ExactSecrets { spellings, scrubber: OnceCell::new() }
    }

    /// For secrets in any encoding that we know.
    pub fn thorough_scrubber(&self) -> Option<Scrubber> {
        let spellings = self.0.iter().flat_map(|secret| spellings(secret));
        Scrubber::new(
            spellings
                .filter(|spelling| spelling.len() >= SHORTEST_IN_DOCUMENT)
                .map(|spelling| in_json(&spelling))
                .collect(),
        )
    }

    fn long_secrets(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|secret| secret.len() >= SHORTEST_IN_DOCUMENT)
    }

    /// For each byte of `said`, the length of the longest secret or piece of one that starts there.
    fn secret_lengths_in(&self, said: &str) -> Vec<usize> {
        let spellings = self.0.iter().flat_map(|secret| spellings(secret));
        let (long, short): (Vec<_>, Vec<_>) = spellings.partition(|spelling| spelling.len() >= PIECE);
        let mut lengths = vec![0; said.len()];
        match searcher(&short, MatchKind::Standard) {
            Some(searcher) => {
                for found in searcher.find_overlapping_iter(said) {
                    if let Some(length) = lengths.get_mut(found.start()) {
                        *length = found.len().max(*length);
                    }
                }
            }
            // It cannot be searched, so none of it is shown.
            None => lengths.fill(said.len()),
        }
        // A long URL has a hundred thousand pieces. A sorted list of them takes far less memory than an automaton.
        let long = Vec::from_iter(long.iter().map(|spelling| spelling.to_ascii_lowercase()));
        let mut pieces = Vec::from_iter(long.iter().flat_map(|spelling| spelling.as_bytes().windows(PIECE)));
        pieces.sort_unstable();
        for (window, length) in said.to_ascii_lowercase().as_bytes().windows(PIECE).zip(&mut lengths) {
            if pieces.binary_search(&window).is_ok() {
                *length = PIECE.max(*length);
            }
        }
        lengths
    }
}

impl ExactSecrets {
    /// A string value of JSON text, with a mark in place of each secret.
    pub async fn scrub<R: Runtime>(&self, document: R::Json) -> R::Json {
        // The platform can look for a few without a copy of the text.
        let spellings = &self.spellings;
        if spellings.len() <= FEW_SPELLINGS && !spellings.iter().any(|spelling| document.contains(spelling)) {
            return document;
        }
        match self.scrubber.get_or_init(|| Scrubber::new(spellings.clone())) {
            Some(scrubber) => R::decode(scrubber.scrub(R::encode_text(document))).await,
            None => document,
        }
    }
}

impl Scrubber {
    fn new(spellings: BTreeSet<String>) -> Option<Self> {
        if spellings.is_empty() {
            return None;
        }
        searcher(&Vec::from_iter(spellings), MatchKind::LeftmostLongest).map(Self)
    }

    /// The JSON text with a mark in place of each secret.
    pub fn scrub<B: Bytes>(&self, document: B) -> B {
        let mut parts = Vec::new();
        let mut has_found = false;
        let mut start = 0;
        while start < document.size() {
            // A secret that starts in this slice may end in the next.
            let slice = document.slice(start..document.size()).start(SLICE_BYTES + self.0.max_pattern_len());
            let mut scrubbed = Vec::new();
            let mut copied = 0;
            for found in self.0.find_iter(&slice).take_while(|found| found.start() < SLICE_BYTES) {
                scrubbed.extend(slice.get(copied..found.start()).unwrap_or_default());
                scrubbed.extend(REDACTED.as_bytes());
                copied = found.end();
            }
            let end = slice.len().min(SLICE_BYTES).max(copied);
            if copied > 0 {
                has_found = true;
                parts.push(B::copy_of(&scrubbed));
            }
            parts.push(document.slice(start + copied..start + end));
            start += end;
        }
        if has_found { B::concat(&parts) } else { document }
    }
}

/// It is used for one exchange, so the kind that is quickest to build is the quickest in all.
fn searcher(patterns: &[String], kind: MatchKind) -> Option<AhoCorasick> {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).dense_depth(1).match_kind(kind);
    builder.build(patterns).ok()
}

fn spellings(secret: &str) -> BTreeSet<String> {
    const SHORTEST_ENCODED: usize = 8;
    let in_url = text::encode_component(secret);
    let mut spellings = BTreeSet::from([
        secret.to_owned(),
        text::encode_component(&in_url),
        in_url,
        byte_serialize(secret.as_bytes()).collect(),
        hex::encode(secret),
    ]);
    spellings.extend(json_spellings(secret));
    // Base64 reads three bytes at a time, so the text around a secret shifts it in one of three ways.
    for shifted in (0..3).filter_map(|skipped| secret.as_bytes().get(skipped..)) {
        let groups = shifted.as_chunks::<3>().0.as_flattened();
        let encoded = [BASE64_STANDARD.encode(groups), BASE64_URL_SAFE.encode(groups)];
        spellings.extend(encoded.into_iter().filter(|spelling| spelling.len() >= SHORTEST_ENCODED));
    }
    spellings
}

/// A secret as the JSON encoders of JavaScript, PHP, Go, Java and .NET write it, in a string and in JSON that
/// is itself in a string.
fn json_spellings(secret: &str) -> BTreeSet<String> {
    let plain = in_json(secret);
    let escaping = |special: &str, escape: fn(u32) -> String| -> String {
        plain.chars().map(|c| if special.contains(c) { escape(c.into()) } else { c.into() }).collect()
    };
    let once = BTreeSet::from([
        plain.replace('/', "\\/"),
        escaping("<>&", |code| format!("\\u{code:04x}")),
        escaping("<>&='", |code| format!("\\u{code:04x}")),
        escaping("<>&+'`", |code| format!("\\u{code:04X}")),
        plain.clone(),
    ]);
    once.iter().flat_map(|spelling| [spelling.clone(), in_json(spelling)]).collect()
}

fn in_json(text: &str) -> String {
    let quoted = json::write(text);
    quoted.get(1..quoted.len() - 1).unwrap_or_default().into()
}
