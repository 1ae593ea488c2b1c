//! The wording of the prompt for one call, and for a batch.

use super::draft::Draft;
use super::markdown::{self, Breaks, code};
use super::{Description, ShownCall, TITLE_PART_CHARS, explain, gist};
use crate::base::{Result, json, text};
use crate::policy::trust::Mode;

const DESTRUCTIVE: &str = "**Destructive.** ";
const FAULTY: &str = "**Not as the schema asks.** ";
/// The host shows none of our errors, so this is the only place to say it.
const CONSEQUENCES: &str = "Nothing is sent until it is approved, and once sent it cannot be undone from here. If the \
    approval fails, it may still have run.";
const TITLED_TOOLS: usize = 3;
const DESCRIBED_TOOLS: usize = 5;

pub(super) fn describe_single(call: &ShownCall) -> Result<Description> {
    let arguments = call.arguments.object();
    let mut closing = Vec::new();
    let mut flags = String::new();
    if call.verdict.is_called_destructive() {
        flags += DESTRUCTIVE;
        closing.push(destructive_warning(&call.prompt.tool));
    }
    if let Some(faults) = call.schema_faults {
        flags += FAULTY;
        closing.push(
            "The arguments do not fit the tool's schema, and the caller chose to send them all the same:"
                .into(),
        );
        closing.push(markdown::paragraphs(faults));
    }
    closing.push(format!("{} {CONSEQUENCES}", explain(call.verdict.reason())));
    closing.push(call.prompt.servers_words.clone());
    let draft = Draft {
        subject: text::clip(&call.prompt.tool, TITLE_PART_CHARS).into(),
        particulars: gist::telling_values(&arguments),
        may_become_rule: call.verdict.is_auto_approvable(),
        lead: format!("{flags}Sends {}.", gist::summary(&arguments)),
        readable: gist::long_texts(&arguments),
        opening: call.prompt.opening.clone(),
        noun: "arguments",
        closing: closing.join("\n\n"),
    };
    draft.fit(call.arguments.as_str(), Breaks::EveryValue)
}

/// Every call is in the prompt, in order.
pub fn describe_batch(
    calls: &[ShownCall],
    stop_on_error: bool,
    is_auto_approvable: bool,
) -> Result<Description> {
    let Some(first) = calls.first() else { return Err(json::unreadable()) };
    let tools = count_by_tool(calls);
    let destructive = Vec::from_iter(tools.iter().filter(|(call, _)| call.verdict.is_called_destructive()));

    let titled = |(call, count): &(&ShownCall, usize)| {
        format!("{} × {count}", text::clip(&call.prompt.tool, TITLE_PART_CHARS))
    };
    let mut subject = Vec::from_iter(tools.iter().take(TITLED_TOOLS).map(titled));
    subject.extend((tools.len() > TITLED_TOOLS).then(|| format!("and {} more", tools.len() - TITLED_TOOLS)));
    let counts =
        Vec::from_iter(tools.iter().map(|(call, count)| format!("{count} × {}", code(&call.prompt.tool))));

    let mut closing =
        Vec::from_iter(destructive.iter().map(|(call, _)| destructive_warning(&call.prompt.tool)));
    for (call, _) in tools.iter().filter(|(call, _)| call.verdict.mode() == Mode::Action) {
        let reason = explain(call.verdict.reason()).to_owned();
        if !closing.contains(&reason) {
            closing.push(reason);
        }
    }
    let on_error = if stop_on_error { "stop at the first that fails" } else { "go on after one fails" };
    closing.push(format!("One approval covers all the calls, which {on_error}. {CONSEQUENCES}"));
    closing.extend(tools.iter().take(DESCRIBED_TOOLS).map(|(call, _)| call.prompt.servers_words.clone()));

    let line = |(number, call): (usize, &ShownCall)| {
        format!(
            "{number}. Call {} with {}\n",
            code(&call.prompt.tool),
            gist::summary(&call.arguments.object())
        )
    };
    let flags = if destructive.is_empty() { "" } else { DESTRUCTIVE };
    let first_values = gist::telling_values(&first.arguments.object());
    let draft = Draft {
        subject: subject.join(", "),
        particulars: first_values.map(|values| if calls.len() > 1 { values + ", …" } else { values }),
        may_become_rule: is_auto_approvable,
        lead: format!(
            "{flags}Sends {}: {}.\nThe first has {}.",
            text::count(calls.len(), "call"),
            counts.join(", "),
            gist::summary(&first.arguments.object())
        ),
        readable: String::from_iter((1..).zip(calls).map(line)) + "\n",
        opening: format!("Call the server at {}", first.prompt.address),
        noun: "calls",
        closing: closing.join("\n\n"),
    };
    draft.fit(&calls_as_json(calls), Breaks::EveryItem)
}

/// The first call of each tool, and how many it has. The most frequent comes first.
fn count_by_tool<'a>(calls: &'a [ShownCall<'a>]) -> Vec<(&'a ShownCall<'a>, usize)> {
    let mut tools: Vec<(&ShownCall, usize)> = Vec::new();
    for call in calls {
        match tools.iter_mut().find(|(first, _)| first.prompt.wire_name == call.prompt.wire_name) {
            Some((_, count)) => *count += 1,
            None => tools.push((call, 1)),
        }
    }
    tools.sort_by_cached_key(|(_, count)| std::cmp::Reverse(*count));
    tools
}

fn calls_as_json(calls: &[ShownCall]) -> String {
    let item = |ShownCall { prompt, arguments, .. }: &ShownCall| {
        format!(r#"{{"name":{},"args":{}}}"#, json::write(&prompt.wire_name), arguments.as_str())
    };
    format!("[{}]", Vec::from_iter(calls.iter().map(item)).join(","))
}

fn destructive_warning(tool: &str) -> String {
    format!(
        "**Warning: the server says that {} is destructive.** It may delete or overwrite data.",
        code(tool)
    )
}
