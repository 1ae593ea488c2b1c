//! What an account, a binding or a user starts with: the platform, the settings and the connector.

use std::rc::Rc;

use crate::base::memory::Memory;
use crate::base::ports::{Runtime, Store};
use crate::base::records::Records;
use crate::base::{Result, fail};
use crate::config::audit;
use crate::config::connector::{Connector, Preset, Resource};
use crate::config::settings::Settings;
use crate::net::http::Http;
use crate::net::mcp;
use crate::net::oauth::Application;
use crate::policy::endpoint::Endpoint;

#[derive(Clone)]
pub struct Context<R: Runtime> {
    pub runtime: R,
    pub settings: Settings,
    pub connector: Rc<dyn Connector>,
    pub(crate) http: Http<R>,
}

impl<R: Runtime> Context<R> {
    pub fn new(runtime: R, settings: Settings, connector: Rc<dyn Connector>) -> Self {
        let http = Http {
            runtime: runtime.clone(),
            memory: Memory::of_entrypoint(runtime.clone()),
            address_policy: settings.address_policy(),
        };
        Self { runtime, settings, connector, http }
    }

    /// The same for a Durable Object, which works for one account and has storage.
    pub(crate) fn for_object(mut self, account_id: &str, store: Rc<dyn Store<R::Bytes>>) -> Self {
        self.http.memory = Memory::of_object(self.runtime.clone(), account_id, store);
        self
    }

    pub fn memory(&self) -> &Rc<Memory<R>> {
        &self.http.memory
    }

    pub fn base_url(&self) -> Result<String> {
        self.settings.base_url(self.connector.path())
    }

    /// An MCP client that keeps its session in `store`.
    pub(crate) fn mcp_client(&self, store: Rc<dyn Store<R::Bytes>>) -> Rc<mcp::Client<R>> {
        mcp::Client::new(self.http.clone(), self.settings.client_name(), Records::new(store))
    }

    /// This Worker as authorization servers know it.
    pub fn application(&self) -> Result<Application> {
        Ok(Application {
            name: self.settings.client_name(),
            base_url: self.base_url()?,
            published_metadata_url: self.settings.client_metadata_url(),
        })
    }

    /// The deployment's server, if it has one. A wrong setting is logged.
    pub fn preset(&self) -> Result<Option<&Preset>> {
        self.connector.preset().inspect_err(|error| audit::wrong_setting(&self.runtime, error))
    }

    /// Whether the deployment chooses the server, even if its settings are wrong. Otherwise users do, on a form.
    pub fn is_portal(&self) -> bool {
        !matches!(self.connector.preset(), Ok(None))
    }

    /// Whether people's permissions for tools count.
    pub(crate) fn heeds_permissions(&self) -> bool {
        self.settings.allows_permissions() == Ok(true)
    }

    /// The host asks for these often, so this is where an administrator finds a wrong setting logged.
    pub fn resources(&self) -> Vec<Resource> {
        let mut problems = vec![
            self.connector.preset().err(),
            self.settings.allows_insecure().err(),
            self.settings.allows_permissions().err(),
            self.settings.client_metadata_url().err(),
            self.base_url().err(),
        ];
        problems.dedup();
        problems.iter().flatten().for_each(|problem| audit::wrong_setting(&self.runtime, problem));
        self.connector.resources()
    }

    /// Fails once the deployment has unset its portal or pointed it elsewhere.
    pub(crate) fn check_serves(&self, endpoint: &Endpoint) -> Result<()> {
        if self.preset()?.is_some_and(|preset| preset.endpoint != *endpoint) {
            fail!(
                "This deployment now uses another portal. Reconnect the account, then add the connection again."
            );
        }
        Ok(())
    }
}
