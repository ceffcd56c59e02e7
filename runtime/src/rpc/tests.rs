//! The queues of calls, each on its own.

use super::*;
use crate::{
    codec::Limits,
    ids::{GameTime, LocalTime, ObjectId, PlayerId, RequestId, Tick, TimerId},
    membership::{Now, RarePaths, Settings},
    replica::{
        CallBody, Errand, Invocation, LastProcessed, PendingCall, Replica, RequestError, RpcIndex,
        Timer, TypeIndex,
        tests::{PROCESS, hosted, player},
    },
    schema::Packed,
};

fn at(millis: u64) -> LocalTime {
    Now::at_millis(millis).time
}

fn call() -> Invocation {
    Invocation {
        object: ObjectId::SYSTEM,
        ty: TypeIndex::at(0),
        rpc: RpcIndex(0),
        args: Packed::unit(),
        about: None,
    }
}

fn request(sender: u8, number: u64) -> RequestId {
    RequestId {
        sender: player(sender),
        process: PROCESS,
        number,
    }
}

fn queue_of(count: usize) -> RequestQueue {
    let mut queue = RequestQueue::new(player(1), PROCESS);
    for _ in 0..count {
        queue.push(RequestBody::Call(call()));
    }
    queue
}

/// What the queue sends once the replica shows `processed`: the first number, and how many.
fn sends(queue: &mut RequestQueue, processed: u64, millis: u64) -> Option<(u64, usize)> {
    let mut session = hosted(2).session;
    session.last_processed.set(
        player(1),
        LastProcessed {
            process: PROCESS,
            number: processed,
        },
    );
    queue.review(&session, at(millis), true, &Settings::default());
    let batch = queue.poll_batch(at(millis), &Limits::default(), &RarePaths::default())?;
    Some((batch.first, batch.bodies.len()))
}

#[test]
fn requests_are_sent_once_and_again_only_after_a_second_without_progress() {
    let mut queue = queue_of(3);
    assert_eq!(sends(&mut queue, 0, 0), Some((1, 3)));
    assert_eq!(sends(&mut queue, 1, 500), None);
    assert_eq!(sends(&mut queue, 1, 1400), None);
    assert_eq!(sends(&mut queue, 1, 1500), Some((2, 2)));
}

#[test]
fn confirmed_requests_are_sent_again_to_a_host_that_lacks_them() {
    let mut queue = queue_of(3);
    sends(&mut queue, 0, 0);
    assert_eq!(sends(&mut queue, 3, 100), None);

    queue.rewind(&RarePaths::default());
    assert_eq!(sends(&mut queue, 1, 2100), Some((2, 2)));
    assert_eq!(queue.poll_unconfirmed(), None);
}

#[test]
fn requests_do_not_age_while_there_is_no_host() {
    let (mut queue, session) = (queue_of(2), hosted(2).session);
    for second in 0..180 {
        queue.review(&session, at(second * 1000), false, &Settings::default());
    }
    assert_eq!(sends(&mut queue, 0, 180_000), Some((1, 2)));
}

#[test]
fn a_rollback_past_requests_too_old_to_send_reports_each() {
    let mut queue = queue_of(3);
    sends(&mut queue, 0, 0);
    for second in 1..=60 {
        sends(&mut queue, 3, second * 1000);
    }
    assert_eq!(queue.poll_unconfirmed(), None);

    assert_eq!(sends(&mut queue, 1, 60_100), None);
    let reported: Vec<_> = std::iter::from_fn(|| queue.poll_unconfirmed()).collect();
    assert_eq!(reported, [request(1, 2), request(1, 3)]);
}

