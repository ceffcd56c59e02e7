//! Carries out what the protocol asks of the transport and of the game.

use super::Driver;
use crate::{
    engine::Store,
    ids::PlayerId,
    protocol::{Command, ProtocolEvent},
    replica::{Changes, RequestError},
    session::{Context, Event, hooks::Hook},
};

impl Driver {
    pub(super) fn run_commands(&mut self) {
        while let Some(command) = self.core.node.poll_command() {
            match command {
                Command::Dial(contact) => self.transport.dial(&contact),
                Command::Send(to, delivery, message) => {
                    self.counters.bytes_sent += message.len() as u64;
                    self.transport.send(to, delivery, message);
                }
                Command::Trust(player) => self.transport.trust(player),
                Command::Close(player) => self.transport.close(player),
                Command::ShutDown => self.transport.shut_down(),
            }
        }
    }

    /// Carries out all that the protocol has asked for.
    pub(super) fn act(&mut self, store: &mut dyn Store) {
        self.run_commands();
        let mut ended = None;
        while let Some(notice) = self.core.node.poll_event() {
            match notice {
                ProtocolEvent::Ended(reason) => ended = Some(reason),
                notice => self.take_notice(notice, store),
            }
        }
        let phase = self.core.node.phase();
        if std::mem::replace(&mut self.phase, phase) != phase {
            self.core.events.push(Event::PhaseChanged { phase });
        }
        if let Some(reason) = ended {
            tracing::debug!("the game ended: {reason}");
            self.core.tasks = Default::default();
            self.room.leave(&self.core.node);
            self.core.events.push(Event::Ended { reason });
        }
    }

    fn take_notice(&mut self, notice: ProtocolEvent, store: &mut dyn Store) {
        let event = match notice {
            ProtocolEvent::Applied {
                changes,
                previous_host,
                resumed,
            } => {
                return self.follow_tick(*changes, previous_host, resumed, store);
            }
            ProtocolEvent::Promoted {
                previous,
                departure,
                secrets_lost,
            } => {
                return self
                    .enter(store)
                    .take_over(previous, departure, secrets_lost);
            }
            ProtocolEvent::Demoted => return self.enter(store).give_up_hosting(),
            ProtocolEvent::WritesTaken(number) => {
                return self.core.owner_writes.acknowledge(number);
            }
            ProtocolEvent::HostElected(elected) => Event::HostElected {
                elected,
                is_local: elected == self.core.node.me(),
            },
            ProtocolEvent::HostReady(host) => Event::HostReady { host },
            ProtocolEvent::HandoverFailed => Event::HandoverFailed,
            ProtocolEvent::Unconfirmed(request) => Event::RequestFailed {
                request,
                error: RequestError::Unconfirmed,
            },
            ProtocolEvent::Ended(reason) => Event::Ended { reason },
        };
        self.core.events.push(event);
    }

    fn follow_tick(
        &mut self,
        changes: Changes,
        previous_host: Option<PlayerId>,
        resumed: bool,
        store: &mut dyn Store,
    ) {
        let started = self.transport.now();
        let mut cx = self.enter(store);
        let new = cx.host();
        let replaced = previous_host.filter(|&previous| previous != new);
        if previous_host.is_none() {
            cx.emit(Event::Joined);
        }
        let edits = cx.restore_tick(changes, replaced.is_some());
        if resumed {
            cx.offer_all_writes();
        }
        if let Some(previous) = replaced {
            cx.emit(Event::HostChanged { previous, new });
            cx.run_hook_everywhere(&Hook::HostChanged { previous, new });
        }
        cx.report_session(&edits);
        cx.emit(Event::Ticked { tick: cx.tick() });
        // Hooks and RPCs may have written to owner fields, and the next frame may be waiting.
        cx.deferring_hooks(Context::collect_writes);
        self.is_ticket_stale |=
            resumed || !edits.succession.is_empty() || !edits.players.is_empty();
        self.counters.tick_time = self.transport.now().saturating_sub(started);
    }
}
