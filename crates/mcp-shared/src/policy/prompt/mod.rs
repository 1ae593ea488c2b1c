//! What a person is shown of a call: the prompt for an action, and the record of an observation.

mod abridge;
mod markdown;

use serde::Serialize;

use crate::base::ports::{Field, Json};
use crate::base::{Result, fail, limits, text};
use crate::policy::arguments::Arguments;
use crate::policy::endpoint::Endpoint;
use crate::policy::trust::{Classification, Mode, Reason};
use abridge::Abridged;
pub(crate) use markdown::code;

pub(crate) const TITLE_PART_CHARS: usize = 120;
pub(crate) const LABEL_CHARS: usize = 2 * TITLE_PART_CHARS;
/// What the host charges for a field, on top of its label and value.
const FIELD_OVERHEAD: usize = 128;
const ARGUMENTS_LABEL: &str = "Arguments";
const ABRIDGED_TITLE: &str = "(abridged) ";
const ABRIDGED: &str = "**Abridged: more is sent than this prompt can show.**\n\n";
const DESTRUCTIVE: &str =
    "**Warning: the server says that this tool is destructive.** It may delete or overwrite data.\n\n";

/// The title is plain text, and the description is Markdown.
#[derive(Debug, Serialize)]
pub struct Description {
    pub title: String,
    pub description: String,
    /// A literal copy of the arguments, which only newer hosts show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<JsonField>,
    #[serde(skip)]
    is_abridged: bool,
}

#[derive(Debug, Serialize)]
struct JsonField {
    label: &'static str,
    kind: &'static str,
    value: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ActionDescription {
    #[serde(flatten)]
    shown: Description,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    description_is_complete: bool,
    implements_revert: bool,
    await_decision: bool,
    auto_approvable: bool,
    action_kind: ActionKind,
}

/// What a user's auto-approval rule is keyed by.
#[derive(Debug, Serialize)]
pub struct ActionKind {
    pub tag: String,
    pub label: String,
}

/// The text that all calls of one tool share.
///
/// The host shows a prompt in a small box, in places as plain text. So the arguments come early, and the
/// server's prose comes last, where it can neither push them out of sight nor pass for them.
pub struct CallPrompt {
    title: String,
    opening: String,
    servers_words: String,
}

/// An action's arguments are shown whole if they fit, and else with long strings abridged. A read's may be shortened.
pub fn describe_call(
    prompt: &CallPrompt,
    verdict: Classification,
    arguments: &Arguments,
) -> Result<Description> {
    match verdict.mode() {
        Mode::Read => Ok(prompt.for_read(arguments, why_unasked(verdict.reason()))),
        Mode::Action => describe_action(prompt, verdict, arguments),
    }
}

fn describe_action(
    prompt: &CallPrompt,
    verdict: Classification,
    arguments: &Arguments,
) -> Result<Description> {
    let warning = if verdict.is_called_destructive() { DESTRUCTIVE } else { "" };
    let reason = why_asked(verdict.reason());
    let around = |json| [warning, &prompt.around("exactly these arguments", json, &reason)].concat();
    let room = limits::PROMPT_BYTES.saturating_sub(prompt.title.len() + around("").len());
    if let Some(json) = fitting_json(arguments, &[], room) {
        let description = around(&json);
        let fits_twice = 2 * json.len() + ARGUMENTS_LABEL.len() + FIELD_OVERHEAD <= room;
        let fields = if fits_twice {
            vec![JsonField { label: ARGUMENTS_LABEL, kind: "json", value: json }]
        } else {
            Vec::new()
        };
        return Ok(Description { title: prompt.title.clone(), description, fields, is_abridged: false });
    }
    let json = abridged_json(arguments, room.saturating_sub(ABRIDGED_TITLE.len() + ABRIDGED.len()))?;
    Ok(Description {
        title: [ABRIDGED_TITLE, &prompt.title].concat(),
        description: [ABRIDGED, warning, &prompt.around("these arguments", &json, &reason)].concat(),
        fields: Vec::new(),
        is_abridged: true,
    })
}

/// Abridges one string after another, the longest first, until the rest fits.
fn abridged_json(arguments: &Arguments, most: usize) -> Result<String> {
    let source = arguments.as_str();
    let mut abridged = Vec::new();
    let mut size = source.len();
    for string in
        abridge::long_strings(source).into_iter().filter_map(|literal| abridge::abridge(source, literal))
    {
        size = size + string.shown.len() - string.literal.len();
        abridged.push(string);
        if size <= most
            && let Some(json) = fitting_json(arguments, &abridged, most)
        {
            return Ok(json);
        }
    }
    fail!(
        "The arguments are too large to show to the person who approves them. The limit is {}, with invisible \
         characters written out and only strings of over {} abridged. Send them in several calls.",
        limits::size(limits::PROMPT_BYTES),
        limits::size(limits::UNABRIDGED_STRING_BYTES)
    )
}

impl CallPrompt {
    pub fn new(label: &str, endpoint: &Endpoint, tool: &str, description: Option<&str>) -> Self {
        // Without spaces, a name cannot read as a sentence.
        let name = text::visible(tool).replace(char::is_whitespace, "␣");
        let described = description.map_or_else(
            || "does not describe the tool.".into(),
            |words| format!("describes the tool as:\n\n{}", markdown::quotation(words)),
        );
        Self {
            title: title(label, tool),
            opening: format!("Call {} at {}", code(&name), code(&endpoint.masked())),
            servers_words: format!("The server, {}, {described}", server(label)),
        }
    }

