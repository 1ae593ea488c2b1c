//! The grant check. No tool call can be queued or sent without the value that it leaves behind.
//!
//! A call is [`Admitted`] if the grant covers its name, the server lists the tool, the grant's conditions let
//! it through, and its arguments keep to the grant's limits. Otherwise it gets a [`Refusal`].
//! `$resource` calls no tool, and has its own check in `links`.

use std::rc::Rc;

use super::actions::Call;
use super::{Binding, CallOptions, UNLISTED};
use crate::base::clearance::Clearance;
use crate::base::json_values::has_more_values_than;
use crate::base::ports::{Bytes, Runtime};
use crate::base::text::quoted;
use crate::base::{Error, Result, fail, limits};
use crate::catalog::{Catalog, Entry, GrantStatus, Job, Prepared, Tool};
use crate::config::audit::Event;
use crate::net::mcp::{Answered, CallState, Cause, Failure, Lease, ToolCall};
use crate::policy::arguments::Arguments;
use crate::policy::prompt::{CallPrompt, ShownCall};
use crate::policy::trust::{Classification, Mode};

const PREPARED_TOOLS: usize = 32;
const SKIP_VALIDATION: &str =
    "If the server takes more than its schema says, use callTool(name, args, { validate: false }).";
const RECONNECT: &str = "Reconnect the account to sign in again.";

/// A call that the grant allows.
pub struct Admitted<B> {
    tool: Rc<Prepared>,
    /// Their JSON text. It may be large, so it is in our own memory only while it is being looked at.
    arguments: B,
    was_filled_in: bool,
    verdict: Classification,
    /// How the arguments depart from the schema, if the caller chose to send them all the same.
    schema_faults: Option<String>,
}

/// How a call's arguments depart from its tool's schema.
struct Fault {
    refusal: String,
    /// It may quote the schema, which is the server's word.
    detail: String,
}

/// Why a call goes no further.
pub struct Refusal {
    /// Holds nothing that the server said.
    pub plain: Error,
    /// Says more, so a Gadget gets it only as an observation.
    pub revealing: Option<Error>,
}

impl<R: Runtime> Binding<R> {
    /// For a call that a Gadget has just made, which is also held to the tool's schema.
    pub(super) async fn admit(
        self: &Rc<Self>,
        name: &str,
        arguments: R::Bytes,
        options: CallOptions,
    ) -> Result<Admitted<R::Bytes>, Refusal> {
        let (call, catalog) = self.check_grant(name, arguments).await?;
        let Some(Fault { refusal, detail }) = self.find_fault(&catalog, &call)? else { return Ok(call) };
        if options.validate {
            return Err(Refusal::with_detail(refusal, format!("{detail} {SKIP_VALIDATION}")));
        }
        // A rule never approves what the schema forbids.
        Ok(Admitted { verdict: call.verdict.without_rules(), schema_faults: Some(detail), ..call })
    }

    /// For a call that was admitted before, and is about to be sent.
    pub(super) async fn admit_again(
        self: &Rc<Self>,
        name: &str,
        arguments: R::Bytes,
    ) -> Result<Admitted<R::Bytes>, Refusal> {
        let (call, _) = self.check_grant(name, arguments).await?;
        Ok(call)
    }

    async fn check_grant(
        self: &Rc<Self>,
        name: &str,
        arguments: R::Bytes,
    ) -> Result<(Admitted<R::Bytes>, Rc<Catalog<R>>), Refusal> {
        self.cx.check_allowed(self.endpoint())?;
        check_name(name)?;
        Arguments::check_outline(&arguments)?;
        if !self.grant.covers(name) {
            return Err(self.refuse(name, "outside-grant", self.not_covered(name)).into());
        }
        let catalog = self.catalog().await.map_err(Refusal::unlisted)?;
        let tool = self.granted_tool(&catalog, name)?;
        let given_bytes = arguments.size();
        let arguments = match &tool.rules.limited {
            Some(limited) => {
                let limited = limited.apply(Arguments::stringified(arguments.to_text())?);
                let limited = limited.map_err(|error| self.refuse(name, "argument-limit", error))?;
                R::Bytes::copy_of(limited.as_str().as_bytes())
            }
            None => arguments,
        };
        let verdict = self.grant.classify(tool.entry.hints(), self.cx.connector.trust());
        Ok((
            Admitted {
                tool,
                was_filled_in: arguments.size() != given_bytes,
                arguments,
                verdict,
                schema_faults: None,
            },
            catalog,
        ))
    }

