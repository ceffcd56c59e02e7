//! Players who were let in, and then do what no working game does.

use torchpass::{RequestError, prelude::*, sim::Cluster};

use crate::{
    game::{Round, Unit, game},
    support::*,
};

#[test]
fn a_client_that_sends_the_hosts_frames_is_ignored_by_players_and_dropped_by_the_host() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir, liar] = cluster.start();
    // Only the liar gets these ticks, so they would be news to the heir.
    cluster.network().cut_one_way(host, heir);
    cluster.network().tap(liar);
    cluster.run_for(SECOND / 2);
    let tick = cluster.cx(heir).tick();
    let recording = overheard(&cluster, host, liar);
    let frames = recording.iter().filter(|it| it.bytes[0] == FRAME_TAG);

    for frame in frames.clone() {
        send(&cluster, liar, heir, &frame.bytes);
    }
    cluster.run_for(SECOND / 4);
    assert_eq!(cluster.cx(heir).tick(), tick);

    cluster.network().heal();
    for frame in frames {
        send(&cluster, liar, host, &frame.bytes);
    }
    assert_dropped(&mut cluster, liar, "is not the host");
}

#[test]
fn a_client_that_sends_garbage_is_dropped() {
    let mut cluster = Cluster::new(1, game);
    let [host, _, liar] = cluster.start();
    send(&cluster, liar, host, b"\x1b[2J");
    assert_dropped(&mut cluster, liar, "cut off or corrupt");
}

#[test]
fn a_replayed_request_counts_once_and_a_flood_of_them_drops_the_sender() {
    let mut cluster = Cluster::new(1, game);
    let [host, _, liar] = cluster.start();
    cluster.network().tap(host);
    cluster
        .cx(liar)
        .send(Ref::system(), Round::say("encore".into()));
    cluster.run_for(SECOND / 4);
    let recording = overheard(&cluster, liar, host);
    let request = recording.iter().find(|it| holds(it, "encore")).unwrap();

    let mut repeat = |count| {
        (0..count).for_each(|_| send(&cluster, liar, host, &request.bytes));
        cluster.step();
        cluster.step();
        cluster.cx(host).player(liar).is_some()
    };
    assert!(repeat(8000), "a burst is allowed");
    repeat(8000);
    repeat(8000);
    assert_dropped(&mut cluster, liar, "too many messages");
    assert_eq!(round(&mut cluster, host, |round| round.heard), 1);
}

#[test]
fn calls_that_a_client_may_not_make_are_refused_with_the_reason() {
    let mut cluster = Cluster::new(1, game);
    let [host, owner, meddler] = cluster.start();
    let unit = cluster.cx(host).spawn(Unit::default());
    cluster.cx(host).set_owner(unit, Some(owner), Orphan::Hold);
    cluster.assert_agreement();

    cluster.cx(meddler).send(unit, Unit::aim(None));
    cluster
        .cx(meddler)
        .send(Ref::system(), Round::note("I won".into()));
    cluster.assert_agreement();
    let errors = cluster
        .events(meddler)
        .iter()
        .filter_map(|event| match event {
            Event::RequestFailed { error, .. } => Some(error.clone()),
            _ => None,
        });
    let not_permitted = RequestError::NotPermitted("referee".to_owned());
    assert_eq!(
        Vec::from_iter(errors),
        [RequestError::NotOwner, not_permitted]
    );
    assert!(round(&mut cluster, host, |round| round.log.is_empty()));
}

#[test]
fn a_client_that_stops_reading_is_sent_a_bounded_amount_and_delays_nobody() {
    let mut cluster = Cluster::new(1, game);
    let [host, reader, idler] = cluster.start();
    let unit = cluster.cx(host).spawn(Unit::default());
    cluster.hang(idler);
    cluster.network().tap(idler);

    let mut worst_lag = 0;
    cluster.play_for(10 * SECOND, |cluster, player| {
        let tick = cluster.cx(host).tick().get();
        if player == host {
            cluster.cx(host).get_mut(unit).unwrap().banner = format!("{tick:10000}");
        } else {
            worst_lag = worst_lag.max(tick - cluster.cx(reader).tick().get());
        }
    });
    assert!(worst_lag <= 1, "{worst_lag}");
    // The reader got 3 MB.
    let sent = overheard(&cluster, host, idler);
    let bytes: usize = sent.iter().map(|packet| packet.bytes.len()).sum();
    assert!(bytes < 200_000, "{bytes}");

    cluster.run_for(16 * SECOND);
    assert_eq!(departures(&cluster, reader), [(idler, LeaveReason::Lost)]);
}

#[test]
fn calls_cannot_pile_up_behind_a_client_that_stops_reading() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| crate::limits::with_messages_of(1 << 20));
    let [host, talker, idler] = cluster.start();
    cluster.hang(idler);

    // Kept for the idler, these would not fit in a joiner's snapshot.
    for _ in 0..200 {
        let speech = Round::say("a".repeat(10_000));
        cluster.cx(talker).send(Ref::system(), speech);
    }
    let took = cluster.run_until(|cluster| round(cluster, talker, |round| round.heard) == 200);
    assert!(took < 6 * SECOND, "{took:?}");
    cluster.join();
    assert_eq!(departures(&cluster, host), [(idler, LeaveReason::Lost)]);

    cluster.resume(idler);
    cluster.assert_agreement();
    assert!(cluster.cx(host).player(idler).is_some());
}

#[test]
fn a_short_slice_or_a_receipt_for_nothing_drops_the_sender() {
    for message in [&[224, 0][..], &[226, 0, 0, 0, 0], &[226, 1, 0, 0, 0]] {
        let mut cluster = Cluster::new(1, game);
        let [host, _, liar] = cluster.start();
        send(&cluster, liar, host, message);
        assert_dropped(&mut cluster, liar, "a bad message");
    }
}
