//! A sender on its own: subscriptions and acknowledgements in, frames out.

use std::{sync::Arc, time::Duration};

use super::{
    frame::Reached,
    parts,
    piece::{FrameId, Part, Receipt, Shard},
    shards, *,
};
use crate::{
    codec::Limits,
    ids::{GameTime, LocalTime, PlayerId, Tick},
    membership::{
        Delivery, Packet, Payload, PayloadKind, RarePaths, Settings, Subscriber, SubscriptionId,
    },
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

/// A frame, put together again.
struct Sent {
    to: PlayerId,
    first_piece: Arc<[u8]>,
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
            holding: crate::membership::Holding::Game,
            holds_secrets: false,
            round_trip: Duration::ZERO,
        };
        Self {
            replica: hosted(4),
            sender: FrameSender::new(None, Repairs::default(), 0.0, LocalTime::default()),
            subscribers: players.iter().map(subscriber).collect(),
        }
    }

    fn tick(&mut self) -> Vec<Sent> {
        let (now, rare) = (LocalTime::default(), &RarePaths::default());
        let ours = self.replica.version().unwrap();
        self.sender
            .handle_subscribers(self.subscribers.clone(), ours, now, rare);
        self.replica.seal(GameTime::default());
        let (replica, settings) = (&self.replica, &Settings::default());
        self.sender.handle_update(now, settings);
        self.sender
            .handle_tick(Sealed {
                replica,
                handoff: None,
                is_urgent: false,
                is_handing_over: false,
                now,
                settings,
                rare,
            })
            .unwrap();
        let (mut sent, mut assembler, mut first) = (Vec::new(), Assembler::default(), None);
        while let Some(Transmit::Send(to, delivery, piece)) = self.sender.poll_transmit() {
            let (packet, limits) = (
                Packet::parse(to, PROCESS, &piece).unwrap(),
                Limits::default(),
            );
            first.get_or_insert(piece.clone());
            let whole = match packet.kind {
                PayloadKind::Frame => Some(piece.to_vec()),
                _ => assembler
                    .handle_piece(&packet.decode(&limits).unwrap(), &limits)
                    .unwrap(),
            };
            if let Some(bytes) = whole {
                let first_piece = first.take().unwrap();
                sent.push(Sent {
                    to,
                    first_piece,
                    delivery,
                    bytes: bytes.into(),
                });
            }
        }
        sent
    }

    /// A tick whose frame is too large for a datagram.
    fn large_tick(&mut self) -> Vec<Sent> {
        let reason = format!("{:04}", self.replica.tick().get()).repeat(500);
        self.replica.session.bans.set(player(9), reason);
        self.tick()
    }

    fn ack(&mut self, from: u8, subscription: u32, tick: Tick) {
        let ours = self.replica.version().unwrap();
        let reached = Reached {
            epoch: ours.term.epoch,
            tick,
            is_settled: true,
            holds_secrets: false,
        };
        // It has heard the latest of what was sent.
        let datagram = FrameId {
            epoch: ours.term.epoch,
            tick,
        }
        .mark(1);
        let receipt = Receipt {
            datagram,
            ..Receipt::default()
        };
        let ack = FrameAck {
            subscription,
            receipt,
            applied: Some(reached),
        };
        self.sender.handle_ack(
            super::Channel::Frames(player(from)),
            &ack,
            ours,
            LocalTime::default(),
            &RarePaths::default(),
        );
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
    assert!(
        others[0].to != others[1].to && Arc::ptr_eq(&others[0].first_piece, &others[1].first_piece)
    );
    assert_eq!(
        heirs[0].frame().delta.chunks[0],
        others[0].frame().delta.chunks[0]
    );
}