    fn for_read(&self, arguments: &Arguments, reason: &str) -> Description {
        let description = match fitting_json(arguments, &[], limits::OBSERVED_ARGUMENT_BYTES) {
            Some(json) => self.around("these arguments", &json, reason),
            None => {
                let shown = text::visible(text::prefix(arguments.as_str(), limits::OBSERVED_ARGUMENT_BYTES));
                let start = text::prefix(&shown, limits::OBSERVED_ARGUMENT_BYTES);
                let which = format!("these arguments, shortened from {} bytes", arguments.as_str().len());
                self.around(&which, &format!("{start}…"), reason)
            }
        };
        Description { title: self.title.clone(), description, fields: Vec::new(), is_abridged: false }
    }

    /// No line of JSON starts with a backtick, so nothing in it can close the fence.
    fn around(&self, which: &str, json: &str, reason: &str) -> String {
        let Self { opening, servers_words, .. } = self;
        [opening, " with ", which, ":\n\n```json\n", json, "\n```\n\n", reason, "\n\n", servers_words]
            .concat()
    }
}

impl Description {
    /// Something other than a call that a Gadget learns from the server. `what` is our own Markdown.
    pub(crate) fn observation(label: &str, endpoint: &Endpoint, subject: &str, what: &str) -> Self {
        let description = format!("{what} on {} at {}.", server(label), code(&endpoint.masked()));
        Self { title: title(label, subject), description, fields: Vec::new(), is_abridged: false }
    }

    pub(crate) fn for_observation<J: Json>(&self) -> J {
        J::object(&[
            (Field::Title, &J::string(&self.title)),
            (Field::Description, &J::string(&self.description)),
        ])
    }

    pub(crate) fn for_action(self, verdict: Classification, action_kind: ActionKind) -> ActionDescription {
        ActionDescription {
            description_is_complete: !self.is_abridged,
            shown: self,
            implements_revert: false,
            await_decision: true,
            auto_approvable: verdict.is_auto_approvable(),
            action_kind,
        }
    }
}

fn title(label: &str, subject: &str) -> String {
    format!(
        "{}: {}",
        text::line(label, TITLE_PART_CHARS),
        text::visible(&text::clip(subject, TITLE_PART_CHARS))
    )
}

fn server(label: &str) -> String {
    code(&text::line(label, LABEL_CHARS))
}

/// Indented if that fits.
fn fitting_json(arguments: &Arguments, abridged: &[Abridged], most: usize) -> Option<String> {
    let shown = |indented| markdown::json(arguments.as_str(), abridged, indented, most);
    shown(true).or_else(|| shown(false))
}

fn why_unasked(reason: Reason) -> &'static str {
    if reason == Reason::PermittedAsRead {
        "This runs without approval because the person who granted the tool said that it only reads."
    } else {
        "This runs without approval because the server says that the tool is read-only."
    }
}

fn why_asked(reason: Reason) -> String {
    let reason = match reason {
        Reason::AlwaysAsk => "this binding is set to ask before every call.",
        Reason::StricterBefore => {
            "the server once listed this tool as needing it, and has since changed its hints. \
             A new binding would accept the new ones."
        }
        Reason::PermissionLapsed => {
            "the permission that you gave this tool has lapsed: the server has since described it as riskier. \
             Add the connection again to give it anew."
        }
        Reason::NotHintedReadOnly | Reason::HintedReadOnly | Reason::PermittedAsRead => {
            "the server does not say that this tool is read-only."
        }
    };
    format!(
        "This needs approval because {reason} Nothing is sent until it is approved, and once sent it cannot be \
         undone from here."
    )
}
