use crate::{
    Config, Limits, RequestError,
    ids::{Epoch, GameTime, LocalTime, ObjectId, ProcessId, Tick},
    membership::{Packet, PayloadKind, PeerRole, Secret},
    replica::{FieldKey, Invocation, OwnerWrites, RpcIndex, TypeIndex},
    replication::Frame,
    rpc::{RequestBatch, RequestBody},
    schema::Packed,
};
use std::sync::Arc;

use super::*;

#[track_caller]
fn assert_dropped(cluster: &mut Cluster, liar: PlayerId, offence: &str) {
    let host = cluster.current_host();
    let reason = ending(cluster, liar);
    assert!(
        matches!(&reason, EndReason::Misbehaved(how) if how.contains(offence)),
        "{reason}"
    );
    cluster.assert_agreement();
    assert_eq!(cluster.current_host(), host);
    assert_eq!(cluster.cx(host).players().len(), 2);
}

fn requests(bodies: impl Into<Vec<RequestBody>>) -> Arc<[u8]> {
    RequestBatch {
        forgotten: 0,
        first: 1,
        bodies: bodies.into(),
    }
    .encode()
}

fn call(on: PlayerId, ty: usize, rpc: usize) -> RequestBody {
    RequestBody::Call(Invocation {
        object: on.into(),
        ty: TypeIndex::at(ty),
        rpc: RpcIndex(rpc),
        args: Packed::pack((), |_, _| {}, &Default::default()).unwrap(),
        about: None,
    })
}

/// A write that copies a field of the liar's cart to the victim's.
fn write(cluster: &mut Cluster, liar: PlayerId, victim: PlayerId, field: &str) -> Arc<[u8]> {
    let host = cluster.current_host();
    let replica = replica(cluster, host);
    let is_named = |&key: &FieldKey| replica.catalog().field(key).name == field;
    let key = replica.catalog().all_fields().find(is_named).unwrap();
    let table = replica.table(key.ty);
    let (slot, mut cell) = (table.slot(liar.into()).unwrap(), Vec::new());
    table.cells(key.index()).encode(&[slot], &mut cell).unwrap();
    let column = (key, vec![ObjectId::from(victim)], cell);
    forge::<OwnerWrites>((
        1000u64,
        0u64,
        replica.version().unwrap(),
        LocalTime(0),
        Vec::<(ObjectId, u64)>::new(),
        vec![column],
    ))
    .encode()
}

#[test]
fn a_wrong_secret_and_another_games_ticket_each_have_their_own_reason() {
    let (mut cluster, [host, ..]) = three_players();
    let mut ticket = cluster.ticket(host);
    ticket.secret = Secret([7; 16]);
    let joiner = cluster.join_with(game(), &ticket, Config::default());
    assert_eq!(ending(&mut cluster, joiner), EndReason::WrongSecret);

    let old_ticket = cluster.ticket(host);
    for player in cluster.players() {
        cluster.crash(player);
    }
    let new_game = |config| crate::Session::host(game(), config);
    cluster.relaunch(host, Config::default(), new_game).unwrap();
    // The same player at the same address, in a new game.
    let ticket = crate::Ticket {
        contacts: cluster.ticket(host).contacts,
        ..old_ticket
    };
    let joiner = cluster.join_with(game(), &ticket, Config::default());
    assert_eq!(ending(&mut cluster, joiner), EndReason::TicketExpired);
}

#[test]
fn a_write_counts_only_for_the_writers_own_object() {
    let (mut cluster, [host, victim, liar]) = three_players();
    cart(&mut cluster, liar, liar, |cart| cart.speed = 99);
    cluster.assert_agreement();

    let forged = write(&mut cluster, liar, victim, "speed");
    send(&cluster, liar, host, &forged);
    cluster.assert_agreement();
    assert_eq!(cart(&mut cluster, host, victim, |cart| cart.speed), 0);

    // The same message is taken from the owner.
    send(&cluster, victim, host, &forged);
    cluster.run_for(SECOND / 4);
    assert_eq!(cart(&mut cluster, host, victim, |cart| cart.speed), 99);
}

#[test]
fn a_write_to_a_field_that_only_the_host_writes_drops_the_writer() {
    let (mut cluster, [host, _, liar]) = three_players();
    let forged = write(&mut cluster, liar, liar, "coins");
    send(&cluster, liar, host, &forged);
    assert_dropped(&mut cluster, liar, "only the host may write");
}

#[test]
fn a_call_that_does_not_exist_drops_the_caller_before_its_next_call_runs() {
    for (ty, rpc) in [(0, 1), (0, usize::MAX), (1, 0)] {
        let (mut cluster, [host, _, liar]) = three_players();
        let calls = [call(liar, 0, 0), call(liar, ty, rpc), call(liar, 0, 0)];
        send(&cluster, liar, host, &requests(calls));
        assert_dropped(&mut cluster, liar, "unknown RPC");
        assert_eq!(cart(&mut cluster, host, liar, |cart| cart.rewards_run), 1);
    }
}

