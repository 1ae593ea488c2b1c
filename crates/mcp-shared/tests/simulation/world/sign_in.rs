//! A user in their browser.

use std::rc::Rc;

use mcp_shared::account::{Fields, Page};
use mcp_shared::oauth::Return;
use mcp_shared::{Result, Secret, fail, json};
use url::Url;

use super::deployment::{Login, endpoint_at};
use super::secrets::{Purpose, assert_clean};
use super::server::HOSTS;
use super::terms::Terms;
use super::{Bound, Object, World};

impl World {
    pub async fn connect(self: &Rc<Self>) -> Result<()> {
        self.follow(&self.first_link().await?).await
    }

    /// A host that stages reconnects has yet to commit this one.
    pub async fn reconnect(self: &Rc<Self>) -> Result<()> {
        self.follow(&self.user().account().reconnect().await?).await
    }

    pub async fn first_link(self: &Rc<Self>) -> Result<String> {
        self.in_account(async |account| account.begin().await).await
    }

    pub async fn open(self: &Rc<Self>, link: &str) -> Result<Page> {
        let host = self.deployment.borrow().host;
        let mut form = format!("url={}", endpoint_at(host));
        if let Login::Key(header) = self.setup.auth {
            let key = self.secrets.issue(Purpose::ApiKey, host, self.secrets.new_family());
            form += &format!("&api_key_header={header}&api_key={key}");
        }
        let fields = (!self.setup.is_portal).then(|| Fields::parse(&form));
        shown(self.user().account().open_link(Secret::new(link.rsplit('/').next().unwrap()), fields).await?)
    }

    /// Signs in at the authorization server, and comes back.
    pub async fn consent(self: &Rc<Self>, url: &str) -> Result<Page> {
        let url = Url::parse(url).unwrap();
        let host = HOSTS.into_iter().find(|host| url.host_str().unwrap().ends_with(host)).unwrap();
        let (_, state) = url.query_pairs().find(|(name, _)| name == "state").unwrap();
        let nonce = Secret::new(state.rsplit(':').next().unwrap());
        let code = Secret::new(self.secrets.issue(Purpose::Code, host, self.secrets.new_family()));
        shown(
            self.user()
                .account()
                .finish_sign_in(nonce, Return { code: Some(code), ..Return::default() }, None)
                .await?,
        )
    }

    /// Gives the new binding's index.
    pub async fn bind(self: &Rc<Self>, terms: Terms) -> Result<usize> {
        let endpoint = endpoint_at(self.deployment.borrow().host);
        let mut url = format!("{endpoint}#{}", terms.fragment(self.setup.is_portal));
        if let Some(request) = terms.permit_request() {
            url = self.user().permit(&url, &request).await?;
        }
        let (props, _) = self.user().bind(&url).await?;
        trace!("binding {} is {url}", self.binding_count());
        self.ledger.binding_is_made(self.binding_count(), terms, &props);
        self.bindings.borrow_mut().push(Rc::new(Bound { object: Object::default(), terms, props }));
        Ok(self.binding_count() - 1)
    }

    async fn follow(self: &Rc<Self>, link: &str) -> Result<()> {
        let page = match self.open(link).await? {
            Page::Redirect(url) => self.consent(&url).await?,
            page => page,
        };
        if matches!(page, Page::Done(_)) { Ok(()) } else { fail!("{page:?}") }
    }
}

fn shown(page: Page) -> Result<Page> {
    trace!("the browser shows {page:?}");
    assert_clean("a page", &json::write(&page));
    Ok(page)
}
