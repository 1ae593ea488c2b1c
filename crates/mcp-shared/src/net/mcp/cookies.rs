//! The cookies that an endpoint has set during one session.
//!
//! A load balancer uses them to keep a session on one replica. They go back to that endpoint in that
//! session, and nowhere else, so their `Domain` is never looked at.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use cookie::Cookie;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::limits;
use crate::base::ports::Millis;
use crate::base::secrets::Redactor;
use crate::net::credential::is_header_value;

/// What RFC 6265, section 6.1, asks a client to keep of one cookie.
const COOKIE_BYTES: usize = 4096;

type ByName = BTreeMap<String, String>;

/// Its clones share one jar, so every request of a session sees what the others were given.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "ByName", into = "ByName")]
pub struct CookieJar(Rc<RefCell<ByName>>);

impl CookieJar {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Takes one `Set-Cookie` header that `endpoint` sent.
    pub fn take(&self, header: &str, endpoint: &Url, now: Millis) {
        let Ok(cookie) = Cookie::parse(header) else { return };
        let pair = cookie.stripped().to_string();
        let is_for_endpoint = cookie.path().is_none_or(|path| path_matches(endpoint.path(), path));
        if !is_for_endpoint || pair.len() > COOKIE_BYTES || !is_header_value(&pair) {
            return;
        }
        let mut jar = self.0.borrow_mut();
        jar.remove(cookie.name());
        let bytes: usize = jar.iter().map(|(name, value)| name.len() + value.len()).sum();
        if !has_expired(&cookie, now)
            && jar.len() < limits::COOKIES
            && bytes + pair.len() <= limits::FIELD_BYTES
        {
            jar.insert(cookie.name().into(), cookie.value().into());
        }
    }

    /// The value of a `Cookie` header, after any that the user has given.
    pub fn header(&self, given: Option<&str>) -> Option<String> {
        let jar = self.0.borrow();
        let pairs = jar.iter().map(|(name, value)| format!("{name}={value}"));
        let pairs = Vec::from_iter(given.map(String::from).into_iter().chain(pairs));
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    pub fn hide_in(&self, redactor: &mut Redactor) {
        self.0.borrow().values().for_each(|value| redactor.add(value.trim_matches('"')));
    }
}

/// RFC 6265, section 5.1.4.
fn path_matches(request: &str, cookie: &str) -> bool {
    let is_boundary = |rest: &str| rest.is_empty() || rest.starts_with('/') || cookie.ends_with('/');
    !cookie.starts_with('/') || request.strip_prefix(cookie).is_some_and(is_boundary)
}

/// `Max-Age` outranks `Expires` (RFC 6265, section 5.3).
fn has_expired(cookie: &Cookie, now: Millis) -> bool {
    match (cookie.max_age(), cookie.expires_datetime()) {
        (Some(age), _) => !age.is_positive(),
        (None, Some(expiry)) => expiry.unix_timestamp() <= (now / 1000) as i64,
        (None, None) => false,
    }
}

impl From<ByName> for CookieJar {
    fn from(cookies: ByName) -> Self {
        Self(Rc::new(cookies.into()))
    }
}

impl From<CookieJar> for ByName {
    fn from(jar: CookieJar) -> Self {
        jar.0.borrow().clone()
    }
}

impl fmt::Debug for CookieJar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} cookies", self.0.borrow().len())
    }
}
