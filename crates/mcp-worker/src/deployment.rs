//! What makes one Worker differ from the other. The shell asks for it whenever it builds an object's state.

use std::rc::Rc;

use mcp_shared::{Connector, Context, Settings};
use wasm_bindgen::prelude::*;

use crate::ports::{Env, Workerd};

/// A Worker's connector and settings. Each Worker exports a function `deployment(env)` that makes one.
#[wasm_bindgen]
pub struct Deployment {
    settings: Settings,
    connector: Rc<dyn Connector>,
}

impl Deployment {
    pub fn new<C: Connector + 'static>(env: JsValue, connector: impl FnOnce(Settings) -> C) -> Self {
        let settings = Settings::new(Rc::new(Env(env)));
        Self { connector: Rc::new(connector(settings.clone())), settings }
    }

    pub(crate) fn context(self) -> Context<Workerd> {
        Context::new(Workerd, self.settings, self.connector)
    }
}
