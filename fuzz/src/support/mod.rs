pub mod runtime;
pub mod shapes;
pub mod storage;
#[path = "../../../crates/mcp-shared/tests/simulation/world/values.rs"]
pub mod values;

use mcp_shared::text::is_invisible;
use mcp_shared::{AddressPolicy, Endpoint};

pub const SECRET: &str = "s3cr3t-0123456789";

/// The input as texts. A zero byte separates them, and missing ones are empty.
pub fn texts<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = input.splitn(N, |byte| *byte == 0);
    [(); N].map(|()| String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned())
}

pub fn endpoint() -> Endpoint {
    Endpoint::from_typed("mcp.example.com/mcp", AddressPolicy::PublicHttps).unwrap()
}

/// One line in which every character shows, made of at most `most` characters or their escapes.
#[track_caller]
pub fn assert_readable(text: &str, most: usize) {
    const LONGEST_ESCAPE: usize = r"\ud80d\udc30".len();
    assert!(!text.contains(is_invisible) && text.len() <= most * LONGEST_ESCAPE, "{text:?}");
}
