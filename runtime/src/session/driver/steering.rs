//! Watching a session, and steering its migrations.

use std::time::Duration;

use super::{Driver, side::Side};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, printable},
    membership::{ControlError, Migration, Phase, Ticket, Urgency},
    replica::Backup,
    session::ending::EndReason,
};

impl Driver {
    /// This player.
    pub fn me(&self) -> PlayerId {
        self.node.me()
    }

    /// Whether this machine is the host.
    pub fn is_host(&self) -> bool {
        self.node.is_host()
    }

    /// Where the session stands.
    pub fn phase(&self) -> Phase {
        self.node.phase()
    }

    /// How long a program with nothing to draw can sleep before its next
    /// [`update`](crate::Session::update). Ask just before sleeping.
    ///
    /// It is the time to the session's next deadline, such as a tick, a heartbeat or a call to
    /// send. An arriving message wakes nobody, so it is never longer than a tick, and is a few
    /// milliseconds during a join or a migration.
    pub fn next_update_in(&self) -> Duration {
        let has_ended = self.node.has_ended();
        let must_leave = self.leaving.is_some() && !has_ended && !self.node.is_leaving();
        if must_leave || self.state.ending.is_some() {
            return Duration::ZERO;
        } else if has_ended {
            return self.node.settings().tick_interval();
        }
        let own = match &self.side {
            Side::Host(host) => host.poll_timeout(self.node.now().time),
            Side::Client(client) => client.poll_timeout(&self.node, &self.state.requests),
        };
        let own = self
            .state
            .sampler
            .poll_timeout()
            .map_or(own, |step| step.min(own));
        let wait = own.min(self.node.poll_timeout()) - (LocalTime::default() + self.lanes.now());
        wait.min(self.node.settings().tick_interval())
    }

    /// What another player needs to join. It names the host and the next few in line, and works
    /// while any of them plays. `None` until this player is in the game, after it, and
    /// [offline](crate::Config::offline).
    pub fn ticket(&self) -> Option<Ticket> {
        if self.node.settings().offline {
            return None;
        }
        self.node.ticket(&self.state.replica.session)
    }

    /// The next hosts, best first.
    pub fn candidates(&self) -> &[PlayerId] {
        self.state.replica.session.next_hosts()
    }

    /// The candidates who are sent hidden and private fields.
    pub fn heirs(&self) -> &[PlayerId] {
        self.state.replica.session.heirs()
    }

    /// In a game with [views](crate::View), each heir's copy of the whole world. The host refreshes these figures four
    /// times a second.
    pub fn backups(&self) -> impl Iterator<Item = Backup> {
        self.state
            .replica
            .session
            .backups
            .iter()
            .map(|(_, &backup)| backup)
    }

    /// The migration that is under way.
    pub fn migration(&self) -> Option<&Migration> {
        self.node.migration().current()
    }

    /// The last migration that finished.
    pub fn last_migration(&self) -> Option<&Migration> {
        self.node.migration().last()
    }

    /// The highest epoch that this machine has heard of, from any player.
    pub fn last_seen_epoch(&self) -> Epoch {
        self.node.highest_epoch()
    }

    /// Starts to leave. A host hands over first, to the player named in a
    /// [`hand_over`](Self::hand_over) that is under way if there is one. A client waits until
    /// the host has its last writes and calls. Go on updating until
    /// [`Event::Ended`](crate::Event::Ended).
    pub fn leave(&mut self) {
        let urgency = if self.node.settings().offline {
            Urgency::AtOnce
        } else {
            Urgency::Graceful
        };
        self.leaving = self.leaving.max(Some(urgency));
    }

    /// Whether this player has asked to [`leave`](Self::leave).
    pub fn is_leaving(&self) -> bool {
        self.leaving.is_some()
    }

    /// Starts to pass the role to a player, or to the next in line, and stays in the game. It ends
    /// in [`Event::LostHost`](crate::Event::LostHost) or
    /// [`Event::HandoverFailed`](crate::Event::HandoverFailed).
    ///
    /// # Errors
    ///
    /// If this is not the host, or there is nobody to take over.
    pub fn hand_over(&mut self, to: Option<PlayerId>) -> Result<(), ControlError> {
        self.node.hand_over(to, &self.state.replica)
    }

    /// Has a [stranded](crate::Event::Stranded) player stop waiting, and host in the next update.
    ///
    /// If this machine is not whole, hidden state is lost, and every later save of this game says
    /// so. If the others come back, one side's play since now is dropped.
    ///
    /// # Errors
    ///
    /// If this player is not stranded, or holds only a [view](crate::View) of the world.
    pub fn play_on(&mut self) -> Result<(), ControlError> {
        self.node.play_on(&self.state.replica)
    }

    /// Says whether this player should host. One who should not, such as a phone on a poor link,
    /// is ranked last, and hosts only if nobody else can.
    pub fn set_fit_to_host(&mut self, fit: bool) {
        self.node.set_fit_to_host(fit);
    }

    /// Says that the game is out of sight, where its system may slow or stop it. The player is then
    /// [unfit to host](Self::set_fit_to_host), and a host hands over as soon as someone is fit.
    ///
    /// A hidden browser tab is in the background without this.
    pub fn set_in_background(&mut self, is_in_background: bool) {
        self.background.declare(is_in_background);
    }

    /// In manual mode, takes the role that this player was elected to, in the next update.
    ///
    /// # Errors
    ///
    /// If this player is not the one elected.
    pub fn become_host(&mut self) -> Result<(), ControlError> {
        self.node.become_host()
    }

    /// In manual mode, asks for an [`Event::HostReady`](crate::Event::HostReady) once the elected
    /// player hosts.
    ///
    /// # Errors
    ///
    /// If no migration is under way.
    pub fn wait_for_host(&mut self) -> Result<(), ControlError> {
        self.node.migration_mut().wait_for_host()
    }

    /// In manual mode, starts to take the new host's ticks.
    ///
    /// # Errors
    ///
    /// If the new host has not taken over yet.
    pub fn reconnect_to_host(&mut self) -> Result<(), ControlError> {
        self.node.reconnect_to_host()
    }

    /// Takes every remaining step of this migration as soon as it can be taken: `become_host` if
    /// this player is elected, and otherwise `wait_for_host` and `reconnect_to_host`. Outside
    /// manual mode it is called for you.
    ///
    /// # Errors
    ///
    /// If no migration is under way.
    pub fn run_migration(&mut self) -> Result<(), ControlError> {
        self.node.migration_mut().run()
    }

    /// Gives up on this migration and leaves the game. The other players go on without this one,
    /// which first passes on any hidden state that they lack.
    ///
    /// # Errors
    ///
    /// If no migration is under way.
    pub fn abort_migration(&mut self, reason: &str) -> Result<(), ControlError> {
        self.node.migration().check_migrating()?;
        if self.node.is_needed(&self.state.replica) {
            self.abort_reason = Some(printable(reason));
            self.leave();
        } else {
            self.state
                .end(&mut self.node, EndReason::Aborted(printable(reason)));
        }
        Ok(())
    }

    /// Says that `host` has gone, for a game that learns it sooner than `host_timeout` would. A
    /// silence of 300 ms then confirms it. It does nothing if that player is heard, or is not the
    /// host.
    pub fn report_host_lost(&mut self, host: PlayerId) {
        self.node.report_host_lost(host);
    }
}
