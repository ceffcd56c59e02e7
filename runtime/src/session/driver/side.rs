//! Whether this machine hosts, as a type.

use std::mem;

use crate::{
    ids::{Term, Version},
    interest::Interest,
    membership::Takeover,
    replica::CallId,
    session::{
        client::ClientLoop,
        host::HostLoop,
        objects::{HostControls, Types},
        state::{Shared, State},
    },
};

pub(super) enum Side {
    Host(Box<HostLoop>),
    Client(Box<ClientLoop>),
}

impl Side {
    pub(super) fn client(client: ClientLoop) -> Self {
        Self::Client(Box::new(client))
    }

    pub(super) fn controls(&mut self) -> Option<&mut HostControls> {
        match self {
            Self::Host(host) => Some(host.controls()),
            Self::Client(_) => None,
        }
    }

    pub(super) fn interest(&self) -> Option<&Interest> {
        match self {
            Self::Host(host) => Some(host.interest()),
            Self::Client(_) => None,
        }
    }

    /// Starts to host `term`. The client's loop is given back, for the host's to take over from.
    pub(super) fn promote(
        &mut self,
        term: Term,
        takeover: Option<Takeover>,
        shared: &mut Shared<'_>,
    ) -> (&mut HostLoop, ClientLoop) {
        let Self::Client(client) = self else {
            unreachable!("only a client is promoted");
        };
        let replica = &mut shared.state.replica;
        replica.promote(term);
        let host = HostLoop::new(takeover, client, shared.node, replica);
        match (mem::replace(self, Self::Host(Box::new(host))), self) {
            (Self::Client(client), Self::Host(host)) => (host, *client),
            _ => unreachable!("they have just changed places"),
        }
    }

    /// Stops hosting, if this machine does.
    pub(super) fn demote(&mut self, types: &Types, state: &mut State) -> &mut ClientLoop {
        match self {
            Self::Client(client) => client,
            Self::Host(host) => {
                state.last_calls = host.calls_on_their_way(&state.replica.session);
                let Version { term, tick } = state.replica.version().unwrap_or_default();
                state.deliveries.handle_removal(
                    term.nonce,
                    CallId {
                        enqueued: tick,
                        number: u64::MAX,
                    },
                );
                *self = Self::client(host.successor_loop(types));
                self.demote(types, state)
            }
        }
    }
}
