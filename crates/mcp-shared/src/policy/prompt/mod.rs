//! What a person is shown of a call: the prompt for an action, and the record of an observation.
//!
//! Where people approve, the host shows little more than a title and two lines of plain text. So a prompt opens
//! with the `gist` of what will be sent. Long text follows as text, then the exact JSON, and the server's own
//! prose comes last, where it can neither push the arguments out of sight nor pass for them. `draft` fits all of
//! that into the host's limit, and `markdown` keeps untrusted text from becoming markup.

mod abridge;
mod action;
mod draft;
mod gist;
mod markdown;

use serde::Serialize;

use crate::base::ports::{Field, Json};
use crate::base::{Result, limits, text};
use crate::policy::arguments::Arguments;
use crate::policy::endpoint::Endpoint;
use crate::policy::trust::{Classification, Mode, Reason};
pub use action::describe_batch;
use markdown::Breaks;
pub(crate) use markdown::code;

pub(crate) const TITLE_PART_CHARS: usize = 120;
pub(crate) const LABEL_CHARS: usize = 2 * TITLE_PART_CHARS;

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
pub struct CallPrompt {
    wire_name: String,
    /// The tool's name as it is shown.
    tool: String,
    observation_title: String,
    /// Where calls go, in a code span.
    address: String,
    opening: String,
    servers_words: String,
}

/// One call, as a person is to be told of it.
pub struct ShownCall<'a> {
    pub prompt: &'a CallPrompt,
    pub verdict: Classification,
    pub arguments: Arguments,
    /// How the arguments depart from the schema, if they do.
    pub schema_faults: Option<&'a str>,
}

impl CallPrompt {
    pub fn new(label: &str, endpoint: &Endpoint, tool: &str, description: Option<&str>) -> Self {
        // Without spaces, a name cannot read as a sentence.
        let name = text::visible(tool).replace(char::is_whitespace, "␣");
        let described = description.map_or_else(
            || format!("does not describe {}.", code(&name)),
            |words| format!("describes {} as:\n\n{}", code(&name), markdown::quotation(words)),
        );
        let address = code(&endpoint.masked());
        Self {
            wire_name: tool.into(),
            opening: ["Call ", &code(&name), " at ", &address].concat(),
            tool: name,
            observation_title: title(label, tool),
            address,
            servers_words: format!("The server, {}, {described}", server(label)),
        }
    }
}

impl ShownCall<'_> {
    /// An action's arguments are shown whole if they fit, and else with long strings abridged. A read's may be shortened.
    pub fn describe(&self) -> Result<Description> {
        match self.verdict.mode() {
            Mode::Read => Ok(self.describe_read()),
            Mode::Action => action::describe_single(self),
        }
    }

    fn describe_read(&self) -> Description {
        let source = self.arguments.as_str();
        let fitting = |breaks| markdown::json(source, &[], breaks, limits::OBSERVED_ARGUMENT_BYTES);
        let (which, json) = match fitting(Breaks::EveryValue).or_else(|| fitting(Breaks::None)) {
            Some(json) => ("these arguments".into(), json),
            None => {
                let shown = text::visible(text::prefix(source, limits::OBSERVED_ARGUMENT_BYTES));
                let start = text::prefix(&shown, limits::OBSERVED_ARGUMENT_BYTES);
                (format!("these arguments, shortened from {} bytes", source.len()), format!("{start}…"))
            }
        };
        let CallPrompt { observation_title, opening, servers_words, .. } = self.prompt;
        let fence = markdown::fence(&json);
        let reason = explain(self.verdict.reason());
        let description = format!("{opening} with {which}:\n\n{fence}\n\n{reason}\n\n{servers_words}");
        Description { title: observation_title.clone(), description, fields: Vec::new(), is_abridged: false }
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

    pub(crate) fn for_action(self, auto_approvable: bool, action_kind: ActionKind) -> ActionDescription {
        ActionDescription {
            description_is_complete: !self.is_abridged,
            shown: self,
            implements_revert: false,
            await_decision: true,
            auto_approvable,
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

/// Why a call is a read, or needs approval.
fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::HintedReadOnly => {
            "This runs without approval because the server says that the tool is read-only."
        }
        Reason::PermittedAsRead => {
            "This runs without approval because the person who granted the tool said that it only reads."
        }
        Reason::PermissionLapsed => {
            "This needs approval because the permission that you gave this tool has lapsed: the server has since \
             described it as riskier. Add the connection again to give it anew."
        }
        Reason::NotHintedReadOnly => {
            "This needs approval because the server does not say that this tool is read-only."
        }
        Reason::AlwaysAsk => "This needs approval because this binding is set to ask before every call.",
        Reason::StricterBefore => {
            "This needs approval because the server once listed this tool as needing it, and has since changed its \
             hints. A new binding would accept the new ones."
        }
    }
}
