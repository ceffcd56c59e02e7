//! The suite for transports: who passes it, and what it catches.

use std::{sync::Arc, time::Duration};

use torchpass::{
    Contact, Delivery, PlayerId, Transport, TransportCapabilities, TransportEvent,
    sim::{Conditions, Endpoint, Network, check_transport},
};
use torchpass_tests::platform::Platform;

fn check<T: Transport>(wrap: impl Fn(Endpoint) -> T) -> Result<(), String> {
    let network = Network::new(1);
    network.set_conditions(Conditions::wifi());
    let players = [(); 2].map(|()| network.endpoint().player());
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
    ReconnectsOnDial,
    SendsAllUnreliably,
    CutsDatagramsShort,
    KeepsEarlyMessages,
    NamesItselfAsPeer,
    IgnoresClose,
    IgnoresShutDown,
    IgnoresKeepAlive,
}

struct Careless {
    slip: Slip,
    endpoint: Endpoint,
    is_linked: bool,
    early: Vec<Arc<[u8]>>,
}

impl Transport for Careless {
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::ALL
    }

    fn contact(&self) -> Contact {
        self.endpoint.contact()
    }

    fn dial(&mut self, peer: &Contact) {
        if self.slip == Slip::ReconnectsOnDial && self.is_linked {
            self.endpoint.close(peer.player());
        }
        self.endpoint.dial(peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        match (self.slip, delivery) {
            (Slip::SendsAllUnreliably, _) => {
                self.endpoint.send(peer, Delivery::Unreliable, message)
            }
            (Slip::CutsDatagramsShort, Delivery::Unreliable) => {
                self.endpoint.send(peer, delivery, message[..1024].into())
            }
            (Slip::KeepsEarlyMessages, _) if !self.is_linked => self.early.push(message),

            _ => self.endpoint.send(peer, delivery, message),
        }
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        let event = self.endpoint.poll()?;
        if let TransportEvent::Connected(peer) = event {
            self.is_linked = true;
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
}

#[test]
fn the_suite_names_the_rule_that_each_slip_breaks() {
    for (slip, rule) in [
        (Slip::ReconnectsOnDial, "a dial opens one link"),
        (Slip::SendsAllUnreliably, "whole, once and in order"),
        (Slip::CutsDatagramsShort, "largest unreliable"),
        (Slip::KeepsEarlyMessages, "with no link"),
        (Slip::NamesItselfAsPeer, "not the other end's"),
        (Slip::IgnoresClose, "a closed link"),
        (Slip::IgnoresShutDown, "shutting down"),
        (Slip::IgnoresKeepAlive, "`keep_alive`"),
    ] {
        let outcome = check(|endpoint| Careless {
            slip,
            endpoint,
            is_linked: false,
            early: Vec::new(),
        });
        assert!(
            outcome.as_ref().is_err_and(|fault| fault.contains(rule)),
            "{slip:?}: {outcome:?}"
        );
    }
}
