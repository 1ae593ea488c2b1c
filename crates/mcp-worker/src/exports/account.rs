//! The methods of the account's Durable Object, which the shell forwards here.

use std::rc::Rc;

use js_sys::Array;
use mcp_shared::Account;
use wasm_bindgen::prelude::*;

use crate::js::Ctx;
use crate::owner::Answer;
use crate::ports::{HostOfAccount, Workerd};
use crate::{Deployment, faults};

#[wasm_bindgen]
pub struct AccountState {
    account: Rc<Account<Workerd>>,
    ctx: Ctx,
}

#[wasm_bindgen]
impl AccountState {
    #[wasm_bindgen(constructor)]
    pub fn new(deployment: Deployment, ctx: Ctx) -> Self {
        let host = HostOfAccount(ctx.clone());
        let store = Rc::new(ctx.storage().kv());
        Self { account: Account::new(deployment.context(), host.account_id(), store, Box::new(host)), ctx }
    }

    pub fn begin(&self, callback: JsValue) -> Answer {
        let (account, host) = (self.account.clone(), HostOfAccount(self.ctx.clone()));
        Answer::of(async move {
            let link = account.begin().await?;
            host.keep_callback(&callback).map(|()| link.into())
        })
    }

    pub fn answer(&self, question: String) -> Answer {
        faults::trigger("fault@account:", &question);
        let account = self.account.clone();
        Answer::of(async move { account.answer(&question).await.map(JsValue::from) })
    }

    pub fn list(&self, question: String) -> Answer {
        let account = self.account.clone();
        Answer::of(async move {
            let (listed, pages) = account.list(&question).await?;
            Ok(Array::from_iter(
                [JsValue::from(listed)].into_iter().chain(pages.into_iter().map(|page| page.0.into())),
            )
            .into())
        })
    }

    pub fn alarm(&self) -> Answer {
        let account = self.account.clone();
        Answer::unit(async move { account.alarm().await })
    }
}
