//! How a driver begins, and how it ends when its program does.

use super::{Driver, background::Background, side::Side};
use crate::{
    ids::{LocalTime, random_bytes},
    membership::{Message, Node, Urgency},
    net::Lanes,
    replica::Snapshot,
    session::{
        client::ClientLoop,
        config::Config,
        ending::EndReason,
        event::Event,
        game::Game,
        host::HostLoop,
        room::RoomKeeper,
        start_error::StartError,
        state::{Shared, State},
    },
    store::Store,
};

/// Ends the session if an update does not finish, so that its half-made tick is never sent.
struct EndOnPanic<'a>(Option<&'a mut Driver>);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        if let Some(driver) = &mut self.0 {
            driver.crash();
        }
    }
}

impl Driver {
    /// A driver that is in no game yet. `saved` is the one that it is about to host, if any.
    pub(super) fn new(
        game: &Game,
        mut config: Config,
        saved: Option<&Snapshot>,
    ) -> Result<Self, StartError> {
        config.check()?;
        let (types, code) = game.build()?;
        let mut transport = config.open_transport(&game.name, saved)?;
        if !transport.contact().is_within_bounds() {
            return Err(StartError::Setting {
                setting: "transport",
                range: "one whose route is at most 512 bytes",
            });
        }
        transport.keep_alive(Message::KeepAlive.encode(), 2 * config.settings.heartbeat());
        let seed = match config.seed {
            Some(seed) => seed.to_le_bytes().to_vec(),
            None => random_bytes::<32>().to_vec(),
        };
        let now = LocalTime::default() + transport.now();
        let node = Node::new(transport.contact(), config.settings, &seed, now);
        Ok(Self {
            room: RoomKeeper::new(config.lobby, node.me(), config.is_listed),
            background: Background::new(!node.settings().offline),
            state: State::new(&types, &node),
            side: Side::client(ClientLoop::new(&types, None, 0)),
            types,
            code,
            lanes: Lanes::new(transport, node.settings().limits.max_message_bytes),
            node,
            conversions: game.conversions.clone(),
            leaving: None,
            abort_reason: None,
            has_panicked: false,
            may_step: false,
            reported: Default::default(),
            counters: Default::default(),
        })
    }

    pub(super) fn has_state(&self) -> bool {
        self.state.replica.version().is_some() && !self.has_panicked
    }

    /// Opens the first term of a new session, on whatever the replica holds.
    pub(super) fn found<'a>(
        &'a mut self,
        store: &'a mut dyn Store,
    ) -> (&'a mut HostLoop, ClientLoop, Shared<'a>) {
        let secret_losses = self.state.replica.session.current_rules().secret_losses;
        let ((term, rules), listing) = (self.node.found(secret_losses), self.room.first_listing());
        let (side, mut shared) = self.lend(store);
        let (host, client) = side.promote(term, None, &mut shared);
        let session = &mut shared.state.replica.session;
        session.rules.set((), rules);
        session.listing.set((), listing);
        (host, client, shared)
    }

    pub(super) fn crash(&mut self) {
        self.has_panicked = true;
        while self.node.poll_event().is_some() {}
        self.state.end(&mut self.node, EndReason::Panicked);
        self.room.leave(self.node.me(), &self.state.replica);
        self.run_commands();
    }

    pub(super) fn guarded(&mut self, update: impl FnOnce(&mut Self)) -> Vec<Event> {
        self.guard(update);
        self.state.events.take()
    }

    pub(super) fn guard(&mut self, update: impl FnOnce(&mut Self)) {
        let mut guard = EndOnPanic(Some(self));
        if let Some(driver) = &mut guard.0 {
            update(driver);
        }
        guard.0 = None;
    }
}

/// [`Runner::finish`](super::Runner::finish) in two parts, for the simulator, which cannot block.
#[doc(hidden)]
impl Driver {
    /// Starts to leave as a program does that is exiting.
    pub fn begin_exit(&mut self) {
        self.leaving = Some(Urgency::AtOnce);
    }

    /// Leaves without waiting any longer for the others.
    pub fn end_exit(&mut self) {
        self.state.end(&mut self.node, EndReason::Left);
    }
}
