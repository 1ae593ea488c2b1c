//! The one way out: every request is checked here against the address policy, and so is every redirect.
//!
//! The platform follows no redirect by itself. [`Http::send`] follows those that are safe, and never lets
//! a credential or a body reach another origin.

use std::rc::Rc;
use std::time::UNIX_EPOCH;

use url::Url;

use crate::base::json::Object;
use crate::base::memory::Memory;
use crate::base::ports::{Millis, Request, Response, Runtime};
use crate::base::secrets::Redactor;
use crate::base::{limits, text};
use crate::policy::address_policy::AddressPolicy;
use crate::policy::endpoint::masked;

const USER_AGENT: (&str, &str) = ("user-agent", concat!("mcp-gatekeeper/", env!("CARGO_PKG_VERSION")));
const NOT_A_URL: &str = "The server redirected to something that is not a URL.";

/// The network, and the addresses on it that may be contacted.
#[derive(Clone)]
pub struct Http<R: Runtime> {
    pub runtime: R,
    /// Where the bodies of responses are kept.
    pub memory: Rc<Memory<R>>,
    pub address_policy: AddressPolicy,
    /// Those that get an organisation's headers. Another path on the same origin may be another tenant's, so
    /// a request to one of them keeps its headers only across a trailing slash.
    pub pinned_urls: Rc<[Url]>,
}

pub struct Outbound<'a> {
    pub method: &'static str,
    pub url: &'a Url,
    pub accept: &'static str,
    /// Sent only to the origin of `url`.
    pub headers: Vec<(&'a str, &'a str)>,
    /// A media type, and what writes the text. That is called for each try, so that no copy is held meanwhile.
    pub body: Option<(&'static str, &'a dyn Fn() -> String)>,
}

pub struct Arrived<T> {
    pub response: T,
    /// Where a redirect turned the request into a GET. That reply says nothing of the first request.
    pub diverted_to: Option<Url>,
}

/// Its text is not yet redacted.
pub enum HttpError {
    /// Nothing was sent.
    Refused(String),
    Failed(String),
}

impl<R: Runtime> Http<R> {
    pub async fn send(&self, outbound: Outbound<'_>) -> Result<Arrived<R::Response>, HttpError> {
        self.address_policy.check(outbound.url).map_err(|refusal| HttpError::Refused(refusal.to_string()))?;
        let response = self.fetch(&outbound).await?;
        match location(&response) {
            None => Ok(Arrived { response, diverted_to: None }),
            Some(_) => self.follow_redirects(outbound, response).await,
        }
    }

    async fn fetch(&self, outbound: &Outbound<'_>) -> Result<R::Response, HttpError> {
        let Outbound { method, url, accept, ref headers, body } = *outbound;
        let mut sent = vec![USER_AGENT, ("accept", accept)];
        if let Some((media_type, _)) = body {
            sent.push(("content-type", media_type));
        }
        sent.extend(headers);
        let request =
            Request { method, url: url.as_str(), headers: &sent, body: body.map(|(_, write)| write()) };
        self.runtime.fetch(request).await.map_err(|cause| unreachable(url, &cause))
    }

    async fn follow_redirects(
        &self,
        outbound: Outbound<'_>,
        mut response: R::Response,
    ) -> Result<Arrived<R::Response>, HttpError> {
        let Outbound { mut method, url: first, accept, mut headers, mut body } = outbound;
        let mut url = first.clone();
        let mut redirects = 0;
        while let Some(location) = location(&response) {
            let next = url.join(&location).map_err(|_| HttpError::Failed(NOT_A_URL.into()))?;
            // Only 307 and 308 promise that the request was not carried out (RFC 9110, section 15.4).
            // A 301 or 302 may follow work that was done, unless it only corrects a trailing slash.
            let status = response.status();
            let keeps_method = status >= 307 || status != 303 && differ_by_slash(&url, &next);
            if !keeps_method {
                method = "GET";
                body = None;
            }
            self.check_redirect(&url, &next, body.is_some()).map_err(HttpError::Failed)?;
            let is_same_place =
                next == *first || differ_by_slash(first, &next) && next.query() == first.query();
            let leaves_pinned_url = self.pinned_urls.contains(first) && !is_same_place;
            if leaves_pinned_url && body.is_some() {
                return Err(HttpError::Failed(format!(
                    "The server's redirect to {} was not followed. The organisation's headers go only to the \
                     url in MCP_SERVERS, which an administrator has to correct.",
                    masked(&next)
                )));
            }
            if leaves_pinned_url || next.origin() != first.origin() {
                headers.clear();
            }
            redirects += 1;
            if redirects > limits::REDIRECTS {
                let problem = format!("The server redirected more than {} times.", limits::REDIRECTS);
                return Err(HttpError::Failed(problem));
            }
            drop(response);
            url = next;
            response =
                self.fetch(&Outbound { method, url: &url, accept, headers: headers.clone(), body }).await?;
        }
        Ok(Arrived { response, diverted_to: (method != outbound.method).then_some(url) })
    }

