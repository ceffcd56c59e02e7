//! A relay that fails, and a join that reaches nobody.

use std::sync::{Arc, Mutex};

use torchpass::{
    Contact, Delivery, LinkPath, Phase, RelayError, RelayStatus, Transport, TransportEvent,
    prelude::*,
    sim::{Cluster, Endpoint},
};

use crate::{story::*, town::*};

type Relay = Arc<Mutex<RelayStatus>>;

/// Reports the test's relay. The test cuts the network to match.
struct Behind {
    endpoint: Endpoint,
    path: LinkPath,
    relay: Relay,
    reported: RelayStatus,
}

impl Transport for Behind {
    fn contact(&self) -> Contact {
        self.endpoint.contact()
    }

    fn dial(&mut self, peer: &Contact) {
        self.endpoint.dial(peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        self.endpoint.send(peer, delivery, message);
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        let status = self.relay.lock().unwrap().clone();
        if std::mem::replace(&mut self.reported, status.clone()) != status {
            return Some(TransportEvent::RelayChanged(status));
        }
        self.endpoint.poll()
    }

    fn close(&mut self, peer: PlayerId) {
        self.endpoint.close(peer);
    }

    fn shut_down(&mut self) {
        self.endpoint.shut_down();
    }

    fn path(&self, _: PlayerId) -> Option<LinkPath> {
        Some(self.path)
    }

    fn now(&self) -> Duration {
        self.endpoint.now()
    }
}

fn up() -> RelayStatus {
    RelayStatus::Connected("relay".into())
}

fn down() -> RelayStatus {
    RelayStatus::Failed(RelayError::Unreachable {
        url: "relay".into(),
        cause: "it is down".into(),
    })
}

fn town_with(path: LinkPath) -> (Cluster, Relay) {
    let (mut cluster, relay) = (town(), Arc::new(Mutex::new(up())));
    let shared = relay.clone();
    cluster.set_transport(move |endpoint| Behind {
        endpoint,
        path,
        relay: shared.clone(),
        reported: up(),
    });
    (cluster, relay)
}

fn stop_relay(cluster: &Cluster, relay: &Relay) {
    *relay.lock().unwrap() = down();
    for player in cluster.players() {
        cluster.network().isolate(player);
    }
}

#[test]
fn a_relays_restart_is_a_pause_with_no_new_host_and_no_lost_seat() {
    for (guests, migrates, next, delay) in [
        (1, true, "relay", 30),
        (1, false, "relay", 30),
        (3, true, "another", 95),
    ] {
        let (mut cluster, relay) = town_with(LinkPath::Relayed);
        let host = cluster.host_with(game(), Config::default().migrate(migrates));
        let guests = Vec::from_iter((0..guests).map(|_| cluster.join()));
        let pawn = cluster.spawn_owned(1, guests[0], Orphan::Despawn);
        cluster.settle();

        stop_relay(&cluster, &relay);
        cluster.cx(guests[0]).send(TOWN, Town::add_coins(1));
        cluster.run_for(secs(40));
        assert_eq!(cluster.session(guests[0]).phase(), Phase::Reconnecting);
        // The guests are back on a relay well before their host is.
        *relay.lock().unwrap() = RelayStatus::Connected(next.into());
        cluster.run_for(secs(delay));
        cluster.network().heal();
        cluster.run_for(secs(3));
        cluster.settle();

        assert_eq!(
            (cluster.current_host(), cluster.cx(host).epoch().get()),
            (host, 1)
        );
        assert!(cluster.cx(host).exists(pawn));
        assert_eq!(
            (cluster.coins(host), cluster.failures(guests[0])),
            (1, vec![])
        );
        assert_eq!(
            cluster.count_events(host, |it| matches!(it, Event::PlayerLeft { .. })),
            0
        );
        assert_eq!(cluster.session(guests[0]).phase(), Phase::Playing);
    }
}

#[test]
fn a_crash_is_noticed_late_only_while_a_relay_could_explain_it() {
    let takeover_time = |path, outage: Option<Duration>| {
        let (mut cluster, relay) = town_with(path);
        let [host, guest] = cluster.start();
        *relay.lock().unwrap() = down();
        if let Some(outage) = outage {
            cluster.run_for(outage);
            *relay.lock().unwrap() = up();
        }
        cluster.crash(host);
        let mut seconds = 0;
        while !cluster.session(guest).is_host() && seconds < 100 {
            cluster.run_for(secs(1));
            seconds += 1;
        }
        seconds
    };
    assert!(takeover_time(LinkPath::Direct, None) <= 3);
    assert!(takeover_time(LinkPath::Relayed, Some(secs(2))) <= 3);
    assert!((60..=63).contains(&takeover_time(LinkPath::Relayed, None)));
}

#[test]
fn a_join_with_no_relay_blames_the_relay_and_names_whom_it_tried() {
    let (mut cluster, relay) = town_with(LinkPath::Relayed);
    let [host, heir] = cluster.start();
    let ticket = cluster.ticket(host);
    stop_relay(&cluster, &relay);

    let joiner = cluster.join_with(game(), &ticket, Config::default());

    assert!(matches!(
        cluster.ending(joiner),
        EndReason::NoRelay(RelayError::Unreachable { .. })
    ));
    let unreached = cluster
        .events(joiner)
        .iter()
        .filter_map(|event| match event {
            Event::Unreached { player, .. } => Some(*player),
            _ => None,
        });
    assert_eq!(Vec::from_iter(unreached), [host, heir]);
}
