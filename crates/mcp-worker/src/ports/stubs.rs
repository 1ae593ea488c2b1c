//! RPC to the host, and to an account object. The `worker` crate cannot know a stub's methods, so they are
//! declared here.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use js_sys::{Array, Date, Object, Promise};
use mcp_shared::Result;
use mcp_shared::account::AccountClient;
use mcp_shared::binding::Visitor;
use mcp_shared::ports::{AccountHost, AccountLink, CallError, Callback, Millis, Queue};
use wasm_bindgen::prelude::*;
use worker::worker_sys::{DurableObjectId, DurableObjectNamespace, DurableObjectState};

use super::call_error::called;
use super::{JsBytes, JsJson};
use crate::js::{self, Ctx};

const CALLBACK: &str = "callback";

#[wasm_bindgen]
extern "C" {
    pub type QueueStub;
    #[wasm_bindgen(method, catch, js_name = authorizeObservation)]
    fn authorize(this: &QueueStub, description: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = submitAction)]
    fn submit(this: &QueueStub, id: f64, description: &JsValue) -> Result<Promise, JsValue>;

    pub type VerifierStub;
    #[wasm_bindgen(method, catch, js_name = accountId)]
    fn account_id(this: &VerifierStub) -> Result<Promise, JsValue>;

    type CallbackStub;
    #[wasm_bindgen(method, catch)]
    fn complete(this: &CallbackStub, user: JsValue, expires_at: Option<Date>) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = reconnectComplete)]
    fn reconnect_complete(
        this: &CallbackStub,
        stage_id: &str,
        expires_at: Option<Date>,
    ) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = credentialsRestored)]
    fn credentials_restored(this: &CallbackStub, expires_at: Option<Date>) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = credentialsExpired)]
    fn credentials_expired(this: &CallbackStub) -> Result<Promise, JsValue>;

    #[wasm_bindgen(method, getter)]
    fn exports(this: &Ctx) -> Exports;

    type Exports;
    #[wasm_bindgen(method, getter, js_name = McpAccount)]
    fn accounts(this: &Exports) -> DurableObjectNamespace;
    #[wasm_bindgen(method, catch, js_name = GatekeeperUserImpl)]
    fn user(this: &Exports, options: &JsValue) -> Result<JsValue, JsValue>;

    type AccountStub;
    #[wasm_bindgen(method, catch)]
    fn begin(this: &AccountStub, callback: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn answer(this: &AccountStub, question: &str) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &AccountStub, question: &str) -> Result<Promise, JsValue>;
}

impl Queue<JsJson> for QueueStub {
    async fn authorize_observation(&self, description: JsJson) -> Result<()> {
        js::settled(self.authorize(&description.0)).await.map(drop)
    }

    async fn submit_action(&self, id: u64, description: JsJson) -> Result<()> {
        js::settled(self.submit(id as f64, &description.0)).await.map(drop)
    }
}

impl VerifierStub {
    /// The host passes only verifiers that this Worker made.
    pub async fn visitor(&self, ctx: &Ctx) -> Result<Visitor<JsBytes>> {
        let account_id = js::settled(self.account_id()).await?.as_string().unwrap_or_default();
        Ok(Visitor { account: account_client(ctx, &account_id)?, account_id })
    }
}

/// Fails for an id that the namespace did not make.
pub fn account_client(ctx: &Ctx, id: &str) -> Result<AccountClient<JsBytes>> {
    let namespace = Accounts(ctx.exports().accounts());
    let id = namespace.0.id_from_string(id).map_err(js::error)?;
    Ok(AccountClient::new(Rc::new(Link { namespace, id })))
}

/// Gives the new account's connect link.
pub async fn new_account(ctx: &Ctx, callback: &JsValue) -> Result<JsValue> {
    let namespace = Accounts(ctx.exports().accounts());
    let account = namespace.0.new_unique_id().and_then(|id| namespace.get(&id));
    js::settled(account.and_then(|account| account.begin(callback))).await
}

struct Accounts(DurableObjectNamespace);

impl Accounts {
    fn get(&self, id: &DurableObjectId) -> Result<AccountStub, JsValue> {
        self.0.get(id).map(JsCast::unchecked_into)
    }
}

/// Each call gets a new stub, because one stays broken once its object has been reset.
struct Link {
    namespace: Accounts,
    id: DurableObjectId,
}

impl AccountLink<JsBytes> for Link {
    fn ask(&self, question: &str) -> LocalBoxFuture<'static, Result<String, CallError>> {
        let answer = called(self.namespace.get(&self.id).and_then(|account| account.answer(question)));
        async { Ok(answer.await?.as_string().unwrap_or_default()) }.boxed_local()
    }

    /// The answer is an array of the text and then the pages.
    fn list(&self, question: &str) -> LocalBoxFuture<'static, Result<(String, Vec<JsBytes>), CallError>> {
        let answer = called(self.namespace.get(&self.id).and_then(|account| account.list(question)));
        async {
            let mut items = answer.await?.unchecked_into::<Array>().into_iter();
            let text = items.next().and_then(|text| text.as_string()).unwrap_or_default();
            Ok((text, items.map(|page| JsBytes(page.unchecked_into())).collect()))
        }
        .boxed_local()
    }
}

pub struct HostOfAccount(pub Ctx);

impl HostOfAccount {
    pub fn account_id(&self) -> String {
        let state: &DurableObjectState = self.0.unchecked_ref();
        state.id().and_then(|id| id.to_string()).expect_throw("a Durable Object has an id")
    }

    pub fn keep_callback(&self, callback: &JsValue) -> Result<()> {
        self.0.storage().kv().put_value(CALLBACK, callback).map_err(js::error)
    }

    fn start(&self, call: Callback) -> Result<Promise, JsValue> {
        let stub: CallbackStub = self.0.storage().kv().get_value(CALLBACK)?.unchecked_into();
        let date = |at: Option<Millis>| at.map(|at| Date::new(&(at as f64).into()));
        match call {
            Callback::Complete { expires_at } => {
                let options = format!(r#"{{"props":{{"accountObjectId":"{}"}}}}"#, self.account_id());
                stub.complete(self.0.exports().user(&js_sys::JSON::parse(&options)?)?, date(expires_at))
            }
            Callback::ReconnectComplete { stage_id, expires_at } => {
                stub.reconnect_complete(&stage_id, date(expires_at))
            }
            Callback::CredentialsRestored { expires_at } => stub.credentials_restored(date(expires_at)),
            Callback::CredentialsExpired => stub.credentials_expired(),
        }
    }
}

impl AccountHost for HostOfAccount {
    fn set_alarm(&self, at: Option<Millis>) -> LocalBoxFuture<'static, Result<()>> {
        let storage = self.0.storage();
        done(match at {
            Some(at) => storage.set_alarm(Date::new(&(at as f64).into()), Object::new()),
            None => storage.delete_alarm(Object::new()),
        })
    }

    fn erase(&self) -> LocalBoxFuture<'static, Result<()>> {
        done(self.0.storage().delete_all())
    }

    fn call_back(&self, call: Callback) -> LocalBoxFuture<'static, Result<Option<String>, CallError>> {
        let answer = called(self.start(call));
        async { Ok(js::json_text(&answer.await?).filter(|answer| answer != "null")) }.boxed_local()
    }
}

fn done(call: Result<Promise, JsValue>) -> LocalBoxFuture<'static, Result<()>> {
    js::settled(call).map(|outcome| outcome.map(drop)).boxed_local()
}
