//! Which addresses may be contacted.
//!
//! Only the URL is looked at: its scheme, and whether its host is a name or an address that is known to be
//! private. No name is resolved here.

use std::net::{Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

use crate::base::{Result, fail, text};

/// A legible refusal in front of the real boundary, `global_fetch_strictly_public`, which
/// also sees what a name resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPolicy {
    PublicHttps,
    /// Plain HTTP and private hosts too, for development.
    Insecure,
}

impl AddressPolicy {
    /// Fails, with the reason, if `url` may not be contacted.
    pub fn check(self, url: &Url) -> Result<()> {
        match (url.scheme(), self) {
            ("https", _) | ("http", Self::Insecure) => {}
            _ => fail!("The address must use HTTPS: it has to start with https://."),
        }
        if !url.username().is_empty() || url.password().is_some() {
            fail!("The address must not contain a user name or password.");
        }
        if self == Self::PublicHttps && url.host().is_none_or(|host| is_private(&host)) {
            let host = text::line(url.host_str().unwrap_or_default(), 100);
            fail!("{host} is a private or local host, which is not allowed. Use a public address.");
        }
        Ok(())
    }
}

/// The parser has already turned integer, hex and octal spellings into addresses.
fn is_private(host: &Host<&str>) -> bool {
    match host {
        Host::Ipv4(address) => is_private_v4(*address),
        Host::Ipv6(address) => is_private_v6(*address),
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            name.starts_with("metadata.")
                || name
                    .rsplit_once('.')
                    .is_none_or(|(_, top)| ["localhost", "internal", "local"].contains(&top))
        }
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    let reserved = matches!(address.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [198, 18 | 19, ..]);
    reserved || address.is_loopback() || address.is_private() || address.is_link_local()
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let nat64 = matches!(address.segments(), [0x64, 0xff9b, ..]);
    let embedded = address.to_ipv4().or_else(|| nat64.then(|| Ipv4Addr::from_bits(address.to_bits() as u32)));
    embedded.is_some_and(is_private_v4)
        || address.is_unique_local()
        || address.is_unicast_link_local()
        || address.is_multicast()
}
