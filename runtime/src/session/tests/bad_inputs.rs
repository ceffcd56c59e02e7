use serde::{Deserialize, Serialize};

use super::*;
use crate::{
    Input,
    ids::{GameTime, LocalTime},
    input::InputBatch,
    schema::Packed,
};

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
#[migratable(crate = crate)]
struct Pedal(bool);

#[derive(Migratable, Default)]
#[migratable(crate = crate)]
struct Bike {
    #[sync(predicted)]
    turns: u32,
    #[sync(smooth)]
    wobble: f32,
    #[sync]
    blind_turns: u32,
}

#[crate::methods(crate = crate)]
impl Bike {
    #[torchpass(allow(TP014, reason = "only the host's count is read"))]
    #[input]
    fn ride(&mut self, cx: &mut Context, pedal: &Pedal, _: Duration) {
        self.turns += u32::from(pedal.0);
        self.blind_turns += u32::from(pedal.0 && cx.iter_seen::<Self>().next().is_none());
    }
}

/// With a liar whose own game has stopped, so that all of its input is forged, and its cursor.
fn start() -> (Cluster, [PlayerId; 3], u64) {
    let mut cluster = Cluster::new(1, || Game::new("bikes", "1").player::<Bike>());
    let players @ [host, _, liar] = cluster.start();
    cluster.hang(liar);
    cluster.run_for(SECOND / 10);
    let cursor = replica(&mut cluster, host).session.cursor(liar).input.0;
    (cluster, players, cursor)
}

fn pack(value: impl Serialize) -> Packed {
    Packed::pack(value, |_, _| {}, &Default::default()).unwrap()
}

fn batch(
    first: u64,
    count: usize,
    seen: GameTime,
    values: Option<Vec<Packed>>,
) -> std::sync::Arc<[u8]> {
    let inputs = (0..count).map(|at| {
        (
            LocalTime(u64::MAX),
            Some(seen),
            values.clone().filter(|_| at == 0),
        )
    });
    forge::<InputBatch>((0_u64, first, Vec::from_iter(inputs))).encode()
}

fn turns(cluster: &mut Cluster, of: PlayerId) -> (u32, u32) {
    let cx = cluster.cx(cluster.current_host());
    cx.get(Ref::<Bike>::player(of))
        .map(|it| (it.turns, it.blind_turns))
        .unwrap()
}

#[test]
fn a_malformed_input_has_its_sender_dropped() {
    let cases = [
        None,
        Some(vec![]),
        Some(vec![pack(true); 2]),
        Some(vec![pack("a pedal")]),
        Some(vec![pack("x".repeat(600))]),
    ];
    for values in cases {
        let (mut cluster, [host, _, liar], cursor) = start();
        send(
            &cluster,
            liar,
            host,
            &batch(cursor + 1, 1, GameTime(0), values),
        );
        cluster.run_for(SECOND / 10);
        cluster.resume(liar);
        let reason = ending(&mut cluster, liar);
        assert!(
            matches!(&reason, EndReason::Misbehaved(how) if how.contains("input")),
            "{reason}"
        );
        assert_eq!(turns(&mut cluster, liar), (0, 0));
        cluster.assert_agreement();
    }
}

#[test]
fn a_flood_of_inputs_runs_at_the_clocks_pace_on_its_senders_pawn_alone() {
    let (mut cluster, [host, heir, liar], cursor) = start();
    let now = cluster.cx(host).now();
    send(
        &cluster,
        liar,
        host,
        &batch(cursor + 1, 50_000, now, Some(vec![pack(true)])),
    );
    cluster.run_for(2 * SECOND);
    assert!(
        (60..=80).contains(&turns(&mut cluster, liar).0),
        "{:?}",
        turns(&mut cluster, liar)
    );

    cluster.run_for(7 * SECOND);
    assert_eq!(
        turns(&mut cluster, liar).0,
        8 * 30 + 1,
        "the rest were from the future, and were not kept"
    );
    assert_eq!([host, heir].map(|it| turns(&mut cluster, it)), [(0, 0); 2]);
}

#[test]
fn an_input_that_skips_ahead_waits_and_one_that_saw_the_future_sees_nothing() {
    let (mut cluster, [host, _, liar], cursor) = start();
    let (now, pedal) = (cluster.cx(host).now(), Some(vec![pack(true)]));
    for first in [cursor + 3, cursor, u64::MAX] {
        send(&cluster, liar, host, &batch(first, 1, now, pedal.clone()));
    }
    send(
        &cluster,
        liar,
        host,
        &batch(cursor + 1, 1, now + SECOND, pedal),
    );
    cluster.run_for(SECOND / 2);
    assert_eq!(turns(&mut cluster, liar), (1, 1));
}
