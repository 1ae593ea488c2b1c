//! An accepted address is public HTTPS, reads back as itself, and shows no key. It is only parsed, never used.

use mcp_shared::{AddressPolicy, Endpoint};
use url::Host;

use crate::support::{SECRET, assert_readable, texts};

pub fn check(input: &[u8]) {
    let [typed] = texts(input);
    let endpoint = match Endpoint::from_typed(&typed, AddressPolicy::PublicHttps) {
        Ok(endpoint) => endpoint,
        Err(refusal) => return assert_readable(&refusal.to_string(), 200),
    };
    let url = endpoint.url();
    assert_eq!((url.scheme(), url.username(), url.password(), url.fragment()), ("https", "", None, None));
    let is_local = match url.host().unwrap() {
        Host::Domain(name) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_private() || address.is_link_local(),
        Host::Ipv6(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
    };
    assert!(!is_local, "{url}");
    assert!(endpoint.server_id().chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
    assert_readable(&endpoint.masked(), 301);

    let again = Endpoint::from_typed(endpoint.as_str(), AddressPolicy::PublicHttps).unwrap();
    assert_eq!(again.as_str(), endpoint.as_str());

    if !url.as_str().contains(SECRET) {
        let mut keyed = url.clone();
        keyed.query_pairs_mut().append_pair("key", SECRET);
        let keyed = Endpoint::try_from(keyed.to_string()).unwrap();
        for shown in [keyed.masked(), keyed.redactor().redact(keyed.as_str())] {
            assert!(!shown.contains(SECRET), "{shown}");
        }
    }
}