    fn check_redirect(&self, from: &Url, next: &Url, has_body: bool) -> Result<(), String> {
        let advice = if from.scheme() == "https" && next.scheme() == "http" {
            format!("It is not secure. Try {} instead.", masked(next).replacen("http", "https", 1))
        } else if let Err(refusal) = self.address_policy.check(next) {
            refusal.to_string()
        } else if has_body && next.origin() != from.origin() {
            "It is on another origin. If you trust it, connect to that address instead.".into()
        } else {
            return Ok(());
        };
        Err(format!("The server's redirect to {} was not followed. {advice}", masked(next)))
    }
}

fn location(response: &impl Response) -> Option<String> {
    matches!(response.status(), 301..=303 | 307 | 308).then(|| response.header("location")).flatten()
}

pub fn has_type(response: &impl Response, media_type: &str) -> bool {
    response.header("content-type").is_some_and(|given| text::mentions(&given, media_type))
}

/// Whether the same request may well succeed later.
pub fn is_passing_fault(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

/// How long the server asks us to wait, in seconds or until a date (RFC 9110, section 10.2.3).
pub fn retry_after(response: &impl Response, now: Millis) -> Option<Millis> {
    let value = response.header("retry-after")?;
    if let Ok(seconds) = value.trim().parse::<f64>() {
        return Some((seconds * 1000.0) as Millis);
    }
    let date = httpdate::parse_http_date(&value).ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some((date.as_millis() as Millis).saturating_sub(now))
}

/// What one of Cloudflare's own statuses means. It gives them in place of a server that it cannot reach.
pub fn cloudflare_error(status: u16) -> Option<&'static str> {
    Some(match status {
        520 => "Cloudflare got an empty or malformed reply from the server",
        521 => "The server refused Cloudflare's connection",
        522 => "Cloudflare's connection to the server timed out",
        523 => "Cloudflare found no route to the server",
        524 => "Timed out: Cloudflare waited about 125 seconds for the server to begin its reply",
        525 => "Cloudflare's TLS handshake with the server failed",
        526 => "The server's TLS certificate is not valid",
        530 => "Cloudflare could not find the server's name in DNS, or its tunnel is down",
        _ => return None,
    })
}

pub fn is_html(body: &str) -> bool {
    body.trim_start().starts_with('<')
}

/// What a JSON error says, under the names that JSON-RPC, OAuth and web frameworks give it.
pub fn error_words(error: &Object) -> Option<String> {
    let mut words = Vec::new();
    for key in ["error", "error_code", "error_description", "message", "msg", "detail"] {
        if let Some(text) = error.text(key).filter(|text| !words.contains(text)) {
            words.push(text);
        }
    }
    (!words.is_empty()).then(|| words.join(": "))
}

impl HttpError {
    pub fn message(&self, redactor: &Redactor) -> String {
        let (Self::Refused(message) | Self::Failed(message)) = self;
        text::line(&redactor.redact(message), 800)
    }
}

fn differ_by_slash(a: &Url, b: &Url) -> bool {
    let extends = |long: &Url, short: &Url| long.path().strip_suffix('/') == Some(short.path());
    a.origin() == b.origin() && (extends(a, b) || extends(b, a))
}

/// The platform tells its faults apart only in words, most of which mean nothing to a user.
fn unreachable(url: &Url, cause: &str) -> HttpError {
    let cause = cause.replace(url.as_str(), &masked(url));
    let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
    let says = |words: &[&str]| words.iter().any(|word| text::mentions(&cause, word));
    let why = if says(&["InvalidContentType", "WRONG_VERSION_NUMBER"]) {
        "that port does not speak HTTPS. It may serve plain HTTP"
    } else if says(&["certificate"]) {
        "its HTTPS certificate is not valid, or not trusted"
    } else if says(&["DNS lookup", "failed to lookup"]) {
        "no host has that name"
    } else {
        // This is all that workerd says of a closed port.
        let is_vague = says(&["Network connection lost", "connection refused"]);
        let why = if is_vague { "nothing is listening on that port, or the server hung up." } else { &cause };
        return HttpError::Failed(format!("Could not reach {host}, or the connection was lost: {why}"));
    };
    HttpError::Failed(format!("Could not reach {host}: {why}."))
}