#[test]
fn a_client_cannot_report_that_another_players_call_failed_even_to_a_new_host() {
    for migrates in [false, true] {
        let mut cluster = Cluster::new(1, game);
        let [first_host, _, victim, liar] = cluster.start();
        if migrates {
            cluster.crash(first_host);
            cluster.assert_agreement();
        }
        let request = cluster.cx(victim).send(Ref::player(victim), Cart::reward());

        let failure = RequestBody::Failure(request, RequestError::Rejected("pay again".into()));
        send(&cluster, liar, cluster.current_host(), &requests([failure]));
        cluster.assert_agreement();

        let is_failure = |event: &Event| matches!(event, Event::RequestFailed { .. });
        assert!(!cluster.events(victim).iter().any(is_failure));
    }
}

#[test]
fn an_absurd_epoch_tick_time_or_succession_drops_the_client() {
    let lies: [fn(&mut Status); 4] = [
        |status| status.version.as_mut().unwrap().term.epoch = Epoch::new(u32::MAX),
        |status| status.version.as_mut().unwrap().tick = Tick(u64::MAX),
        |status| status.clock = GameTime(u64::MAX),
        |status| {
            status.claim.role = PeerRole::Seeking {
                passed_over: false,
                is_whole: true,
                backing: status.subscription().unwrap(),
                elected: true,
                succession: Some(forge((
                    vec![PlayerId::default(); 2000],
                    2usize,
                    [(); 0].as_slice(),
                    None::<()>,
                ))),
            }
        },
    ];
    for change in lies {
        let (mut cluster, [host, _, liar]) = three_players();
        lie(&mut cluster, liar, host, change);
        assert_dropped(&mut cluster, liar, "impossible");
        assert_eq!(cluster.session(host).last_seen_epoch(), Epoch::new(1));
    }
}

#[test]
fn a_lie_to_the_heir_does_not_make_the_others_refuse_its_epoch() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir, _, liar] = cluster.start();
    cluster.run_for(SECOND);
    let just_believable = Epoch::new(1 + (1 << 16));
    lie(&mut cluster, liar, heir, |status| {
        status.version.as_mut().unwrap().term.epoch = just_believable;
    });
    cluster.run_for(SECOND / 4);
    cluster.quit(liar);

    cluster.leave(host);
    cluster.run_for(SECOND);
    cluster.assert_agreement();
    assert_eq!(cluster.current_host(), heir);
    assert_eq!(cluster.players().len(), 2);
}

#[test]
fn no_client_can_move_the_hosts_clock_or_another_clients() {
    let (mut cluster, [host, heir, liar]) = three_players();
    for to in [host, heir] {
        lie(&mut cluster, liar, to, |status| {
            status.claim.role = PeerRole::Hosting;
            status.clock = status.clock + 3600 * SECOND;
            status.sent_at = LocalTime(u64::MAX);
            status.echo = Some((LocalTime(u64::MAX), Duration::MAX));
        });
    }
    cluster.run_for(2 * SECOND);
    assert_eq!(cluster.hosts(), [host]);
    for player in [host, heir] {
        let error = cluster
            .cx(player)
            .now()
            .as_duration()
            .abs_diff(cluster.now());
        assert!(error < SECOND / 10, "{error:?}");
    }
}

#[test]
fn a_client_that_keeps_asking_to_start_again_gets_few_snapshots() {
    let (mut cluster, [host, _, liar]) = three_players();
    cluster.hang(liar);
    cluster.network().tap(liar);
    for attempt in 100..200 {
        lie(&mut cluster, liar, host, |status| {
            let mut subscription = status.subscription().unwrap();
            subscription.number = attempt;
            (status.claim.role, status.version) = (PeerRole::Following(subscription), None);
        });
        cluster.run_for(SECOND / 20);
    }
    let is_snapshot = |bytes: &[u8]| {
        let packet = Packet::parse(host, ProcessId(0), bytes);
        let frame = packet.filter(|packet| packet.kind == PayloadKind::Frame);
        frame.is_some_and(|it| {
            it.decode::<Frame>(&Limits::default())
                .unwrap()
                .delta
                .base
                .is_none()
        })
    };
    let mut sent = cluster.network().take_tapped(liar);
    sent.retain(|packet| packet.delivery == Delivery::Reliable && is_snapshot(&packet.bytes));
    assert!((1..=9).contains(&sent.len()), "{}", sent.len());
}

#[test]
fn a_call_that_is_sent_as_unreliable_and_is_not_drops_the_sender() {
    let (mut cluster, [host, _, liar]) = three_players();
    let batch: crate::rpc::EffectBatch = forge(vec![(1u64, call(liar, 0, 0))]);
    send(&cluster, liar, host, &batch.encode());
    assert_dropped(&mut cluster, liar, "unreliable");
}
