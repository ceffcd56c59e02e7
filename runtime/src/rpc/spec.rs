//! Where an RPC runs, and who may call it.

use crate::{
    ids::{ObjectId, PlayerId},
    membership::Player,
    replica::{RequestError, SessionState},
};

/// Where an RPC's body runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RpcTarget {
    /// On the host.
    Host,
    /// On the object's owner, or on the host if it has none.
    Owner,
    /// On the host and then, if that succeeded, on everyone else.
    All,
}

/// What an `#[rpc(..)]` attribute says.
#[derive(Clone, Copy, Debug)]
pub struct RpcSpec {
    /// The method's name.
    pub name: &'static str,
    /// The names that saved timers may know it by.
    pub aliases: &'static [&'static str],
    /// The names of its arguments.
    pub arguments: &'static [&'static str],
    /// Where it runs.
    pub target: RpcTarget,
    /// Whether players other than the owner may call it.
    pub anyone: bool,
    /// Whether only the host and its timers may call it.
    pub from_host: bool,
    /// Whether it is dropped rather than run late.
    pub unreliable: bool,
    /// What its sender must have been granted.
    pub permission: Option<&'static str>,
}

impl RpcSpec {
    /// Whether `sender` may call it on `object`, in the game that `host` hosts.
    pub(crate) fn authorize(
        &self,
        sender: PlayerId,
        object: ObjectId,
        host: PlayerId,
        session: &SessionState,
    ) -> Result<(), RequestError> {
        if self.from_host && sender != host {
            return Err(RequestError::NotHost);
        }
        let is_outsider = session.owner(object).is_some_and(|owner| owner != sender);
        if is_outsider && sender != host && !self.anyone {
            return Err(RequestError::NotOwner);
        }
        let holds = |name: &&str| {
            Player::find(session, sender).is_some_and(|player| player.has_permission(name))
        };
        match self.permission.filter(|name| !holds(name)) {
            Some(name) => Err(RequestError::NotPermitted(name.to_owned())),
            None => Ok(()),
        }
    }
}
