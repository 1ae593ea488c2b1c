//! What a Gadget can ask of a binding: the methods of the session that the host opens for it.
//!
//! This is not the MCP session. Calls and batches are here, `listTools` is in `lookup`, an action's result in
//! `outcome`, and `$resource` in `links`. Each method is forwarded from `mcp-worker` (`shell/session.ts`, then
//! `src/exports/binding.rs`) and declared in the `.d.ts` by `mcp-schema`. Whatever holds the server's words
//! is returned only after the host has authorised an observation.

use std::borrow::Cow;
use std::rc::Rc;

use super::actions::Call;
use super::admission::Refusal;
use super::{BatchOptions, Binding, CallOptions};
use crate::base::clearance::{self, Observed};
use crate::base::ports::{Bytes, Queue, Runtime};
use crate::base::{Error, Result, fail, limits};
use crate::policy::arguments::Arguments;
use crate::policy::prompt::{Description, code};

/// How a Gadget has named the tool that it calls.
enum Callee<'a> {
    Tool(&'a str),
    Method(&'a str),
}

impl<R: Runtime> Binding<R> {
    /// A read runs once the host has authorised it. Anything else is queued. `arguments` is JSON text.
    pub async fn call_tool(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        name: &str,
        arguments: R::Bytes,
        options: CallOptions,
    ) -> Result<R::Json> {
        self.call(queue, Callee::Tool(name), arguments, options).await
    }

    /// The same for the tool that has this method.
    pub async fn call_method(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        method: &str,
        arguments: R::Bytes,
    ) -> Result<R::Json> {
        self.call(queue, Callee::Method(method), arguments, CallOptions::default()).await
    }

    /// Queues the calls as one action, if every one of them is admitted.
    pub async fn batch(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        calls: impl ExactSizeIterator<Item = Result<Call<R::Bytes>>>,
        options: BatchOptions,
    ) -> Result<R::Json> {
        let calls = gather(calls)?;
        let _slot = self.take_slot(calls.iter().map(|call| call.arguments.size()).sum())?;
        let mut admitted = Vec::new();
        for (number, Call { tool, arguments }) in (1..).zip(calls) {
            let name = self.wire_name(tool.clone()).await?;
            match self.admit(&name, arguments, CallOptions::default()).await {
                Ok(call) => admitted.push(call),
                Err(refusal) => return Err(refuse_batch(number, self.explain(queue, &tool, refusal).await)),
            }
        }
        // The grant's limits may have added to them.
        if admitted.iter().map(|call| call.arguments().size()).sum::<usize>() > limits::ARGUMENT_BYTES {
            return Err(Arguments::too_large());
        }
        self.submit_batch(queue, admitted, options.stop_on_error).await
    }

    /// The arguments are charged for before anything waits, since even a method's name may need a listing.
    async fn call(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        callee: Callee<'_>,
        arguments: R::Bytes,
        options: CallOptions,
    ) -> Result<R::Json> {
        let slot = self.take_slot(arguments.size())?;
        let name = match callee {
            Callee::Tool(name) => Cow::Borrowed(name),
            Callee::Method(method) => match self.tool_of(method).await {
                Ok(name) => Cow::Owned(name),
                Err(refusal) => return Err(self.explain(queue, method, refusal).await),
            },
        };
        match self.admit(&name, arguments, options).await {
            Ok(call) if call.is_read() => self.read(queue, call, &slot.memory).await,
            Ok(call) => self.submit_call(queue, call).await,
            Err(refusal) => Err(self.explain(queue, &name, refusal).await),
        }
    }

    async fn explain(&self, queue: &impl Queue<R::Json>, name: &str, refusal: Refusal) -> Error {
        let what = format!("Learn why a call of {} could not be made", code(name));
        let may_reveal =
            refusal.revealing.is_some() && self.observe(queue, &format!("check {name}"), &what).await.is_ok();
        if may_reveal { refusal.in_full() } else { refusal.plain }
    }

    pub(super) async fn observe(
        &self,
        queue: &impl Queue<R::Json>,
        subject: &str,
        what: &str,
    ) -> Result<Observed> {
        let description = Description::observation(&self.identity.label, self.endpoint(), subject, what);
        clearance::observe(queue, description.for_observation()).await
    }
}

/// Takes no more of a batch's calls into memory than its limits allow.
fn gather<B: Bytes>(given: impl ExactSizeIterator<Item = Result<Call<B>>>) -> Result<Vec<Call<B>>> {
    let count = given.len();
    if !(1..=limits::BATCH_CALLS).contains(&count) {
        fail!(
            "A batch has 1 to {} calls, and this one has {count}. Nothing was queued.",
            limits::BATCH_CALLS
        );
    }
    let mut calls = Vec::new();
    let mut bytes = 0;
    for (number, call) in (1..).zip(given) {
        let call = call.map_err(|cause| refuse_batch(number, cause))?;
        bytes += call.arguments.size();
        if bytes > limits::ARGUMENT_BYTES {
            return Err(Arguments::too_large());
        }
        calls.push(call);
    }
    Ok(calls)
}

/// `number` counts from 1.
fn refuse_batch(number: usize, cause: Error) -> Error {
    Error::new(format!("Call {number} of the batch is refused, so none was queued. {cause}"))
}
