//! `resources/read`, for a link that a tool's result gave (2025-11-25, "Reading Resources").

use std::rc::Rc;

use super::call::name_header;
use super::channel::Rpc;
use super::message::Method;
use super::retry::Purpose;
use super::{Channel, Client, Failure, Lease, LeaseSource};
use crate::base::clearance::Observed;
use crate::base::limits;
use crate::base::ports::{Field, Json, Runtime};

impl<R: Runtime> Client<R> {
    /// Gives the `ok` result that a Gadget gets, with each of the resource's contents as an embedded resource.
    pub async fn read_resource(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
        uri: &str,
        _: &Observed,
    ) -> Result<R::Json, Failure> {
        let began = self.runtime().now();
        let read = async |channel: &Channel<R>| {
            let mirrored = &[name_header(uri)];
            let rpc = Rpc {
                mirrored,
                reply_limit: limits::REPLY_BYTES,
                ..channel.rpc(Method::ReadResource { uri })
            };
            channel.await_result(&rpc, began).await
        };
        let result = self.send_with_retry(account, lease, Purpose::Upkeep, read).await?;
        let contents = result.value.get(Field::Contents).and_then(|contents| contents.items());
        let contents = contents.ok_or_else(|| Failure::unreadable("its resource has no contents"))?;

        let kind = R::Json::string("resource");
        let embed = |resource| R::Json::object(&[(Field::Type, &kind), (Field::Resource, resource)]);
        let blocks = Vec::from_iter(contents.iter().map(embed));
        let texts =
            Vec::from_iter(contents.iter().filter_map(|resource| resource.string_member(Field::Text)));
        Ok(R::Json::object(&[
            (Field::Status, &R::Json::string("ok")),
            (Field::Content, &R::Json::array(&blocks)),
            (Field::Text, &R::Json::join_lines(&texts)),
        ]))
    }
}
