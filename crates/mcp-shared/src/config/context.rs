//! What every part of the gatekeeper is given.

use std::rc::Rc;

use crate::base::ports::Runtime;
use crate::base::{Result, fail};
use crate::config::audit;
use crate::config::connector::{Connector, Preset, Resource};
use crate::config::settings::Settings;
use crate::policy::address_policy::AddressPolicy;
use crate::policy::endpoint::Endpoint;

#[derive(Clone)]
pub struct Context<R> {
    pub runtime: R,
    pub settings: Settings,
    pub connector: Rc<dyn Connector>,
    pub(crate) address_policy: AddressPolicy,
}

impl<R: Runtime> Context<R> {
    pub fn new(runtime: R, settings: Settings, connector: Rc<dyn Connector>) -> Self {
        Self { runtime, address_policy: settings.address_policy(), settings, connector }
    }

    pub fn base_url(&self) -> Result<String> {
        self.settings.base_url(self.connector.path())
    }

    /// The deployment's server, if it has one. A wrong setting is logged.
    pub fn preset(&self) -> Result<Option<&Preset>> {
        self.connector.preset().inspect_err(|error| audit::wrong_setting(&self.runtime, error))
    }

    /// Whether users choose their own server.
    pub fn has_form(&self) -> bool {
        matches!(self.connector.preset(), Ok(None))
    }

    /// The host asks for these often, so this is where an administrator finds a wrong setting logged.
    pub fn resources(&self) -> Vec<Resource> {
        let mut problems = vec![
            self.connector.preset().err(),
            self.settings.allows_insecure().err(),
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
