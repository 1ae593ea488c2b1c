//! Whether a query or a tool is about reading, creating, changing or removing.
//!
//! Catalogs have several tools for each noun, and a query often has none of their verbs. "Who is in this group?"
//! should find the tool that lists members before those that add or remove one. This only orders matches, and
//! has no part in what needs approval.

use super::words::is_among;
use crate::catalog::Tool;
use crate::policy::trust::{Mode, ServerTrust, classify_tool};

/// A query that starts with one of these is a question.
const ASKING: &str =
    "what which who whose where when why is are am was were do did does has have any anything";
const VERBS: [(Intent, &str); 4] = [
    (
        Intent::Read,
        "get list read show see view find search look fetch retrieve query check browse download inspect \
        describe display compare summarize count",
    ),
    (
        Intent::Create,
        "create add new make write send post put upload append insert reply save schedule book start submit \
        publish attach leave",
    ),
    (Intent::Change, "update edit change modify set patch move rename assign mark replace close reschedule"),
    (Intent::Remove, "delete remove erase trash destroy discard purge revoke clear cancel archive rid"),
];

/// What a match counts for, if the tool does something else than was asked.
const OTHER_WORTH: f32 = 0.55;
/// The same between creating and changing, since to add a label is to change an issue.
const NEAR_WORTH: f32 = 0.85;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Create,
    Change,
    Remove,
}

impl Intent {
    /// That of a common verb.
    pub fn of_word(word: &str) -> Option<Self> {
        VERBS.iter().find(|(_, verbs)| is_among(word, verbs)).map(|(intent, _)| *intent)
    }

    /// A question asks to read.
    pub fn of_query(words: &[String]) -> Option<Self> {
        if is_among(words.first()?, ASKING) { Some(Self::Read) } else { Self::of_first_verb(words) }
    }

    /// A tool reads if its server says so. Otherwise the words of its `name` decide.
    pub fn of_tool(tool: &Tool, name: &[String]) -> Self {
        match classify_tool(tool.hints, ServerTrust::Byo).mode() {
            Mode::Read => Self::Read,
            Mode::Action => Self::of_first_verb(name).unwrap_or(Self::Change),
        }
    }

    /// What the matches of a tool with this intent count for.
    pub fn worth(self, asked: Option<Self>) -> f32 {
        match (asked, self) {
            (None, Self::Remove) => NEAR_WORTH,
            (None, _) => 1.0,
            (Some(asked), _) if asked == self => 1.0,
            (Some(Self::Create | Self::Change), Self::Create | Self::Change) => NEAR_WORTH,
            _ => OTHER_WORTH,
        }
    }

    /// Later verbs are often nouns, as in "create list".
    fn of_first_verb(words: &[String]) -> Option<Self> {
        words.iter().find_map(|word| Self::of_word(word))
    }
}
