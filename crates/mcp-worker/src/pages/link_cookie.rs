//! The cookie by which a browser remembers its connect link while it is away signing in.
//!
//! With it, a sign-in that fails can end on the form again. The `state` parameter would not do, since the
//! authorization server sees that. The cookie is sent only to the OAuth callback.

use mcp_shared::limits;
use url::Url;
use web_sys::Request;

/// The value of a `Set-Cookie` header. `None` unless both parts are the hex digits of a real link.
pub fn remember(base: &Url, account_id: &str, nonce: &str) -> Option<String> {
    let path = base.path().trim_end_matches('/');
    let seconds = limits::UNFINISHED_CONNECT / 1000;
    let secure = if base.scheme() == "https" { "; Secure" } else { "" };
    (is_hex(account_id) && is_hex(nonce)).then(|| {
        let name = name(account_id);
        format!("{name}={nonce}; Path={path}/oauth; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
    })
}

/// The nonce of the link that this browser used for the account.
pub fn recall(request: &Request, account_id: &str) -> Option<String> {
    let cookies = request.headers().get("cookie").ok()??;
    let start = format!("{}=", name(account_id));
    let nonce = cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(&start));
    nonce.filter(|nonce| is_hex(nonce)).map(String::from)
}

fn name(account_id: &str) -> String {
    format!("mcp-link-{account_id}")
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
