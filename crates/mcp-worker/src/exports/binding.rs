//! A binding's methods, for the host and for a Gadget's session. Each one turns the caller's JavaScript values
//! into Rust ones, within limits, and forwards to [`Binding`].

use std::rc::Rc;

use mcp_shared::binding::{ListOptions, NO_REVERT, refuse_observer};
use mcp_shared::ports::Bytes;
use mcp_shared::{Arguments, Binding, Error, Props, Result, fail, json, limits};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use crate::js::{self, Ctx, Flaw};
use crate::owner::Answer;
use crate::ports::{JsBytes, QueueStub, SqlActions, Workerd, account_client};
use crate::{Deployment, faults};

/// Holds an error if the props cannot be read, which every call then gives.
#[wasm_bindgen]
pub struct BindingState(Result<Rc<Binding<Workerd>>>);

#[wasm_bindgen]
impl BindingState {
    #[wasm_bindgen(constructor)]
    pub fn new(deployment: Deployment, ctx: Ctx) -> Self {
        Self(json::read(&js::json_text(&ctx.props()).unwrap_or_default()).and_then(|props: Props| {
            let account = account_client(&ctx, &props.account_object_id)?;
            let (store, table) = (Rc::new(ctx.storage().kv()), Box::new(SqlActions::new(ctx)));
            Binding::new(deployment.context(), &props, &account, store, table)
        }))
    }

    pub fn describe(&self) -> Answer {
        self.answer(async |binding| Ok(binding.describe().await?.0))
    }

    pub fn types(&self) -> Answer {
        self.answer(async |binding| Ok(binding.types().await?.0))
    }

    #[wasm_bindgen(js_name = toolOf)]
    pub fn tool_of(&self, queue: QueueStub, method: JsValue) -> Answer {
        self.answer(async move |binding| {
            let method = js::short_string(&method, limits::TOOL_NAME_CHARS).unwrap_or_default();
            Ok(binding.tool_of(&queue, &method).await?.into())
        })
    }

    #[wasm_bindgen(js_name = autoApprovableActions)]
    pub fn auto_approvable_actions(&self) -> Answer {
        let binding = self.0.clone();
        Answer::of(async move {
            let Ok(binding) = binding else { return Ok(js_sys::Array::new().into()) };
            js::value_of(&binding.auto_approvable_actions().await)
        })
    }

    #[wasm_bindgen(js_name = applyAction)]
    pub fn apply_action(&self, id: JsValue) -> Answer {
        self.answer(async move |binding| {
            binding.apply_action(action_id(&id)?).await.map(|()| JsValue::UNDEFINED)
        })
    }

    #[wasm_bindgen(js_name = rejectAction)]
    pub fn reject_action(&self, id: JsValue) -> Answer {
        self.answer(async move |binding| binding.reject_action(action_id(&id)?).map(|()| JsValue::UNDEFINED))
    }

    #[wasm_bindgen(js_name = revertAction)]
    pub fn revert_action(&self) -> Answer {
        Answer::ready(Ok(NO_REVERT.into()))
    }

    #[wasm_bindgen(js_name = addObserver)]
    pub fn add_observer(&self) -> Answer {
        Answer::ready(Err(refuse_observer()))
    }

    #[wasm_bindgen(js_name = callTool)]
    pub fn call_tool(&self, queue: QueueStub, name: JsValue, arguments: JsValue) -> Answer {
        self.answer(async move |binding| {
            let name = js::short_string(&name, limits::TOOL_NAME_CHARS).unwrap_or_default();
            faults::trigger("fault:", &name);
            let text = if arguments.is_null_or_undefined() {
                JsBytes::copy_of(b"{}")
            } else {
                plain_json(&arguments)?
            };
            drop(arguments);
            Ok(binding.call_tool(&queue, &name, text).await?.0)
        })
    }

    #[wasm_bindgen(js_name = listTools)]
    pub fn list_tools(&self, queue: QueueStub, options: JsValue) -> Answer {
        self.answer(async move |binding| {
            let options = options_json(&options)?;
            Ok(binding.list_tools(&queue, ListOptions::parse(options.as_deref())?).await?.0)
        })
    }

    #[wasm_bindgen(js_name = actionResult)]
    pub fn action_result(&self, queue: QueueStub, id: JsValue) -> Answer {
        self.answer(async move |binding| Ok(binding.action_result(&queue, action_id(&id)?).await?.0))
    }

    fn answer(&self, work: impl AsyncFnOnce(Rc<Binding<Workerd>>) -> Result<JsValue> + 'static) -> Answer {
        let binding = self.0.clone();
        Answer::of(async move { work(binding?).await })
    }
}

fn action_id(id: &JsValue) -> Result<u64> {
    let id = id.as_f64().filter(|id| id.fract() == 0.0).map(|id| id as u64);
    id.ok_or_else(|| Error::new("An action's id must be an integer: the actionId of a pending result."))
}

/// A Gadget's value as JSON text, unless that would change or drop part of it.
fn plain_json(value: &JsValue) -> Result<JsBytes> {
    let written = js::plain_json(value, limits::ARGUMENT_BYTES).map_err(js::error)?;
    if written.is_string() {
        return js::encode(&written).map(JsBytes).map_err(js::error);
    }
    match Flaw::try_from_js_value(written) {
        Ok(Flaw::TooLarge) => Err(Arguments::too_large()),
        Ok(Flaw::TooManyValues) => fail!(
            "The arguments are too large: the limit is {} values, of which {} at the top level.",
            limits::ARGUMENT_VALUES,
            limits::TOP_LEVEL_ARGUMENTS
        ),
        Ok(Flaw::TooDeep) => fail!(
            "The arguments are not JSON: they are cyclic, or nested more than {} deep.",
            limits::ARGUMENT_DEPTH
        ),
        Ok(Flaw::NotJson) | Err(_) => fail!(
            "The arguments are not JSON. Use only plain objects, arrays, strings, finite numbers, bigints, booleans \
             and null: no NaN, Infinity, functions, stubs, Maps, Sets or binary data."
        ),
    }
}

/// The options of a method, as JSON text.
fn options_json(options: &JsValue) -> Result<Option<String>> {
    if options.is_null_or_undefined() {
        return Ok(None);
    }
    match plain_json(options)? {
        text if text.size() <= limits::FIELD_BYTES => Ok(Some(text.to_text())),
        _ => fail!("The options are too large: the limit is {} of JSON.", limits::size(limits::FIELD_BYTES)),
    }
}
