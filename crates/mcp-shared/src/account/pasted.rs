//! What people paste into the form's address field from a server's instructions.
//!
//! That is seldom a bare URL. It may be a client's `mcp.json`, or a command such as `claude mcp add` or
//! `npx mcp-remote`. Both come down to an address and headers. No message repeats any of the text, since it
//! may hold a key.

use serde_json::{Map, Value};

use crate::base::trimming::{straightened, trimmed};
use crate::base::{Error, Result, fail, limits};

/// Programs that start a server on the user's own computer.
const LAUNCHERS: [&str; 16] = [
    "npx", "bunx", "pnpm", "pnpx", "yarn", "node", "deno", "bun", "uvx", "uv", "pipx", "python", "python3",
    "docker", "java", "dotnet",
];
/// Packages that only lead to a remote server.
const BRIDGES: [&str; 4] = ["mcp-remote", "mcp-proxy", "supergateway", "add-mcp"];
const URL_KEYS: [&str; 4] = ["url", "serverUrl", "httpUrl", "uri"];
const LOCAL: &str = "This starts a local server: a program on your own computer, which Cloudflare OS cannot \
    reach. Look in the provider's instructions for a remote or hosted server, with an https:// address.";

#[derive(Default)]
pub(super) struct Pasted {
    pub url: String,
    /// Each is `Name: value`.
    pub headers: Vec<String>,
    pub client_id: Option<String>,
}

impl Pasted {
    /// `None` for text that is neither a configuration nor a command.
    pub fn read(text: &str) -> Result<Option<Self>> {
        if text.len() > limits::FIELD_BYTES {
            fail!("The address is longer than {}.", limits::size(limits::FIELD_BYTES));
        }
        let text = String::from_iter(without_fence(text).chars().map(straightened));
        let starts_with_key = text.starts_with('"') && text.contains("\":");
        if text.starts_with('{') || starts_with_key {
            return from_json(&text).map(Some);
        }
        // A one-line field turns the line break after a backslash into a space.
        let command = text.replace("\\\r\n", " ").replace("\\\n", " ").replace(" \\ ", " ");
        match shlex::split(&command) {
            Some(words) if words.len() > 1 => from_command(&words),
            None if command.contains(' ') => fail!("A quotation mark in what you pasted is never closed."),
            _ => Ok(None),
        }
    }
}

/// Whether a value is one that instructions leave for the reader to fill in.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_marked = |word: &str| {
        let lower = word.to_ascii_lowercase();
        word.starts_with(['$', '<', '{']) || ["your_", "your-"].iter().any(|start| lower.starts_with(start))
    };
    value.split_whitespace().any(is_marked)
}

/// Takes off Markdown's backticks, with the language that a fence names.
fn without_fence(text: &str) -> &str {
    let inside = text.trim_matches('`');
    let after_language = inside.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let names_language = ["json", "jsonc", "bash", "sh", "shell", "console", "text"]
        .iter()
        .any(|language| inside.strip_prefix(language) == Some(after_language));
    trimmed(if text.starts_with("```") && names_language { after_language } else { inside })
}

fn from_json(text: &str) -> Result<Pasted> {
    // Instructions often show only the members to add to a file.
    let members = format!("{{{}}}", text.trim_end_matches(','));
    let whole = if text.starts_with('{') { text } else { &members };
    let json: Value = serde_json::from_str(whole).map_err(|_| {
        Error::new("What you pasted is not valid JSON. Paste all of it, without comments, or only its URL.")
    })?;
    match servers_in(&json).as_slice() {
        [] => fail!("This configuration has no server's URL in it."),
        [server] => from_entry(server),
        several => fail!("This configuration has {} servers. Paste one at a time.", several.len()),
    }
}

/// Each client nests its servers under other keys.
fn servers_in(json: &Value) -> Vec<&Map<String, Value>> {
    match json {
        Value::Object(entry) if url_of(entry).is_some() || entry.contains_key("command") => vec![entry],
        Value::Object(members) => members.values().flat_map(servers_in).collect(),
        Value::Array(items) => items.iter().flat_map(servers_in).collect(),
        _ => Vec::new(),
    }
}

fn url_of(entry: &Map<String, Value>) -> Option<&str> {
    URL_KEYS.iter().find_map(|key| entry.get(*key)?.as_str())
}

fn from_entry(entry: &Map<String, Value>) -> Result<Pasted> {
    let pairs = |key: &str| {
        let members = entry.get(key).and_then(Value::as_object).into_iter().flatten();
        members.filter_map(|(name, value)| Some((name, value.as_str()?)))
    };
    if let Some(url) = url_of(entry) {
        return Ok(Pasted {
            url: url.into(),
            headers: pairs("headers").map(|(name, value)| format!("{name}: {value}")).collect(),
            client_id: pairs("oauth").find(|(name, _)| *name == "clientId").map(|(_, id)| id.into()),
        });
    }
    let mut words = Vec::new();
    for part in ["command", "args"].iter().filter_map(|key| entry.get(*key)) {
        let items = part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice);
        words.extend(items.iter().filter_map(Value::as_str).map(String::from));
    }
    // `mcp-remote` fills in `${NAME}` from its environment.
    for word in &mut words {
        let variable = word.split_once("${").and_then(|(_, rest)| rest.split_once('}')).map(|(name, _)| name);
        if let Some((name, value)) = pairs("env").find(|(name, _)| Some(name.as_str()) == variable) {
            *word = word.replacen(&format!("${{{name}}}"), value, 1);
        }
        if word.len() > limits::FIELD_BYTES {
            fail!("A value in this configuration is longer than {}.", limits::size(limits::FIELD_BYTES));
        }
    }
    from_command(&words)?.filter(|_| has_bridge(&words)).ok_or_else(|| Error::new(LOCAL))
}

fn from_command(words: &[String]) -> Result<Option<Pasted>> {
    if let Some(json) = words.iter().find(|word| word.starts_with("{\"") || word.starts_with("{ ")) {
        return from_json(json).map(Some);
    }
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let mut pasted = Pasted::default();
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let (flag, attached) =
            word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
        let mut value = || attached.map(String::from).or_else(|| rest.next().cloned());
        match flag {
            "--header" | "--headers" | "-H" => pasted.headers.extend(value().map(|header| {
                // `mcp-proxy` takes the name and the value as two words.
                match header.contains(':') || !has_bridge(words) {
                    true => header,
                    false => format!("{header}: {}", rest.next().map_or("", String::as_str)),
                }
            })),
            "--client-id" => pasted.client_id = value(),
            "--url" => pasted.url = value().unwrap_or_default(),
            _ if pasted.url.is_empty() && (word.starts_with("https://") || word.starts_with("http://")) => {
                pasted.url.clone_from(word);
            }
            _ => {}
        }
    }
    let adds_server = has("mcp") && has("add");
    let is_launched = LAUNCHERS.into_iter().any(has) && !has_bridge(words);
    if is_launched || adds_server && pasted.url.is_empty() {
        fail!("{LOCAL}");
    }
    let is_command = adds_server || has_bridge(words) || has("curl") || !pasted.headers.is_empty();
    Ok(is_command.then_some(pasted))
}

fn has_bridge(words: &[String]) -> bool {
    words.iter().any(|word| BRIDGES.contains(&word.split('@').next().unwrap_or_default()))
}
