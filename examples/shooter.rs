//! A shooter on a bad connection, in the simulator. One player walks and fires at a drone, and the host is
//! killed half way. docs/action-games.md explains it.

use serde::{Deserialize, Serialize};
use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
struct Keys {
    walk: i8,
    /// Fires straight up, from this far along the ground.
    #[latch]
    shoot: Option<f32>,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Drone {
    #[sync(smooth, precision = 0.01)]
    x: f32,
    #[sync]
    wounds: u32,
}

#[torchpass::check]
impl MigratableHooks for Drone {
    fn on_host_update(&mut self, _: &mut Context, dt: Duration) {
        self.x += 8.0 * dt.as_secs_f32();
    }
}

#[derive(Migratable, Default)]
struct Pawn {
    #[sync(predicted, smooth)]
    x: f32,
    #[sync(predicted)]
    shots: u32,
}

#[derive(Migratable, Default)]
struct Tracer {
    #[sync(predicted, smooth)]
    height: f32,
}

#[torchpass::methods]
impl Pawn {
    #[input]
    fn drive(&mut self, cx: &mut Context, keys: &Keys, dt: Duration) {
        self.x += f32::from(keys.walk.signum()) * 5.0 * dt.as_secs_f32();
        let Some(aim) = keys.shoot else { return };
        self.shots += 1;
        cx.spawn(Tracer::default());
        let hit = cx
            .iter_seen::<Drone>()
            .find(|(_, seen)| (seen.x - aim).abs() < 0.4);
        if let Some((drone, _)) = hit.filter(|_| cx.is_host()) {
            cx.with(drone, |drone, _| drone.wounds += 1);
        }
    }
}

#[torchpass::methods]
impl Tracer {
    #[input]
    fn climb(&mut self, cx: &mut Context, _: &Keys, dt: Duration) {
        self.height += 30.0 * dt.as_secs_f32();
        if self.height > 10.0 {
            cx.despawn(cx.this::<Self>());
        }
    }
}

/// One of the player's frames: read the picture, and act on it.
fn frame(cx: &mut Context, fires: bool) -> Option<String> {
    let (pawn, drone) = (
        cx.seen(Ref::<Pawn>::player(cx.me()))?,
        cx.seen(Ref::<Drone>::system())?,
    );
    cx.set_input(Keys {
        walk: 1,
        shoot: fires.then_some(drone.x),
    });
    let tracers = cx.iter_seen::<Tracer>().count();
    Some(format!(
        "pawn at {:5.2}, drone at {:5.2}, tracers {tracers}",
        pawn.x, drone.x
    ))
}

fn main() {
    let game = || {
        Game::new("shooter", "1")
            .system::<Drone>()
            .player::<Pawn>()
            .component::<Tracer>()
    };
    let mut cluster = Cluster::new(1, game);
    let link = Conditions::default()
        .latency(Duration::from_millis(60))
        .jitter(Duration::from_millis(20))
        .loss(0.03);
    cluster.network().set_conditions(link);
    let [host, heir, player] = cluster.start();

    for number in 0..480 {
        if number == 170 {
            println!("the host is killed");
            cluster.crash(host);
        }
        // A shot into a frozen picture would be too old to count by the time that there is a host.
        let fires = number % 60 == 29 && !(170..360).contains(&number);
        let picture = frame(&mut cluster.cx(player), fires);
        if let Some(picture) = picture.filter(|_| number % 30 == 0) {
            println!("{:3.1} s  {picture}", f64::from(number) / 60.0);
        }
        cluster.step();
    }

    let corrections = cluster.session(player).stats().corrections;
    let cx = cluster.cx(heir);
    let shots = cx
        .get(Ref::<Pawn>::player(player))
        .map_or(0, |pawn| pawn.shots);
    let hits = cx
        .get(Ref::<Drone>::system())
        .map_or(0, |drone| drone.wounds);
    println!("the new host counts {shots} shots and {hits} hits; {corrections} corrections");
}
