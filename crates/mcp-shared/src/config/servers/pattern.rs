//! The URLPattern by which the host knows a listed server. Blueprints and admins' switches store it, so it is
//! a format.

use url::Position;

use crate::config::preset::Preset;
use crate::policy::endpoint::Endpoint;

/// No two are the same, since the host matches accounts to a Blueprint by pattern alone.
pub fn of_each(presets: &[Preset]) -> Vec<String> {
    let plain = Vec::from_iter(presets.iter().map(|preset| of(preset.endpoint_for_host())));
    let distinct = |(index, pattern): (usize, &String)| {
        // URLs that differ only in their secrets look alike. An optional word in the fragment tells them
        // apart, and still fits any fragment.
        match plain.iter().take(index).filter(|earlier| *earlier == pattern).count() {
            0 => pattern.clone(),
            earlier => format!("{pattern}#{{{}}}?*", earlier + 1),
        }
    };
    plain.iter().enumerate().map(distinct).collect()
}

/// It names no fragment, so it fits every grant.
fn of(endpoint: &Endpoint) -> String {
    let url = endpoint.url();
    let host = escaped(url.host_str().unwrap_or_default());
    let port = &url[Position::AfterHost..Position::AfterPort];
    let query = url.query().map(|query| format!("?{}", escaped(query))).unwrap_or_default();
    format!("{}://{host}{port}{}{query}", url.scheme(), escaped(url.path()))
}

fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        pattern.extend(r"+*?:{}()\".contains(character).then_some('\\'));
        pattern.push(character);
    }
    pattern
}
