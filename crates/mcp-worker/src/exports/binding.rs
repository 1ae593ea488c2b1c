//! A binding's methods, for the host and for a Gadget's session. Each one reads its `parameters`, and
//! forwards to [`Binding`].

use std::rc::Rc;

use mcp_shared::binding::{BatchOptions, CallOptions, ListOptions, NO_REVERT, ResultOptions, WHOLE_BINDING};
use mcp_shared::{Binding, Props, Result, json, limits};
use wasm_bindgen::prelude::*;

use super::parameters::{action_id, arguments_json, batch_calls, options_json, tool_name};
use crate::js::{self, Ctx};
use crate::owner::Answer;
use crate::ports::{QueueStub, SqlActions, VerifierStub, Workerd, account_client};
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
    pub fn add_observer(&self, ctx: Ctx, verifier: VerifierStub) -> Answer {
        self.answer(async move |binding| {
            binding.admit_observer(verifier.visitor(&ctx).await?).await.map(|()| JsValue::UNDEFINED)
        })
    }

    #[wasm_bindgen(js_name = historicalSubresources)]
    pub fn historical_subresources(&self) -> Answer {
        Answer::ready(js::value_of(&[WHOLE_BINDING]))
    }

    #[wasm_bindgen(js_name = callTool)]
    pub fn call_tool(&self, queue: QueueStub, name: JsValue, arguments: JsValue, options: JsValue) -> Answer {
        self.answer(async move |binding| {
            let name = tool_name(&name);
            faults::trigger("fault:", &name);
            let options = CallOptions::parse(options_json(&options)?.as_deref())?;
            Ok(binding.call_tool(&queue, &name, arguments_json(arguments)?, options).await?.0)
        })
    }

    #[wasm_bindgen(js_name = callMethod)]
    pub fn call_method(&self, queue: QueueStub, method: JsValue, arguments: JsValue) -> Answer {
        self.answer(async move |binding| {
            let method = tool_name(&method);
            Ok(binding.call_method(&queue, &method, arguments_json(arguments)?).await?.0)
        })
    }

    pub fn batch(&self, queue: QueueStub, calls: JsValue, options: JsValue) -> Answer {
        self.answer(async move |binding| {
            let options = BatchOptions::parse(options_json(&options)?.as_deref())?;
            Ok(binding.batch(&queue, batch_calls(calls)?, options).await?.0)
        })
    }

    pub fn actions(&self) -> Answer {
        self.answer(async |binding| Ok(binding.list_actions()?.0))
    }

    pub fn resource(&self, queue: QueueStub, uri: JsValue) -> Answer {
        self.answer(async move |binding| {
            let uri = js::short_string(&uri, limits::FIELD_BYTES).unwrap_or_default();
            Ok(binding.read_resource(&queue, &uri).await?.0)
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
    pub fn action_result(&self, queue: QueueStub, id: JsValue, options: JsValue) -> Answer {
        self.answer(async move |binding| {
            let options = ResultOptions::parse(options_json(&options)?.as_deref())?;
            Ok(binding.action_result(&queue, action_id(&id)?, options).await?.0)
        })
    }

    fn answer(&self, work: impl AsyncFnOnce(Rc<Binding<Workerd>>) -> Result<JsValue> + 'static) -> Answer {
        let binding = self.0.clone();
        Answer::of(async move { work(binding?).await })
    }
}