/// The numbers of the requests that the inbox lets run, out of one batch.
fn runs(
    replica: &mut Replica,
    outbox: &CallOutbox,
    limits: &Limits,
    batch: (u64, u64, usize),
) -> Vec<u64> {
    let (forgotten, first, count) = batch;
    let bodies = vec![RequestBody::Call(call()); count];
    let mut inbox = Inbox::default();
    inbox.handle_requests(
        player(1),
        PROCESS,
        RequestBatch {
            forgotten,
            first,
            bodies,
        },
    );
    let inbound = std::iter::from_fn(|| inbox.poll(outbox, &mut replica.session, limits));
    let number = |inbound| match inbound {
        Inbound::Request(request, _) => request.number,
        Inbound::Writes(..) => panic!("nothing was written"),
    };
    inbound.map(number).collect()
}

#[test]
fn the_inbox_skips_repeats_and_leaves_no_gap_that_the_sender_could_fill() {
    let (mut replica, outbox) = (hosted(2), CallOutbox::new(player(0)));
    let mut runs = |batch| runs(&mut replica, &outbox, &Limits::default(), batch);
    assert_eq!(runs((0, 1, 2)), [1, 2]);
    assert_eq!(runs((0, 2, 2)), [3]);
    assert_eq!(runs((0, 6, 1)), [0; 0]);
    assert_eq!(runs((5, 6, 1)), [6]);
}

fn trim(outbox: &mut CallOutbox, replica: &mut Replica, settled: (PlayerId, Tick)) {
    outbox.handle_settled(settled.0, settled.1);
    outbox.trim(
        &mut replica.session,
        Now::at_millis(0),
        &Settings::default(),
    );
}

#[test]
fn a_sender_whose_calls_fill_its_share_waits_until_everyone_has_them() {
    let (mut replica, mut outbox) = (hosted(3), CallOutbox::new(player(0)));
    let limits = Limits {
        max_message_bytes: 64 << 10,
        ..Limits::default()
    };
    for number in 0..16 {
        let pending = PendingCall::ToAll {
            origin: request(1, 100 + number),
            call: call(),
        };
        outbox.enqueue(pending, None, &mut replica, at(0));
    }
    let sent = replica.seal(GameTime::default()).tick;

    trim(&mut outbox, &mut replica, (player(1), sent));
    assert_eq!(runs(&mut replica, &outbox, &limits, (0, 1, 1)), [0; 0]);

    trim(&mut outbox, &mut replica, (player(2), sent));
    assert_eq!(replica.session.calls.len(), 0);
    assert_eq!(runs(&mut replica, &outbox, &limits, (0, 1, 1)), [1]);
}

#[test]
fn a_call_to_a_player_who_left_without_it_is_reported_to_its_sender() {
    let (mut replica, mut outbox) = (hosted(3), CallOutbox::new(player(0)));
    for origin in [request(0, 1), request(1, 1)] {
        let pending = PendingCall::ToOne {
            origin,
            recipient: player(2),
            kind: Errand::ToOwner,
        };
        outbox.enqueue(pending, Some(CallBody::Call(call())), &mut replica, at(0));
    }
    outbox.recall(player(2), &mut replica, at(0));

    assert_eq!(
        outbox.poll_undelivered(),
        Some(Undelivered::Own(request(0, 1)))
    );
    let waiting: Vec<_> = replica
        .session
        .secret
        .private_bodies
        .iter()
        .map(|(_, body)| body)
        .collect();
    assert_eq!(
        waiting,
        [&CallBody::Failure(request(1, 1), RequestError::Unconfirmed)]
    );
}

#[test]
fn a_new_host_finds_the_timers_that_are_due_earliest_first() {
    let mut replica = hosted(1);
    let mut timers = Timers::new(&replica.session);
    let [late, second, cancelled, first] = [900, 200, 150, 100].map(|due| {
        let id = TimerId(replica.make_id());
        timers.set(
            id,
            Timer {
                due: GameTime(due),
                call: call(),
                sender: None,
            },
            &mut replica.session,
        );
        id
    });
    timers.remove(cancelled, &mut replica.session);

    for timers in [&timers, &Timers::new(&replica.session)] {
        assert_eq!(timers.due(GameTime(200)), [first, second]);
        assert_eq!(timers.due(GameTime(900)), [first, second, late]);
    }
}
