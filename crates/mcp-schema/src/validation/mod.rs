//! Checks an action's arguments before anyone is asked to approve it.

use crate::arguments::top_level_arguments;
use crate::json::Json;

/// What is wrong with the arguments.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

/// Refuses arguments that lack a required key.
pub fn validate(input_schema: &str, arguments: &str) -> Result<(), Refusal> {
    let Some(arguments) = Json::parse(arguments) else { return Ok(()) };
    let declared = top_level_arguments(input_schema);
    let missing =
        declared.iter().find(|argument| argument.required && arguments.get(&argument.name).is_none());
    missing.map_or(Ok(()), |argument| Err(Refusal(format!("args.{:.80}: is required", argument.name))))
}
