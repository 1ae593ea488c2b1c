//! What an account, a binding or a user starts with: the platform, the settings and the connector.

use std::rc::Rc;

use crate::base::memory::Memory;
use crate::base::ports::{Runtime, Store};
use crate::base::records::Records;
use crate::base::{Result, fail};
use crate::config::audit::{self, Subject};
use crate::config::connector::{Connector, Preset, Resource};
use crate::config::servers::ServerList;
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
    /// Empty in the portal Worker.
    pub servers: Rc<ServerList>,
    pub(crate) subject: Subject,
    pub(crate) http: Http<R>,
}

impl<R: Runtime> Context<R> {
    pub fn new(runtime: R, settings: Settings, connector: Rc<dyn Connector>) -> Self {
        let servers = match connector.preset() {
            Ok(None) => ServerList::read(&settings),
            _ => ServerList::default(),
        };
        let with_headers = servers.listed().iter().filter(|entry| !entry.headers.is_empty());
        let http = Http {
            runtime: runtime.clone(),
            memory: Memory::of_entrypoint(runtime.clone()),
            address_policy: settings.address_policy(),
            pinned_urls: with_headers.map(|entry| entry.endpoint.url().clone()).collect(),
        };
        Self { runtime, settings, connector, servers: servers.into(), subject: Subject::default(), http }
    }

    /// The same for a Durable Object, which works for one account and has storage.
    pub(crate) fn for_object(mut self, account_id: &str, store: Rc<dyn Store<R::Bytes>>) -> Self {
        self.http.memory = Memory::of_object(self.runtime.clone(), account_id, store);
        self.for_account(account_id)
    }

    /// The same, with this account in each event.
    pub(crate) fn for_account(mut self, account_id: &str) -> Self {
        self.subject.account_id = Some(account_id.into());
        self
    }

    /// The same, with this binding in each event.
    pub(crate) fn for_binding(mut self, binding_id: String) -> Self {
        self.subject.binding_id = Some(binding_id);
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

    /// What an administrator has set up for exactly this endpoint.
    pub(crate) fn preset_of(&self, endpoint: &Endpoint) -> Option<&Preset> {
        let portal = self.connector.preset().ok().flatten();
        portal.filter(|portal| portal.endpoint == *endpoint).or_else(|| self.servers.get(endpoint))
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
            self.settings.has_allow_list().err(),
        ];
        problems.dedup();
        for problem in problems.iter().flatten().chain(self.servers.problems()) {
            audit::wrong_setting(&self.runtime, problem);
        }
        let listed = self.servers.resources().into_iter().map(|(_, resource)| resource);
        listed.chain(self.connector.resources()).collect()
    }

    /// The kinds of resource that an account on `endpoint` can bind, with its own entry first.
    pub(crate) fn resources_at(&self, endpoint: &Endpoint) -> Vec<Resource> {
        let own = self.servers.resources().into_iter().find(|(listed, _)| *listed == endpoint);
        own.map(|(_, resource)| resource).into_iter().chain(self.connector.resources()).collect()
    }

    /// Fails once the deployment has unset its portal, pointed it elsewhere, or stopped allowing the server.
    pub(crate) fn check_allowed(&self, endpoint: &Endpoint) -> Result<()> {
        if self.preset()?.is_some_and(|preset| preset.endpoint != *endpoint) {
            fail!(
                "This deployment now uses another portal. Reconnect the account, then add the connection again."
            );
        }
        self.servers.check(endpoint)
    }
}
