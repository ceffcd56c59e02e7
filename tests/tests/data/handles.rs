//! Handles that each machine numbers in its own way.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use torchpass::{
    Handle,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::support::{capture, crash_host, hand_over, load, settle};

#[derive(
    RewriteRefs,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Default,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
pub struct Body(pub u32);

impl Handle for Body {
    fn null() -> Self {
        Self(0)
    }

    fn to_bits(self) -> u64 {
        self.0.into()
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits.try_into().unwrap_or(0))
    }
}

/// This machine's body for the unit with this number. No two machines agree.
pub fn body(cx: &Context, number: u8) -> Body {
    let machine = u16::from_str_radix(&format!("{:.4}", cx.me()), 16).unwrap();
    Body(u32::from(machine) << 8 | u32::from(number))
}

#[derive(RewriteRefs, Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
#[serde(tag = "kind")]
enum Plan {
    #[default]
    Rest,
    Escort {
        // A foreign type, which has no `RewriteRefs`.
        offset: glam::Vec2,
        ward: (u8, [Option<Body>; 1]),
        then: Box<Plan>,
    },
}

#[derive(Migratable, Default, Clone, PartialEq, Debug)]
#[migratable(hooks)]
pub struct Unit {
    #[sync]
    number: u8,
    #[sync]
    rival: Body,
    #[sync]
    target: Option<Body>,
    #[sync]
    route: Vec<Body>,
    #[sync]
    threats: HashMap<Body, Body>,
    #[sync]
    seen: BTreeSet<Body>,
    #[sync]
    plan: Plan,
}

/// No machine gives a unit with this number a body of its own accord.
const LATE: u8 = 99;

#[torchpass::check]
impl MigratableHooks for Unit {
    fn on_spawn(&mut self, cx: &mut Context) {
        if self.number != LATE {
            cx.bind_handle(cx.this::<Self>(), body(cx, self.number));
        }
    }
}

#[torchpass::methods]
impl Unit {
    #[rpc(all, anyone)]
    fn attack(&mut self, _cx: &mut Context, targets: Vec<Body>) {
        self.route = targets;
    }
}

impl Unit {
    pub fn numbered(number: u8) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// A unit that refers to `other` in every way.
    fn fixed_on(number: u8, other: Body) -> Self {
        let escort = |then: Plan| Plan::Escort {
            offset: glam::Vec2::X,
            ward: (1, [Some(other)]),
            then: then.into(),
        };
        Self {
            number,
            rival: other,
            target: Some(other),
            route: vec![other, Body::null(), other],
            threats: [(other, other)].into(),
            seen: [other].into(),
            plan: escort(escort(Plan::Rest)),
        }
    }

    /// The same, where `other` is missing.
    fn fixed_on_nothing(number: u8) -> Self {
        let escort = |then: Plan| Plan::Escort {
            offset: glam::Vec2::X,
            ward: (1, [None]),
            then: then.into(),
        };
        Self {
            route: vec![Body::null(); 3],
            plan: escort(escort(Plan::Rest)),
            ..Self::numbered(number)
        }
    }
}

fn game() -> Game {
    Game::new("data", "1").component::<Unit>()
}

fn spawn_fixed(cx: &mut Context, number: u8, on: u8) -> Ref<Unit> {
    cx.spawn(Unit::fixed_on(number, body(cx, on)))
}

#[track_caller]
fn assert_fixed(cluster: &mut Cluster, unit: Ref<Unit>, number: u8, on: u8) {
    for player in cluster.players() {
        let cx = cluster.cx(player);
        assert_eq!(cx.get(unit), Some(&Unit::fixed_on(number, body(&cx, on))));
    }
}

#[test]
fn a_cycle_of_handles_holds_through_a_handover_a_crash_and_a_saved_game() {
    let mut cluster = Cluster::new(1, game);
    let [host, a, _, _] = cluster.start();
    assert_ne!(body(&cluster.cx(host), 1), body(&cluster.cx(a), 1));
    let x = spawn_fixed(&mut cluster.cx(host), 1, 2);
    let y = spawn_fixed(&mut cluster.cx(host), 2, 1);
    let assert_cycle = |cluster: &mut Cluster| {
        settle(cluster);
        assert_fixed(cluster, x, 1, 2);
        assert_fixed(cluster, y, 2, 1);
    };
    assert_cycle(&mut cluster);

    hand_over(&mut cluster);
    assert_cycle(&mut cluster);
    crash_host(&mut cluster);
    cluster.join();
    assert_cycle(&mut cluster);

    let (mut later, _) = load(game, &capture(&mut cluster));
    later.join();
    assert_cycle(&mut later);
}

#[test]
fn a_handle_stored_before_its_object_exists_resolves_once_it_does() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let x = spawn_fixed(&mut cluster.cx(host), 1, 2);
    settle(&mut cluster);
    assert_eq!(cluster.cx(client).get(x), Some(&Unit::fixed_on_nothing(1)));

    cluster.cx(host).spawn(Unit::numbered(2));
    settle(&mut cluster);
    assert_fixed(&mut cluster, x, 1, 2);
}