    /// A read is checked only for a misspelt key. An action is validated, which spares a person a futile prompt.
    fn find_fault(&self, catalog: &Catalog<R>, call: &Admitted<R::Bytes>) -> Result<Option<Fault>> {
        let entry = &call.tool.entry;
        if let Some(slip) = self.catalog.misspelling(catalog, &call.tool, &call.arguments)? {
            return Ok(Some(Fault { refusal: slip.refusal, detail: slip.hint }));
        }
        if call.is_read() || has_more_values_than(limits::VALIDATED_VALUES, &call.arguments) {
            return Ok(None);
        }
        let inputs = [self.catalog.input_schema(catalog, entry)?, call.arguments.clone()];
        // A schema that brings validation down is left to the server.
        let outputs = Job::Validate.run(&self.cx.runtime, &inputs).unwrap_or_default();
        Ok(outputs.first().map(|faults| Fault {
            refusal: format!(
                "The arguments do not fit the schema of {}, so nothing was queued.",
                quoted(call.name())
            ),
            detail: faults.to_text(),
        }))
    }

    /// The one way from a binding to `tools/call`. It needs proof of the grant check, and a clearance.
    pub(super) async fn send(
        &self,
        call: &Admitted<R::Bytes>,
        lease: Lease,
        state: &CallState,
        clearance: Clearance<'_>,
    ) -> Result<Answered<R::Json>, Failure> {
        let (name, arguments, rules) = (call.name(), &call.arguments, &call.tool.rules);
        let generation = lease.generation;
        let call = ToolCall {
            name,
            arguments,
            header_parameters: &rules.headers,
            requires_task: rules.requires_task,
            state,
        };
        let outcome = self.mcp.call_tool(&self.account, lease, &call, clearance).await;
        self.note_tool_changes();
        match outcome {
            Ok(answered) => {
                // A link that cannot be stored must not cost the call its result.
                let _ = self.remember_links(&answered.result, arguments);
                Ok(answered)
            }
            Err(failure)
                if failure.cause == Cause::VisitRequired
                    && self.account.ask_to_reconnect(generation, name).await =>
            {
                Err(Failure { message: format!("{RECONNECT} {failure}"), ..failure })
            }
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn refuse(&self, name: &str, outcome: &'static str, error: Error) -> Error {
        let runtime = &self.cx.runtime;
        Event::new("grant.refused", self.endpoint(), outcome).tool(name).log(&self.cx, runtime.now());
        error
    }

    pub(super) fn check_grant_status(&self, entry: &Entry) -> Result<()> {
        let (outcome, why) = match entry.status() {
            GrantStatus::Granted => return Ok(()),
            GrantStatus::NotRead => {
                ("read-only", "the grant is read-only (access=read), and this tool needs approval".into())
            }
            GrantStatus::BadHeaders => ("invalid-tool", "its x-mcp-header annotations are invalid".into()),
            GrantStatus::Unlimitable(position) => {
                let limit =
                    self.grant.choice().limits.get(position).map(ToString::to_string).unwrap_or_default();
                (
                    "argument-limit",
                    format!(
                        "the grant always sends {limit}, and this tool requires no argument of that name and type"
                    ),
                )
            }
        };
        let error = Error::new(format!("The tool {} is not granted: {why}.", quoted(entry.name())));
        Err(self.refuse(entry.name(), outcome, error))
    }

    fn not_covered(&self, name: &str) -> Error {
        let choice = self.grant.choice();
        let limit = match (&choice.tools, &choice.server) {
            (None, Some(server)) => format!("covers only the tools of the server {}", quoted(server)),
            _ => "covers only the tools that it names".into(),
        };
        let hint = suggestion(name, choice.tools.iter().flatten().map(String::as_str)).unwrap_or_default();
        Error::new(
            format!("The tool {} is not granted: this binding {limit}. {hint}", quoted(name)).trim_end(),
        )
    }

    pub(super) fn not_listed(&self, catalog: &Catalog<R>, name: &str) -> Refusal {
        let cut = if catalog.is_complete() { "" } else { " The server's list was cut short at a limit." };
        let plain = format!(
            "Unknown tool {}: the server lists no such tool, or it is not granted.{cut}",
            quoted(name)
        );
        let plain = self.refuse(name, "unknown-tool", Error::new(plain));
        let granted = self.catalog.index(catalog).map(|index| index.granted()).unwrap_or_default();
        match suggestion(name, granted.iter().map(Entry::name)) {
            Some(hint) => Refusal::with_detail(plain, hint),
            None => plain.into(),
        }
    }

    /// The latest few are kept with their catalog, so a tool that is called again needs no look in the index.
    fn granted_tool(&self, catalog: &Catalog<R>, name: &str) -> Result<Rc<Prepared>, Refusal> {
        if let Some(tool) = catalog.prepared.borrow().iter().find(|tool| tool.entry.name() == name) {
            return Ok(tool.clone());
        }
        let entry =
            &self.catalog.index(catalog)?.entry(name).ok_or_else(|| self.not_listed(catalog, name))?;
        self.check_grant_status(entry)?;
        let (description, rules) = self.catalog.metadata(catalog, entry)?;
        let prompt =
            CallPrompt::new(&self.identity.label, self.endpoint(), entry.name(), description.as_deref());
        let plain_keys = self.catalog.plain_keys(catalog, entry)?;
        let tool = Rc::new(Prepared { entry: entry.clone(), rules, prompt, plain_keys });
        let mut prepared = catalog.prepared.borrow_mut();
        prepared.truncate(PREPARED_TOOLS - 1);
        prepared.insert(0, tool.clone());
        Ok(tool)
    }
}

impl<B: Bytes> Admitted<B> {
    pub fn name(&self) -> &str {
        self.tool.entry.name()
    }

    pub fn arguments(&self) -> &B {
        &self.arguments
    }

    /// Whether the grant's limits have added an argument. They change nothing else.
    pub fn was_filled_in(&self) -> bool {
        self.was_filled_in
    }

    pub fn is_auto_approvable(&self) -> bool {
        self.verdict.is_auto_approvable()
    }

    pub fn to_call(&self) -> Call<B> {
        Call { tool: self.name().into(), arguments: self.arguments.clone() }
    }

    pub fn is_read(&self) -> bool {
        self.verdict.mode() == Mode::Read
    }

    pub fn shown(&self) -> Result<ShownCall<'_>> {
        Ok(ShownCall {
            prompt: &self.tool.prompt,
            verdict: self.verdict,
            arguments: Arguments::stringified(self.arguments.to_text())?,
            schema_faults: self.schema_faults.as_deref(),
        })
    }
}

impl Refusal {
    pub fn unlisted(cause: Error) -> Self {
        Self { plain: Error::new(UNLISTED), revealing: Some(cause) }
    }

    /// For a person, or for a Gadget whose observation has been authorised.
    pub fn in_full(self) -> Error {
        self.revealing.unwrap_or(self.plain)
    }

    fn with_detail(plain: impl std::fmt::Display, detail: impl std::fmt::Display) -> Self {
        Self {
            revealing: Some(Error::new(format!("{plain} {detail}"))),
            plain: Error::new(plain.to_string()),
        }
    }
}

impl From<Error> for Refusal {
    fn from(plain: Error) -> Self {
        Self { plain, revealing: None }
    }
}

pub fn check_name(name: &str) -> Result<()> {
    if !Tool::is_name(name) {
        fail!("A tool's name must be a string of 1 to {} characters.", limits::TOOL_NAME_CHARS);
    }
    Ok(())
}

fn suggestion<'a>(name: &str, granted: impl Iterator<Item = &'a str>) -> Option<String> {
    mcp_schema::nearest(name, granted).map(|nearest| format!("Did you mean {}?", quoted(nearest)))
}
