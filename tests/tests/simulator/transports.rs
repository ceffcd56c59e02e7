//! The suite for transports: who passes it, and what it catches.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use torchpass::{
    Config, Contact, Delivery, Game, PlayerId, Session, Transport, TransportCapabilities,
    TransportEvent,
    sim::{Conditions, Endpoint, Network, check_transport},
};
use torchpass_tests::platform::Platform;

fn check<T: Transport>(wrap: impl Fn(Endpoint) -> T) -> Result<(), String> {
    let network = Network::new(1);
    network.set_conditions(Conditions::wifi());
    let players = [(); 3].map(|()| network.endpoint().player());
    let open = |player: usize| wrap(network.restart(players[player]));
    check_transport(open, |time| network.advance(time)).map_err(|fault| fault.to_string())
}

#[test]
fn the_simulator_conforms_and_so_do_lanes_like_steams_and_epics() {
    assert_eq!(check(|endpoint| endpoint), Ok(()));
    for platform in [Platform::steam(), Platform::epic()] {
        assert_eq!(check(|endpoint| platform.on(endpoint)), Ok(()));
    }
}

#[test]
fn a_single_lane_cannot_claim_to_carry_bulk() {
    let roomy = Platform {
        max_message_bytes: usize::MAX,
        buffer_bytes: 64 << 20,
        ..Platform::steam()
    };
    for (platform, flaw) in [
        (Platform::steam(), "arriving did not happen"),
        (roomy, "waited for it"),
    ] {
        let boaster = Platform {
            declares: TransportCapabilities::ALL,
            ..platform
        };
        let fault = check(|endpoint| boaster.on(endpoint)).unwrap_err();
        assert!(fault.contains("`bulk`") && fault.contains(flaw), "{fault}");
    }
}

/// A mistake that an adapter's author might make.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Slip {
    HasCoarseClock,
    HasLongRoute,
    SendsToLatest,
    ReconnectsOnDial,
    SendsAllUnreliably,
    CutsDatagramsShort,
    KeepsEarlyMessages,
    NamesItselfAsPeer,
    PollsAhead,
    IgnoresClose,
    IgnoresShutDown,
    IgnoresKeepAlive,
}

struct Careless {
    slip: Slip,
    endpoint: Endpoint,
    latest: Option<PlayerId>,
    early: Vec<Arc<[u8]>>,
    unreported: VecDeque<TransportEvent>,
}

impl Transport for Careless {
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::ALL
    }

    fn contact(&self) -> Contact {
        let contact = self.endpoint.contact();
        match self.slip {
            Slip::HasLongRoute => Contact::new(contact.key(), vec![0; 513]),
            _ => contact,
        }
    }

    fn dial(&mut self, peer: &Contact) {
        if self.slip == Slip::ReconnectsOnDial && self.latest.is_some() {
            self.endpoint.close(peer.player());
        }
        self.endpoint.dial(peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        match (self.slip, delivery) {
            (Slip::SendsToLatest, _) => {
                self.endpoint
                    .send(self.latest.unwrap_or(peer), delivery, message)
            }
            (Slip::SendsAllUnreliably, _) => {
                self.endpoint.send(peer, Delivery::Unreliable, message)
            }
            (Slip::CutsDatagramsShort, Delivery::Unreliable) => {
                self.endpoint.send(peer, delivery, message[..1024].into())
            }
            (Slip::KeepsEarlyMessages, _) if self.latest.is_none() => self.early.push(message),
            (Slip::PollsAhead, _) => {
                self.unreported
                    .extend(std::iter::from_fn(|| self.endpoint.poll()));
                self.endpoint.send(peer, delivery, message)
            }

            _ => self.endpoint.send(peer, delivery, message),
        }
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        let event = self
            .unreported
            .pop_front()
            .or_else(|| self.endpoint.poll())?;
        if let TransportEvent::Connected(peer) = event {
            self.latest = Some(peer);
            for message in self.early.drain(..) {
                self.endpoint.send(peer, Delivery::Reliable, message);
            }
            if self.slip == Slip::NamesItselfAsPeer {
                return Some(TransportEvent::Connected(self.endpoint.player()));
            }
        }
        Some(event)
    }

    fn close(&mut self, peer: PlayerId) {
        if self.slip != Slip::IgnoresClose {
            self.endpoint.close(peer);
        }
    }

    fn shut_down(&mut self) {
        if self.slip != Slip::IgnoresShutDown {
            self.endpoint.shut_down();
        }
    }

    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        if self.slip != Slip::IgnoresKeepAlive {
            self.endpoint.keep_alive(message, interval);
        }
    }

    fn trust(&mut self, peer: PlayerId) {
        self.endpoint.trust(peer);
    }

    fn now(&self) -> Duration {
        let now = self.endpoint.now();
        match self.slip {
            Slip::HasCoarseClock => Duration::from_secs(now.as_secs()),
            _ => now,
        }
    }
}

#[test]
fn the_suite_names_the_rule_that_each_slip_breaks() {
    for (slip, rule) in [
        (Slip::HasCoarseClock, "clock"),
        (Slip::HasLongRoute, "route"),
        (Slip::SendsToLatest, "its own player"),
        (Slip::ReconnectsOnDial, "a dial opens one link"),
        (Slip::SendsAllUnreliably, "whole, once and in order"),
        (Slip::CutsDatagramsShort, "largest unreliable"),
        (Slip::KeepsEarlyMessages, "with no link"),
        (Slip::NamesItselfAsPeer, "not the other end's"),
        (Slip::PollsAhead, "before it is reported"),
        (Slip::IgnoresClose, "a closed link"),
        (Slip::IgnoresShutDown, "shutting down"),
        (Slip::IgnoresKeepAlive, "`keep_alive`"),
    ] {
        let outcome = check(|endpoint| Careless {
            slip,
            endpoint,
            latest: None,
            early: Vec::new(),
            unreported: VecDeque::new(),
        });
        assert!(
            outcome.as_ref().is_err_and(|fault| fault.contains(rule)),
            "{slip:?}: {outcome:?}"
        );
    }
}

#[test]
fn a_route_that_no_ticket_could_hold_is_refused_at_the_start() {
    let endpoint = Network::new(1).endpoint();
    let transport = Careless {
        slip: Slip::HasLongRoute,
        endpoint,
        latest: None,
        early: Vec::new(),
        unreported: VecDeque::new(),
    };
    let error = Session::host(
        Game::new("routes", "1"),
        Config::default().transport(transport),
    )
    .unwrap_err();
    assert!(error.to_string().contains("512 bytes"), "{error}");
}