#[test]
fn a_new_host_keeps_a_target_for_which_it_has_no_handle_yet() {
    let mut cluster = Cluster::new(1, game);
    let [host, _, _] = cluster.start();
    let late = cluster.cx(host).spawn(Unit::numbered(LATE));
    let bind = |cx: &mut Context| cx.bind_handle(late, body(cx, LATE));
    bind(&mut cluster.cx(host));
    let x = spawn_fixed(&mut cluster.cx(host), 1, LATE);
    settle(&mut cluster);

    let new_host = crash_host(&mut cluster);
    assert_eq!(
        cluster.cx(new_host).get_mut(x),
        Some(&mut Unit::fixed_on_nothing(1))
    );
    settle(&mut cluster);

    for player in cluster.players() {
        bind(&mut cluster.cx(player));
    }
    settle(&mut cluster);
    assert_fixed(&mut cluster, x, 1, LATE);
}

#[test]
fn handles_to_a_despawned_object_go_on_every_machine() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let y = cluster.cx(host).spawn(Unit::numbered(2));
    let x = spawn_fixed(&mut cluster.cx(host), 1, 2);
    settle(&mut cluster);

    cluster.cx(host).despawn(y);
    settle(&mut cluster);
    for player in [host, client] {
        assert_eq!(cluster.cx(player).get(x), Some(&Unit::fixed_on_nothing(1)));
    }
}

#[test]
fn a_handle_to_a_local_object_arrives_as_null() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    cluster.cx(host).spawn_local(Unit::numbered(2));
    cluster.cx(client).spawn_local(Unit::numbered(2));
    let x = spawn_fixed(&mut cluster.cx(host), 1, 2);
    settle(&mut cluster);

    assert_eq!(cluster.cx(client).get(x), Some(&Unit::fixed_on_nothing(1)));
    let cx = cluster.cx(host);
    assert_eq!(cx.get(x), Some(&Unit::fixed_on(1, body(&cx, 2))));
}

#[test]
fn a_handle_to_a_despawned_object_goes_even_if_its_holder_changes_in_the_same_tick() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let y = cluster.cx(host).spawn(Unit::numbered(2));
    let x = spawn_fixed(&mut cluster.cx(host), 1, 2);
    settle(&mut cluster);

    cluster.cx(host).despawn(y);
    cluster.cx(host).get_mut(x).unwrap().number = 7;
    settle(&mut cluster);
    for player in [host, client] {
        assert_eq!(cluster.cx(player).get(x), Some(&Unit::fixed_on_nothing(7)));
    }
}

#[test]
fn the_host_keeps_its_unsent_handles_when_others_beside_them_are_rewritten() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let mut cx = cluster.cx(host);
    let doomed = cx.spawn(Unit::numbered(2));
    cx.spawn_local(Unit::numbered(3));
    let route = [2, 3, 4].map(|number| body(&cx, number)).into();
    let x = cx.spawn(Unit {
        route,
        ..Unit::numbered(1)
    });
    settle(&mut cluster);

    cluster.cx(host).despawn(doomed);
    settle(&mut cluster);
    cluster.cx(host).spawn(Unit::numbered(4));
    settle(&mut cluster);
    let cx = cluster.cx(host);
    assert_eq!(
        cx.get(x).unwrap().route,
        [Body::null(), body(&cx, 3), body(&cx, 4)]
    );
    let cx = cluster.cx(client);
    assert_eq!(
        cx.get(x).unwrap().route,
        [Body::null(), Body::null(), body(&cx, 4)]
    );
}

