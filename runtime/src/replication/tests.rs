//! A sender on its own: subscriptions and acknowledgements in, frames out.

use std::{sync::Arc, time::Duration};

use super::*;
use crate::{
    codec::Limits,
    ids::{GameTime, LocalTime, Tick},
    membership::{Delivery, Packet, RarePaths, Settings, Subscriber, SubscriptionId},
    replica::{
        Replica, Secrets,
        tests::{PROCESS, hosted, player},
    },
};

struct Host {
    replica: Replica,
    sender: FrameSender,
    subscribers: Vec<Subscriber>,
}

struct Sent {
    delivery: Delivery,
    bytes: Arc<[u8]>,
}

impl Sent {
    fn frame(&self) -> Frame<'_> {
        let packet = Packet::parse(player(0), PROCESS, &self.bytes).unwrap();
        packet.decode(&Limits::default()).unwrap()
    }
}

impl Host {
    /// Those players ask for frames, and have no state yet.
    fn serving(players: &[u8]) -> Self {
        let subscriber = |&number| Subscriber {
            player: player(number),
            subscription: SubscriptionId { link: 1, number: 1 },
            version: None,
            holds_secrets: false,
            round_trip: Duration::ZERO,
        };
        Self {
            replica: hosted(4),
            sender: FrameSender::new(None),
            subscribers: players.iter().map(subscriber).collect(),
        }
    }

    fn tick(&mut self) -> Vec<Sent> {
        let (now, rare) = (LocalTime::default(), &RarePaths::default());
        let ours = self.replica.version().unwrap();
        self.sender
            .handle_subscribers(self.subscribers.clone(), ours, now, rare);
        self.replica.seal(GameTime::default());
        self.sender
            .handle_tick(&self.replica, None, now, &Settings::default(), rare)
            .unwrap();
        let sent = std::iter::from_fn(|| self.sender.poll_transmit()).map(|it| match it {
            Transmit::Frame(_, delivery, bytes) => Sent { delivery, bytes },
            Transmit::Refuse(..) => panic!("no frame here is too large"),
        });
        sent.collect()
    }

    /// A tick whose frame is too large for a datagram.
    fn large_tick(&mut self) -> Vec<Sent> {
        let reason = self.replica.tick().to_string().repeat(2000);
        self.replica.session.bans.set(player(9), reason);
        self.tick()
    }

    fn ack(&mut self, from: u8, subscription: u32, tick: Tick) {
        let ours = self.replica.version().unwrap();
        let ack = FrameAck {
            subscription,
            epoch: ours.term.epoch,
            tick,
            is_settled: true,
            holds_secrets: false,
        };
        self.sender.handle_ack(player(from), ack, ours);
    }
}

#[test]
fn a_joiner_is_sent_a_snapshot_reliably_and_then_datagrams_from_what_it_acknowledged() {
    let mut host = Host::serving(&[2]);
    let snapshot = host.tick().pop().unwrap();
    assert_eq!(
        (snapshot.delivery, snapshot.frame().delta.base),
        (Delivery::Reliable, None)
    );

    let lost = host.tick().remove(0);
    let second = host.tick().remove(0);
    for sent in [&lost, &second] {
        assert_eq!(sent.delivery, Delivery::Unreliable);
        assert_eq!(sent.frame().delta.base, Some(snapshot.frame().tick));
    }
    host.ack(2, 1, second.frame().tick);
    assert_eq!(host.tick()[0].frame().delta.base, Some(second.frame().tick));
}

#[test]
fn an_acknowledgement_that_is_late_stale_or_from_the_future_changes_nothing() {
    let mut host = Host::serving(&[2]);
    let ticks = [(); 3].map(|()| host.tick()[0].frame().tick);
    host.ack(2, 1, ticks[1]);

    host.ack(2, 1, ticks[0]);
    host.ack(2, 0, ticks[2]);
    host.ack(2, 1, ticks[2].next());
    assert_eq!(host.sender.acknowledged(player(2)), Some(ticks[1]));
}

#[test]
fn players_who_need_the_same_chunks_share_one_frame_and_an_heir_has_its_own() {
    let mut host = Host::serving(&[1, 2, 3]);
    let (heirs, others): (Vec<_>, Vec<_>) = (host.large_tick().into_iter())
        .partition(|sent| sent.frame().delta.secrets == Secrets::All);
    assert_eq!((heirs.len(), others.len()), (1, 2));
    assert!(Arc::ptr_eq(&others[0].bytes, &others[1].bytes));
    assert_eq!(
        heirs[0].frame().delta.chunks[0],
        others[0].frame().delta.chunks[0]
    );
}

#[test]
fn a_player_who_acknowledges_nothing_is_skipped_and_then_catches_up_in_one_frame() {
    let mut host = Host::serving(&[2]);
    let sent: Vec<Sent> = (0..30).flat_map(|_| host.large_tick()).collect();
    assert_eq!(sent.len(), 8, "a quarter second of ticks, and one more");

    let last = sent[7].frame().tick;
    host.ack(2, 1, last);
    let catch_up = host.large_tick();
    assert_eq!(catch_up.len(), 1);
    assert_eq!(catch_up[0].frame().delta.base, Some(last));
}

#[test]
fn a_new_subscription_starts_again_from_what_its_player_has() {
    let mut host = Host::serving(&[2]);
    host.large_tick();
    let had = host.replica.version();
    host.large_tick();

    (
        host.subscribers[0].subscription.link,
        host.subscribers[0].version,
    ) = (2, had);
    assert_eq!(host.tick()[0].frame().delta.base, had.map(|had| had.tick));
}

#[test]
fn an_heir_is_sent_every_secret_if_a_frame_that_drops_them_may_be_on_its_way() {
    let mut host = Host::serving(&[1]);
    host.tick();
    let was_heir_at = host.replica.version();
    let succession = host.replica.session.succession.get(&()).unwrap().clone();
    let session = &mut host.replica.session;
    session.succession.set((), Default::default());
    assert_eq!(host.tick()[0].frame().delta.secrets, Secrets::Own);

    host.replica.session.succession.set((), succession);
    let heir = &mut host.subscribers[0];
    (heir.subscription.number, heir.version, heir.holds_secrets) = (2, was_heir_at, true);
    assert_eq!(host.tick()[0].frame().delta.secrets, Secrets::All);
}
