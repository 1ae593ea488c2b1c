//! The stateless entrypoints: the pages, the vendor, and a user with their picker.

use js_sys::Array;
use mcp_shared::{Context, Result, Secret, User, limits};
use wasm_bindgen::prelude::*;

use crate::js::{self, Ctx};
use crate::owner::Answer;
use crate::ports::{Workerd, account_client, new_account};
use crate::{Deployment, faults, pages};

/// Room for the most tools and limits that a grant can have.
const RESOURCE_URL_BYTES: usize = 512 * 1024;

#[wasm_bindgen]
pub struct EntrypointState {
    cx: Context<Workerd>,
    ctx: Ctx,
}

#[wasm_bindgen]
impl EntrypointState {
    #[wasm_bindgen(constructor)]
    pub fn new(deployment: Deployment, ctx: Ctx) -> Self {
        Self { cx: deployment.context(), ctx }
    }

    pub fn fetch(&self, request: web_sys::Request) -> Answer {
        let (cx, ctx) = (self.cx.clone(), self.ctx.clone());
        Answer::of(async move { pages::serve(&cx, &ctx, &request).await })
    }

    #[wasm_bindgen(js_name = describeVendor)]
    pub fn describe_vendor(&self) -> Answer {
        Answer::ready(js::value_of(&self.cx.connector.vendor()))
    }

    pub fn resources(&self) -> Answer {
        Answer::ready(js::value_of(&self.cx.resources()))
    }

    #[wasm_bindgen(js_name = baseTypes)]
    pub fn base_types(&self) -> Answer {
        Answer::ready(Ok(mcp_schema::BASE_TYPES.into()))
    }

    #[wasm_bindgen(js_name = isPortal)]
    pub fn is_portal(&self) -> Answer {
        Answer::ready(Ok(self.cx.is_portal().into()))
    }

    /// Gives the connect link.
    #[wasm_bindgen(js_name = connectAccount)]
    pub fn connect_account(&self, callback: JsValue) -> Answer {
        let ctx = self.ctx.clone();
        Answer::of(async move { new_account(&ctx, &callback).await })
    }

    #[wasm_bindgen(js_name = describeUser)]
    pub fn describe_user(&self) -> Answer {
        self.as_user(async |user| js::value_of(&user.describe().await?))
    }

    #[wasm_bindgen(js_name = userResources)]
    pub fn user_resources(&self) -> Answer {
        self.as_user(async |user| js::value_of(&user.resources().await))
    }

    /// Gives the binding's props and its kind of resource.
    pub fn bind(&self, resource_url: JsValue) -> Answer {
        self.as_user(async move |user| {
            let resource_url = bounded(&resource_url)?;
            faults::trigger("fault@entrypoint:", &resource_url);
            let (props, resource) = user.bind(&resource_url).await?;
            Ok(Array::of2(&js::value_of(&props)?, &js::value_of(&resource)?).into())
        })
    }

    /// Gives the connect link.
    pub fn reconnect(&self) -> Answer {
        self.as_user(async |user| user.account().reconnect().await.map(JsValue::from))
    }

    #[wasm_bindgen(js_name = commitReconnect)]
    pub fn commit_reconnect(&self, stage_id: JsValue) -> Answer {
        let stage_id = Secret::new(js::short_string(&stage_id, limits::FIELD_BYTES).unwrap_or_default());
        self.as_user(async |user| user.account().commit(stage_id).await.map(|()| JsValue::UNDEFINED))
    }

    pub fn revoke(&self) -> Answer {
        self.as_user(async |user| user.account().revoke().await.map(|()| JsValue::UNDEFINED))
    }

    #[wasm_bindgen(js_name = describePicker)]
    pub fn describe_picker(&self) -> Answer {
        self.as_user(async |user| js::value_of(&user.describe_picker().await?))
    }

    #[wasm_bindgen(js_name = listServers)]
    pub fn list_servers(&self) -> Answer {
        self.as_user(async |user| js::value_of(&user.list_servers().await?))
    }

    #[wasm_bindgen(js_name = listAgain)]
    pub fn list_again(&self) -> Answer {
        self.as_user(async |user| user.list_again().await.map(|()| JsValue::UNDEFINED))
    }

    #[wasm_bindgen(js_name = listTools)]
    pub fn list_tools(&self, server: JsValue) -> Answer {
        let server = js::short_string(&server, limits::TOOL_NAME_CHARS);
        self.as_user(async |user| Ok(user.list_tools(server).await?.0))
    }

    pub fn preview(&self, request: JsValue) -> Answer {
        let request = js::plain_json(&request, RESOURCE_URL_BYTES).unwrap_or_default().as_string();
        self.as_user(async |user| Ok(user.preview(&request.unwrap_or_default()).await?.0))
    }

    #[wasm_bindgen(js_name = readChoice)]
    pub fn read_choice(&self, resource_url: JsValue) -> Answer {
        self.as_user(async move |user| js::value_of(&user.read_choice(&bounded(&resource_url)?).await?))
    }

    #[wasm_bindgen(js_name = resourceUrl)]
    pub fn resource_url(&self, choice: JsValue) -> Answer {
        let choice = js::plain_json(&choice, RESOURCE_URL_BYTES).unwrap_or_default().as_string();
        self.as_user(async |user| user.resource_url(&choice.unwrap_or_default()).await.map(JsValue::from))
    }

    #[wasm_bindgen(js_name = offerReconnect)]
    pub fn offer_reconnect(&self) -> Answer {
        self.as_user(async |user| user.offer_reconnect().await.map(|()| JsValue::UNDEFINED))
    }

    pub fn permit(&self, resource_url: JsValue, request: JsValue) -> Answer {
        let request = js::plain_json(&request, RESOURCE_URL_BYTES).unwrap_or_default().as_string();
        self.as_user(async move |user| {
            user.permit(&bounded(&resource_url)?, &request.unwrap_or_default()).await.map(JsValue::from)
        })
    }

    fn as_user(&self, work: impl AsyncFnOnce(User<Workerd>) -> Result<JsValue> + 'static) -> Answer {
        let id = js::member(&self.ctx.props(), "accountObjectId").as_string().unwrap_or_default();
        let user = account_client(&self.ctx, &id).map(|account| User::new(self.cx.clone(), id, account));
        Answer::of(async move { work(user?).await })
    }
}

/// A URL is never cut, since what is left of it might grant more.
fn bounded(resource_url: &JsValue) -> Result<String> {
    let url =
        js::short_string(resource_url, RESOURCE_URL_BYTES).filter(|url| url.len() <= RESOURCE_URL_BYTES);
    let problem =
        || format!("A resource URL must be a string of at most {}.", limits::size(RESOURCE_URL_BYTES));
    url.ok_or_else(|| mcp_shared::Error::new(problem()))
}
