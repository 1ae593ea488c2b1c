//! The Worker's HTTP routes: the connect link, the OAuth callback and the client metadata document.

mod form;
mod layout;
mod link_cookie;
mod listed;
mod outcome;
mod problem;

use mcp_shared::account::{Fields, Page, Step};
use mcp_shared::oauth::Return;
use mcp_shared::{Context, Error, KnownServer, Result, Secret, body, json, limits, text};
use url::Url;
use wasm_bindgen::JsValue;
use web_sys::Request;
use worker::{Response, ResponseBuilder};

use crate::js::Ctx;
use crate::ports::{Fetched, Workerd, account_client};
use layout::Document;
use problem::Audience;

const FORM_BYTES: usize = 128 * 1024;

pub async fn serve(cx: &Context<Workerd>, ctx: &Ctx, request: &Request) -> Result<JsValue> {
    let response = match route(cx, ctx, request).await {
        Ok(response) => Ok(response),
        Err(error) => show(cx, Page::Failed(error.into()), None),
    };
    Ok(worker::web_sys::Response::from(response?).into())
}

async fn route(cx: &Context<Workerd>, ctx: &Ctx, request: &Request) -> Result<Response> {
    let base_url = match cx.base_url() {
        Ok(base_url) => base_url,
        Err(error) => return show(cx, Page::Failed(Step::Settings.failed(error)), None),
    };
    let base = Url::parse(&base_url).map_err(failed)?;
    let url = Url::parse(&request.url()).map_err(failed)?;
    let path = url.path().strip_prefix(base.path().trim_end_matches('/')).unwrap_or_default();
    let is_link = |id: &str, nonce: &str| id.len() == 64 && nonce.len() == 64;
    let open = async |id: &str, nonce: &str, posted: Option<Fields>| {
        let Ok(account) = account_client(ctx, id) else { return show(cx, Page::Expired, None) };
        match account.open_link(Secret::new(nonce), posted).await? {
            Page::Redirect(location) => redirect(&location, link_cookie::remember(&base, id, nonce)),
            page => show(cx, page, Some(format!("{base_url}/{id}/{nonce}"))),
        }
    };

    match (request.method().as_str(), Vec::from_iter(path.split('/')).as_slice()) {
        ("GET", ["", "oauth"]) => come_back(cx, ctx, request, &url).await,
        ("GET", ["", "client-metadata.json"]) => {
            let body = json::write(&cx.application()?.metadata()).into_bytes();
            Ok(headers(200, &[("content-type", "application/json")])?.fixed(body))
        }
        ("GET", ["", id, nonce]) if is_link(id, nonce) => open(id, nonce, None).await,
        ("POST", ["", id, nonce]) if is_link(id, nonce) && !cx.is_portal() => {
            let Some(fields) = read_form(cx, request).await else {
                return outcome::notice(
                    413,
                    "The form is too large",
                    "Go back and shorten what you entered.",
                )
                .send(cx);
            };
            open(id, nonce, Some(fields)).await
        }
        (_, ["", id, nonce]) if is_link(id, nonce) => {
            not_allowed(if cx.is_portal() { "GET" } else { "GET, POST" })
        }
        (_, ["", "oauth" | "client-metadata.json"]) => not_allowed("GET"),
        _ => outcome::notice(404, "Not found", "There is no page at this address.").send(cx),
    }
}

/// `None` if the form is too large, or does not arrive whole.
async fn read_form(cx: &Context<Workerd>, request: &Request) -> Option<Fields> {
    let mut request = Fetched::of_request(&cx.runtime, request)?;
    Some(Fields::parse(&body::read_text(cx.memory(), &mut request, FORM_BYTES).await.ok()?))
}

async fn come_back(cx: &Context<Workerd>, ctx: &Ctx, request: &Request, url: &Url) -> Result<Response> {
    let parameter = |name| {
        let (_, value) = url.query_pairs().find(|(key, value)| key == name && !value.is_empty())?;
        Some(text::prefix(&value, limits::FIELD_BYTES).to_owned())
    };
    let state = parameter("state").unwrap_or_default();
    let (id, nonce) = state.split_once(':').unwrap_or_default();
    let Ok(account) = account_client(ctx, id) else {
        return show(cx, parameter("error").and_then(stray_refusal).unwrap_or(Page::Expired), None);
    };
    let error = parameter("error").map(|code| match parameter("error_description") {
        Some(description) => format!("{code}: {description}"),
        None => code,
    });
    let answer = Return { code: parameter("code").map(Secret::new), iss: parameter("iss"), error };
    let link = link_cookie::recall(request, id);
    let page = account.finish_sign_in(Secret::new(nonce), answer, link.as_ref().map(Secret::new)).await?;
    let base_url = cx.base_url()?;
    show(cx, page, link.map(|nonce| format!("{base_url}/{id}/{nonce}")))
}

/// Some servers leave `state` out of a refusal. Anyone can write such a link, so only a bare code is shown.
fn stray_refusal(code: String) -> Option<Page> {
    let is_code = code.len() <= 40 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    is_code.then(|| Page::Failed(Step::Consent.failed(format!("The authorization server said: \"{code}\"."))))
}

/// `link` is the connect link that the browser came by, if that is known.
fn show(cx: &Context<Workerd>, page: Page, link: Option<String>) -> Result<Response> {
    let document: Document = match page {
        Page::Redirect(location) => return redirect(&location, None),
        Page::Form(form) => form::page(&form, &cx.servers, &KnownServer::all()?),
        Page::Done(handoff) => outcome::done(handoff.as_ref()),
        Page::AlreadyConnected(handoff) => outcome::already_connected(handoff.as_ref(), cx.is_portal()),
        Page::Failed(problem) => {
            let audience = if cx.is_portal() { Audience::PortalUser } else { Audience::Owner };
            let redirect_uri = cx.application().map(|application| application.redirect_uri());
            outcome::failed(&problem, audience, &redirect_uri.unwrap_or_default(), link)
        }
        Page::Expired => outcome::expired(),
    };
    document.send(cx)
}

fn redirect(location: &str, cookie: Option<String>) -> Result<Response> {
    let mut own = vec![("location", location)];
    own.extend(cookie.as_deref().map(|cookie| ("set-cookie", cookie)));
    Ok(headers(302, &own)?.empty())
}

fn not_allowed(allowed: &str) -> Result<Response> {
    Ok(headers(405, &[("allow", allowed)])?.empty())
}

/// A connect link is a credential, so no response is cached or names it as a referrer.
fn headers(status: u16, own: &[(&str, &str)]) -> Result<ResponseBuilder> {
    const ALWAYS: [(&str, &str); 4] = [
        ("cache-control", "no-store"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
    ];
    let start = ResponseBuilder::new().with_status(status);
    ALWAYS
        .iter()
        .chain(own)
        .try_fold(start, |response, (name, value)| response.with_header(name, value))
        .map_err(failed)
}

fn failed(cause: impl ToString) -> Error {
    Error::new(cause.to_string())
}
