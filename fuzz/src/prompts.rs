//! No text changes the structure of a prompt, and its fence holds exactly the arguments.

use mcp_shared::text::is_invisible;
use mcp_shared::{AddressPolicy, Arguments, CallPrompt, Description, Endpoint, Hints, ServerTrust};
use mcp_shared::{ShownCall, classify_tool, limits};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::gist::without_gist;
use crate::support::{assert_readable, texts};

pub fn check(input: &[u8]) {
    let [words, label, tool, path, arguments] = texts(input);
    let parsed = arguments.parse().ok().filter(Value::is_object);
    let arguments = parsed.unwrap_or_else(|| json!({ &label: [arguments] })).to_string();
    let Some(shown) = describe(&words, &label, &tool, &path, &arguments) else { return };
    assert_readable(&shown.title, 260);
    assert!(shown.title.len() + shown.description.len() <= limits::PROMPT_BYTES);
    assert!(!shown.description.contains(|c| c != '\n' && is_invisible(c)));

    let (outline, fence) = read(&shown);
    let ours = describe("a", "b", "c", "d", "{}").unwrap();
    assert_eq!(without_gist(&outline), without_gist(&read(&ours).0), "{}", shown.description);
    assert_eq!(fence.parse::<Value>().unwrap().to_string(), arguments);
}

fn describe(words: &str, label: &str, tool: &str, path: &str, arguments: &str) -> Option<Description> {
    let endpoint = Endpoint::from_typed(&format!("example.com/{path}"), AddressPolicy::PublicHttps).ok()?;
    let verdict = classify_tool(Hints::default(), ServerTrust::Byo);
    let prompt = CallPrompt::new(label, &endpoint, tool, Some(words));
    let arguments = Arguments::stringified(arguments.into()).unwrap();
    ShownCall { prompt: &prompt, verdict, arguments, schema_faults: None }.describe().ok()
}

/// Every element and all text outside code and the quotation; and the text in the fence.
fn read(shown: &Description) -> (Vec<Event<'_>>, String) {
    let (mut outline, mut fence, mut inside) = (Vec::new(), String::new(), None);
    for event in Parser::new_ext(&shown.description, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match (&event, &inside) {
            (Event::Text(text), Some(Tag::CodeBlock(_))) => fence.push_str(text),
            (Event::Text(_), Some(_)) | (Event::Code(_), _) => {}
            _ => outline.push(event.clone()),
        }
        match event {
            Event::Start(tag @ (Tag::BlockQuote(_) | Tag::CodeBlock(_))) => inside = Some(tag),
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock) => inside = None,
            _ => {}
        }
    }
    (outline, fence)
}