#[derive(Migratable, Default)]
struct Selection(#[sync(owner)] Vec<Body>);

#[test]
fn an_owners_latest_write_is_rewritten_rather_than_replaced() {
    let mut cluster = Cluster::new(1, || game().player::<Selection>());
    let [host, owner] = cluster.start();
    let [doomed, _] = [1, 2].map(|number| cluster.cx(host).spawn(Unit::numbered(number)));
    let selection = Ref::<Selection>::player(owner);
    let select = |cluster: &mut Cluster, number| {
        let mut cx = cluster.cx(owner);
        let body = body(&cx, number);
        cx.get_mut(selection).unwrap().0.push(body);
    };
    settle(&mut cluster);
    select(&mut cluster, 1);
    settle(&mut cluster);

    cluster.network().cut_one_way(owner, host);
    select(&mut cluster, 2);
    select(&mut cluster, 3);
    cluster.cx(host).despawn(doomed);
    cluster.run_for(Duration::from_millis(200));
    cluster.network().heal();
    settle(&mut cluster);
    cluster.cx(host).spawn(Unit::numbered(3));
    settle(&mut cluster);
    for player in [host, owner] {
        let cx = cluster.cx(player);
        assert_eq!(
            cx.get(selection).unwrap().0,
            [Body::null(), body(&cx, 2), body(&cx, 3)]
        );
    }
}

#[test]
fn no_write_of_an_owner_is_lost_to_a_target_that_goes_at_the_same_time() {
    for delay in (0..150).step_by(10).map(Duration::from_millis) {
        let mut cluster = Cluster::new(1, || game().player::<Selection>());
        let slow = Conditions::default().latency(Duration::from_millis(40));
        cluster.network().set_conditions(slow);
        let [host, owner] = cluster.start();
        let units = [1, 2, 3].map(|number| cluster.cx(host).spawn(Unit::numbered(number)));
        settle(&mut cluster);
        let selection = Ref::<Selection>::player(owner);
        let first = [1, 2].map(|number| body(&cluster.cx(owner), number));
        cluster
            .cx(owner)
            .get_mut(selection)
            .unwrap()
            .0
            .extend(first);
        settle(&mut cluster);
        cluster.cx(host).despawn(units[0]);
        settle(&mut cluster);

        let third = body(&cluster.cx(owner), 3);
        cluster.cx(owner).get_mut(selection).unwrap().0.push(third);
        cluster.run_for(delay);
        cluster.cx(host).despawn(units[1]);
        settle(&mut cluster);
        for player in [host, owner] {
            let cx = cluster.cx(player);
            let expected = [Body::null(), Body::null(), body(&cx, 3)];
            assert_eq!(cx.get(selection).unwrap().0, expected, "after {delay:?}");
        }
    }
}

#[test]
fn no_write_of_an_owner_is_lost_to_a_target_that_it_binds_while_the_frame_with_that_write_is_lost()
{
    let mut cluster = Cluster::new(1, || game().player::<Selection>());
    let [host, owner] = cluster.start();
    let selection = Ref::<Selection>::player(owner);
    let unit = cluster.cx(host).spawn(Unit::numbered(LATE));
    let late = body(&cluster.cx(host), LATE);
    cluster.cx(host).bind_handle(unit, late);
    cluster.cx(host).get_mut(selection).unwrap().0.push(late);
    let first = body(&cluster.cx(owner), LATE);
    settle(&mut cluster);
    cluster.cx(owner).bind_handle(unit, first);
    settle(&mut cluster);

    cluster
        .network()
        .set_conditions(Conditions::default().loss(0.3));
    for number in 1..=40 {
        let rebound = body(&cluster.cx(owner), LATE + number);
        cluster
            .cx(owner)
            .get_mut(selection)
            .unwrap()
            .0
            .push(Body::null());
        cluster.run_for(Duration::from_millis(70));
        cluster.cx(owner).bind_handle(unit, rebound);
        settle(&mut cluster);
        assert_eq!(
            cluster.cx(owner).get(selection).unwrap().0.len(),
            usize::from(number) + 1
        );
    }
}

#[test]
fn handles_among_an_rpcs_arguments_are_rewritten() {
    let mut cluster = Cluster::new(1, game);
    let [host, sender, _] = cluster.start();
    let units = [1, 2, 3].map(|number| cluster.cx(host).spawn(Unit::numbered(number)));
    settle(&mut cluster);

    let mut cx = cluster.cx(sender);
    cx.send(units[0], Unit::attack(vec![body(&cx, 3), body(&cx, 2)]));
    settle(&mut cluster);
    for player in cluster.players() {
        let cx = cluster.cx(player);
        assert_eq!(
            cx.get(units[0]).unwrap().route,
            [body(&cx, 3), body(&cx, 2)]
        );
    }
}

slotmap::new_key_type! { struct JointKey; }
torchpass::slotmap_handles!(JointKey);

#[test]
fn slotmap_keys_are_handles() {
    #[derive(Migratable, Default)]
    struct Rope(#[sync] Vec<JointKey>);
    let mut cluster = Cluster::new(1, || Game::new("data", "1").component::<Rope>());
    let [host, client] = cluster.start();
    let ropes = [(); 40].map(|()| cluster.cx(host).spawn(Rope::default()));
    settle(&mut cluster);

    // One map for both machines gives each other indices and versions.
    let mut joints = SlotMap::<JointKey, ()>::with_key();
    let [on_host, on_client] = [host, client].map(|player| {
        joints.clear();
        let keys = ropes.map(|_| joints.insert(()));
        for (rope, key) in ropes.into_iter().zip(keys) {
            cluster.cx(player).bind_handle(rope, key);
        }
        keys.repeat(2)
    });
    assert_ne!(on_host, on_client);
    cluster.cx(host).get_mut(ropes[0]).unwrap().0 = on_host;
    settle(&mut cluster);
    assert_eq!(cluster.cx(client).get(ropes[0]).unwrap().0, on_client);
}

#[test]
fn a_loaded_handle_to_a_placed_object_resolves_once_the_level_is_placed() {
    let game = || Game::new("data", "1").component::<Unit>();
    let load_level = |cx: &mut Context| {
        cx.place("door", Unit::numbered(1));
        cx.place("switch", Unit::numbered(2)).unwrap()
    };
    let snapshot = crate::support::saved(game, |cx| {
        let (switch, door) = (load_level(cx), body(cx, 1));
        cx.get_mut(switch).unwrap().target = Some(door);
    });
    let (mut cluster, host) = load(game, &snapshot);

    let switch = load_level(&mut cluster.cx(host));
    settle(&mut cluster);

    let cx = cluster.cx(host);
    assert_eq!(cx.get(switch).unwrap().target, Some(body(&cx, 1)));
}
