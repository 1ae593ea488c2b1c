//! The one way out: every request is checked here, and so is every redirect.

use url::Url;

use crate::context::Context;
use crate::endpoint::masked;
use crate::limits;
use crate::ports::{Json, Request, Response, Runtime};
use crate::secrets::Redactor;

const USER_AGENT: (&str, &str) = ("user-agent", concat!("mcp-gatekeeper/", env!("CARGO_PKG_VERSION")));

pub struct Outbound<'a> {
    pub method: &'static str,
    pub url: &'a Url,
    pub accept: &'static str,
    /// Sent only to the origin of `url`.
    pub headers: Vec<(&'a str, &'a str)>,
    /// A media type and the text.
    pub body: Option<(&'static str, &'a str)>,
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

pub async fn send<R: Runtime>(
    cx: &Context<R>,
    outbound: Outbound<'_>,
) -> Result<Arrived<R::Response>, HttpError> {
    let Outbound { mut method, url: first, accept, mut headers, mut body } = outbound;
    cx.reach.check(first).map_err(|refusal| HttpError::Refused(refusal.to_string()))?;
    let mut redirected: Option<Url> = None;
    let mut diverted = false;
    for _ in 0..=limits::REDIRECTS {
        let url = redirected.as_ref().unwrap_or(first);
        let mut sent = vec![USER_AGENT, ("accept", accept)];
        sent.extend(body.map(|(media_type, _)| ("content-type", media_type)));
        sent.extend(&headers);
        let request = Request { method, url: url.as_str(), headers: &sent, body: body.map(|(_, text)| text) };
        let response = cx.runtime.fetch(&request).await.map_err(|cause| unreachable(url, &cause))?;

        let status = response.status();
        let location = matches!(status, 301..=303 | 307 | 308).then(|| response.header("location")).flatten();
        let Some(location) = location else {
            return Ok(Arrived { response, diverted_to: redirected.filter(|_| diverted) });
        };
        if status < 307 && method != "GET" {
            (method, body, diverted) = ("GET", None, true);
        }
        let next = next_hop(cx, url, &location, body.is_some()).map_err(HttpError::Failed)?;
        if next.origin() != first.origin() {
            headers.clear();
        }
        redirected = Some(next);
    }
    Err(HttpError::Failed(format!("The server redirected more than {} times.", limits::REDIRECTS)))
}

/// The body of a reply that is read whole, or nothing if it is broken or too large.
pub async fn body_text<T: Response<Json: Json>>(response: &mut T) -> Option<String> {
    response.text(limits::RESPONSE_BYTES).await.ok()?.as_string()
}

pub fn is_html(body: &str) -> bool {
    body.trim_start().starts_with('<')
}

impl HttpError {
    pub fn message(&self, redactor: &Redactor) -> String {
        let (Self::Refused(message) | Self::Failed(message)) = self;
        crate::text::line(&redactor.redact(message), 800)
    }
}

fn next_hop<R>(cx: &Context<R>, from: &Url, location: &str, has_body: bool) -> Result<Url, String> {
    let next = from.join(location).map_err(|_| "The server redirected to something that is not a URL.")?;
    let advice = if from.scheme() == "https" && next.scheme() == "http" {
        format!("It is not secure. Try {} instead.", masked(&next).replacen("http", "https", 1))
    } else if let Err(refusal) = cx.reach.check(&next) {
        refusal.to_string()
    } else if has_body && next.origin() != from.origin() {
        "It is on another origin. If you trust it, connect to that address instead.".into()
    } else {
        return Ok(next);
    };
    Err(format!("The server's redirect to {} was not followed. {advice}", masked(&next)))
}

fn unreachable(url: &Url, cause: &str) -> HttpError {
    let cause = cause.replace(url.as_str(), &masked(url));
    let host = url.host_str().unwrap_or_default();
    HttpError::Failed(format!("Could not reach {host}, or the connection was lost: {cause}"))
}
