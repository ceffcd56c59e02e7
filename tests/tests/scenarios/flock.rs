//! A large world in which everything moves, on a home uplink.

use std::collections::BTreeMap;

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::story::{Going, Story, millis, secs};

const SHEEP: u32 = 2000;
/// These graze in everyone's view.
const NEAR: u32 = 150;

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Pasture {
    #[sync]
    day: u32,
    #[local]
    has_resumed: bool,
}

#[derive(Migratable, Default)]
struct Sheep {
    #[sync]
    number: u32,
    #[sync(location, smooth, precision = 1.0)]
    at: [f32; 2],
    #[sync(hidden, precision = 0.25)]
    wool: f32,
}

#[derive(Migratable, Default)]
struct Shepherd {
    #[sync(location)]
    at: [f32; 2],
}

impl Sheep {
    /// Most circle at their own pace. Some rest now and then, and some leap too far for a step.
    fn on(day: u32, number: u32) -> Self {
        let time = match number % 50 {
            0 => day - day % 17,
            _ => day,
        };
        let angle = time as f32 * (0.002 + (number % 7) as f32 / 2000.0) + number as f32;
        let leap = if number % 400 == 399 {
            day / 23 % 2 * 30_000
        } else {
            0
        };
        let middle = if number < NEAR { 0 } else { 100_000 + leap };
        Self {
            number,
            at: [angle.cos(), angle.sin()].map(|axis| (axis * 10_000.0).round() + middle as f32),
            wool: (time / (1 + number % 200)) as f32,
        }
    }
}

#[torchpass::check]
impl MigratableHooks for Pasture {
    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        let shepherd = cx.spawn(Shepherd::default());
        cx.set_view(player, View::around(shepherd, 20_000.0));
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        assert_eq!(cx.iter::<Sheep>().count(), SHEEP as usize);
        for (_, sheep) in cx.iter::<Sheep>() {
            let expected = Sheep::on(self.day, sheep.number);
            assert_eq!((sheep.at, sheep.wool), (expected.at, expected.wool));
        }
        self.has_resumed = true;
    }

    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        self.day += 1;
        cx.each(|sheep: &mut Sheep, _| *sheep = Sheep::on(self.day, sheep.number));
        // One is born in another's row.
        let old = cx
            .iter::<Sheep>()
            .nth((self.day * 7 % SHEEP) as usize)
            .map(|(it, sheep)| (it, sheep.number));
        if let Some((old, number)) = old {
            cx.despawn(old);
            cx.spawn(Sheep::on(self.day, number));
        }
    }
}

fn pasture<const N: usize>(seed: u64, sheep: u32, loss: f64) -> (Cluster, [PlayerId; N]) {
    let mut cluster = Cluster::new(seed, || {
        Game::new("flock", "1")
            .system::<Pasture>()
            .component::<Sheep>()
            .component::<Shepherd>()
    });
    cluster.network().set_conditions(
        Conditions::default()
            .latency(millis(30))
            .loss(loss)
            .uplink(625_000),
    );
    let players = cluster.start();
    for number in 0..sheep {
        cluster.cx(players[0]).spawn(Sheep::on(0, number));
    }
    cluster.run_for(secs(2));
    (cluster, players)
}

#[test]
fn backups_that_are_ticks_apart_give_each_new_host_one_tick_exactly() {
    let (mut cluster, _) = pasture::<4>(1, SHEEP, 0.05);
    for going in [Going::Crashes, Going::Leaves, Going::Crashes] {
        let old = cluster.current_host();
        cluster.go(old, going);
        let new = cluster.await_successor(old);
        assert!(cluster.read(new, Ref::system(), |it: &Pasture| it.has_resumed));
        cluster.run_for(secs(3));
    }
}

#[test]
fn a_backup_of_steady_movement_takes_a_byte_or_so_for_each_object() {
    let (mut cluster, [_, heir, _, guest]) = pasture(1, 3 * SHEEP, 0.0);
    cluster.run_for(secs(1));
    let extra = |cluster: &Cluster| {
        let [heirs, guests] = [heir, guest].map(|it| cluster.network().traffic(it).bytes_received);
        heirs - guests
    };
    let before = extra(&cluster);
    cluster.run_for(secs(1));
    let each = (extra(&cluster) - before) as f64 / f64::from(3 * SHEEP * 6);
    assert!(
        (0.5..1.7).contains(&each),
        "{each} bytes in a sixth of a second"
    );
}

fn ticks_in(time: Duration, cluster: &mut Cluster) -> BTreeMap<PlayerId, usize> {
    let mut ticks = BTreeMap::new();
    cluster
        .players()
        .into_iter()
        .for_each(|player| drop(cluster.take_events(player)));
    cluster.play_for(time, |cluster, player| {
        let has_ticked = cluster
            .take_events(player)
            .iter()
            .any(|it| matches!(it, Event::Ticked { .. }));
        *ticks.entry(player).or_default() += usize::from(has_ticked);
    });
    ticks
}

#[test]
fn views_keep_coming_after_the_uplink_shrinks_to_a_fraction_of_what_they_need() {
    let (mut cluster, [host, ..]) = pasture::<12>(2, SHEEP, 0.01);
    cluster.network().set_uplink(host, 90_000);
    cluster.run_for(secs(9));
    let ticks = ticks_in(secs(4), &mut cluster);
    assert!(ticks.values().all(|&it| it >= 16), "{ticks:?}");
}