#[test]
fn a_player_who_acknowledges_nothing_is_skipped_and_then_catches_up_in_one_frame() {
    let mut host = Host::serving(&[2]);
    let sent: Vec<Sent> = (0..60).flat_map(|_| host.large_tick()).collect();
    assert!((2..45).contains(&sent.len()), "as many as fit a window");

    let last = sent.last().unwrap().frame().tick;
    host.ack(2, 1, last);
    // The window may have closed part way through a frame, whose rest goes first.
    let mut after = host.large_tick();
    let catch_up = after.pop().unwrap();
    let base = after.pop().map_or(last, |rest| rest.frame().tick);
    assert!(after.is_empty() && base.get() <= last.get() + 1);
    assert_eq!(
        (catch_up.frame().delta.base, catch_up.frame().tick),
        (Some(base), host.replica.tick())
    );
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

fn assemble(pieces: &[Arc<[u8]>], limits: &Limits) -> Result<Vec<Vec<u8>>, String> {
    let mut assembler = Assembler::default();
    let frames = pieces.iter().map(|bytes| {
        let piece = Packet::parse(player(0), PROCESS, bytes)
            .unwrap()
            .decode(limits)?;
        assembler.handle_piece(&piece, limits)
    });
    let frames: Result<Vec<_>, _> = frames.filter_map(Result::transpose).collect();
    frames.map_err(|error| error.to_string())
}

#[test]
fn any_shards_make_the_frame_once_if_they_are_as_many_as_it_was_cut_into() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sizes = [1, 1071, 1072, 1073, 5000, 44_001, shards::MAX_SHARDED_BYTES];
    for (size, parity) in sizes
        .into_iter()
        .flat_map(|size| [0, 1, 2, 20].map(|it| (size, it)))
    {
        let frame = Vec::from_iter((0..size).map(|_| rng.u8(..)));
        let latest = FrameId {
            epoch: crate::Epoch::new(u32::MAX),
            tick: Tick(1 << 60),
        };
        let mut pieces = shards::split(latest, &frame, parity);
        assert!(
            pieces
                .iter()
                .all(|it| it.len() <= Delivery::MAX_UNRELIABLE_BYTES)
        );
        rng.shuffle(&mut pieces);
        let (count, limits) = (shards::count(size), &Limits::default());
        assert_eq!(assemble(&pieces[..count - 1], limits), Ok(Vec::new()));
        assert!(assemble(&pieces[..count], limits) == Ok(vec![frame.clone()]));
        assert!(assemble(&pieces, limits) == Ok(vec![frame]));
    }
}

#[test]
fn parity_is_the_least_that_keeps_a_frame_within_its_tolerance() {
    let parity = |shards, loss| shards::parity_for(shards, loss, 0.0035);
    assert_eq!([1, 4, 10, 40].map(|it| parity(it, 0.05)), [1, 2, 3, 7]);
    assert_eq!(parity(40, 0.0), 0);
}

#[test]
fn a_frame_may_not_inflate_past_the_message_limit() {
    let limits = Limits {
        max_message_bytes: 1 << 16,
        ..Limits::default()
    };
    let [fits, bomb] =
        [1 << 16, 1 << 22].map(|size| parts::split(FrameId::default(), &vec![0; size]));
    assert!(assemble(&fits, &limits) == Ok(vec![vec![0; 1 << 16]]));
    assert!(assemble(&bomb, &limits).is_err_and(|why| why.contains("max_message_bytes")));
}

#[test]
fn pieces_that_do_not_fit_their_frame_are_refused() {
    let frame = FrameId::default();
    let shard = |frame_bytes, index, parity, bytes| {
        Piece::Shard(Shard {
            frame,
            frame_bytes,
            index,
            parity,
            bytes,
        })
    };
    let part = |total_bytes, is_deflated, bytes| {
        Piece::Part(Part {
            frame,
            index: 0,
            total_bytes,
            is_deflated,
            bytes,
        })
    };
    for pieces in [
        vec![shard(0, 0, 0, &[][..])],
        vec![shard(u32::MAX, 0, 0, &[1])],
        vec![shard(2000, 2, 0, &[1])],
        vec![shard(2, 0, 0, &[1; 3])],
        vec![shard(2000, 0, 0, &[1]), shard(3000, 1, 0, &[1])],
        vec![shard(2000, 0, 0, &[1]), shard(2000, 2, 1, &[1; 10])],
        vec![part(u64::MAX, false, &[1; 4000][..])],
        vec![part(1, false, &[1; 2])],
        vec![part(9, false, &[])],
        vec![part(2, true, &[255; 2])],
    ] {
        let pieces = Vec::from_iter(pieces.iter().map(Payload::encode));
        assert!(assemble(&pieces, &Limits::default()).is_err(), "{pieces:?}");
    }
}
