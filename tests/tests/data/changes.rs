//! A copy of the world that is kept only by asking what has changed.

use std::collections::BTreeMap;

use torchpass::{Phase, prelude::*, sim::Cluster};

use crate::handles::Body;

const SECOND: Duration = Duration::from_secs(1);

#[derive(Migratable, Default, Clone, PartialEq, Debug)]
#[migratable(hooks)]
struct Lamp {
    #[sync]
    level: u32,
    #[sync(hidden)]
    wear: u32,
    #[sync(owner)]
    aim: u32,
    #[sync]
    wired_to: Option<Body>,
    #[local]
    hosts_seen: u32,
}

#[torchpass::check]
impl MigratableHooks for Lamp {
    fn on_host_changed(&mut self, _: &mut Context, _: PlayerId, _: PlayerId) {
        self.hosts_seen += 1;
    }
}

#[torchpass::methods]
impl Lamp {
    #[rpc(host)]
    fn brighten(&mut self, _: &mut Context) {
        self.level += 1;
    }
}

/// With no hook, which would list it whatever else did.
#[derive(Migratable, Default, Clone, PartialEq, Debug)]
struct Fuse {
    #[sync]
    amps: u32,
    #[sync(hidden)]
    wear: u32,
}

fn cluster() -> Cluster {
    let game = || {
        Game::new("lamps", "1")
            .component::<Lamp>()
            .component::<Fuse>()
    };
    Cluster::new(1, game)
}

fn spawn(cluster: &mut Cluster, host: PlayerId, value: u32) -> Ref<Lamp> {
    let mut cx = cluster.cx(host);
    let lamp = cx.spawn(Lamp {
        level: value,
        wear: value,
        ..Lamp::default()
    });
    let (amps, wear) = (value, value);
    cx.insert(lamp, Fuse { amps, wear });
    lamp
}

fn changed(cluster: &mut Cluster, player: PlayerId) -> Vec<Ref<Lamp>> {
    cluster.session(player).take_changed()
}

fn follow<T>(copy: &mut BTreeMap<Ref<T>, T>, session: &mut Session)
where
    T: Migratable + Clone + PartialEq + std::fmt::Debug,
{
    let changed = session.take_changed::<T>();
    assert!(changed.is_sorted_by(|a, b| a < b));
    let cx = session.cx().unwrap();
    for target in changed {
        match cx.get(target) {
            Some(value) => copy.insert(target, value.clone()),
            None => copy.remove(&target),
        };
    }
    let world = cx.iter::<T>().map(|(it, value)| (it, value.clone()));
    assert_eq!(*copy, world.collect());
}

#[derive(Default)]
struct Mirror {
    lamps: BTreeMap<Ref<Lamp>, Lamp>,
    fuses: BTreeMap<Ref<Fuse>, Fuse>,
}

#[derive(Default)]
struct Mirrors(BTreeMap<PlayerId, Mirror>);

impl Mirrors {
    /// Checks each player's copy against its world after every update.
    fn play(&mut self, cluster: &mut Cluster, time: Duration) {
        cluster.play_for(time, |cluster, player| {
            let mirror = self.0.entry(player).or_default();
            follow(&mut mirror.lamps, cluster.session(player));
            follow(&mut mirror.fuses, cluster.session(player));
        });
    }
}

#[test]
fn the_first_call_gives_all_and_later_ones_only_what_changed() {
    let mut cluster = cluster();
    let [host, client] = cluster.start();
    let [written, removed, quiet] = [1, 2, 3].map(|level| spawn(&mut cluster, host, level));
    cluster.run_for(SECOND);
    for player in [host, client] {
        assert_eq!(changed(&mut cluster, player), [written, removed, quiet]);
    }

    let added = spawn(&mut cluster, host, 4);
    cluster.cx(host).despawn(removed);
    for _ in 0..2 {
        cluster.cx(client).send(written, Lamp::brighten());
        cluster.run_for(SECOND);
    }
    for player in [host, client] {
        assert_eq!(changed(&mut cluster, player), [written, removed, added]);
        cluster.run_for(2 * SECOND);
        assert_eq!(changed(&mut cluster, player), []);
    }
}

#[test]
fn what_comes_and_goes_while_nobody_asks_is_not_kept() {
    let mut cluster = cluster();
    let [host, client] = cluster.start();
    let old = spawn(&mut cluster, host, 1);
    Mirrors::default().play(&mut cluster, SECOND);

    let mut cx = cluster.cx(host);
    cx.remove(old);
    cx.insert(old, Lamp::default());
    cx.despawn(old);
    for level in 0..20 {
        let brief = spawn(&mut cluster, host, level);
        cluster.run_for(SECOND / 10);
        cluster.cx(host).despawn(brief);
    }
    cluster.run_for(SECOND);
    for player in [host, client] {
        assert_eq!(changed(&mut cluster, player), [old]);
    }
}

#[test]
fn a_copy_follows_owner_writes_local_objects_and_edits_that_are_undone() {
    let (mut cluster, mut mirrors) = (cluster(), Mirrors::default());
    let [host, owner, other] = cluster.start();
    let lamp = spawn(&mut cluster, host, 1);
    cluster.cx(host).set_owner(lamp, Some(owner), Orphan::Hold);
    mirrors.play(&mut cluster, SECOND);

    cluster.cx(owner).get_mut(lamp).unwrap().aim = 7;
    cluster.cx(other).get_mut(lamp).unwrap().level = 99;
    cluster.cx(other).spawn_local(Lamp::default());
    cluster.cx(host).insert(lamp, Fuse::default());
    mirrors.play(&mut cluster, SECOND);
    assert_eq!(mirrors.0[&other].lamps[&lamp].level, 99);

    cluster.session(host).hand_over(Some(owner)).unwrap();
    mirrors.play(&mut cluster, SECOND);
    let seen = &mirrors.0[&other].lamps[&lamp];
    assert_eq!((seen.level, seen.aim), (1, 7));
}

#[test]
fn a_copy_follows_a_handover() {
    let (mut cluster, mut mirrors) = (cluster(), Mirrors::default());
    let [host, heir, _] = cluster.start();
    let fuse = spawn(&mut cluster, host, 5).sibling::<Fuse>();
    mirrors.play(&mut cluster, SECOND);

    cluster.session(host).hand_over(Some(heir)).unwrap();
    mirrors.play(&mut cluster, SECOND);
    let wear = [host, heir].map(|player| mirrors.0[&player].fuses[&fuse].wear);
    assert_eq!(wear, [0, 5]);
}

#[test]
fn a_copy_follows_a_crash_that_rolls_a_player_back() {
    let (mut cluster, mut mirrors) = (cluster(), Mirrors::default());
    let [host, first, second, ahead] = cluster.start();
    let [written, removed] = [1, 2].map(|level| spawn(&mut cluster, host, level));
    mirrors.play(&mut cluster, SECOND);

    for heir in [first, second] {
        cluster.network().cut_one_way(host, heir);
    }
    let fuse = written.sibling::<Fuse>();
    cluster.cx(host).get_mut(fuse).unwrap().amps = 13;
    cluster.cx(host).despawn(removed);
    let added = spawn(&mut cluster, host, 3);
    mirrors.play(&mut cluster, SECOND / 10);
    assert!(mirrors.0[&ahead].lamps.keys().eq(&[written, added]));

    cluster.crash(host);
    mirrors.play(&mut cluster, 4 * SECOND);
    assert!(mirrors.0[&ahead].lamps.keys().eq(&[written, removed]));
    assert_eq!(mirrors.0[&ahead].fuses[&fuse].amps, 1);
}

#[test]
fn a_copy_follows_a_lost_merge() {
    let (mut cluster, mut mirrors) = (cluster(), Mirrors::default());
    let [host, _, loser] = cluster.start();
    let [written, removed] = [1, 2].map(|level| spawn(&mut cluster, host, level));
    mirrors.play(&mut cluster, SECOND);

    cluster.network().isolate(loser);
    while cluster.session(loser).phase() != Phase::Stranded {
        mirrors.play(&mut cluster, SECOND);
    }
    cluster.session(loser).play_on().unwrap();
    mirrors.play(&mut cluster, SECOND);
    let fuse = written.sibling::<Fuse>();
    cluster.cx(loser).get_mut(fuse).unwrap().amps = 13;
    cluster.cx(loser).despawn(removed);
    let added = spawn(&mut cluster, loser, 3);
    mirrors.play(&mut cluster, SECOND);
    assert!(mirrors.0[&loser].lamps.keys().eq(&[written, added]));

    cluster.network().heal();
    mirrors.play(&mut cluster, 10 * SECOND);
    assert_eq!(cluster.current_host(), host);
    assert!(mirrors.0[&loser].lamps.keys().eq(&[written, removed]));
    assert_eq!(mirrors.0[&loser].fuses[&fuse].amps, 1);
}

#[test]
fn a_copy_follows_a_handle_that_is_rewritten() {
    let (mut cluster, mut mirrors) = (cluster(), Mirrors::default());
    let [host, client] = cluster.start();
    let [lamp, socket] = [1, 2].map(|level| spawn(&mut cluster, host, level));
    cluster.cx(host).bind_handle(socket, Body(1));
    cluster.cx(host).get_mut(lamp).unwrap().wired_to = Some(Body(1));
    let mut wires = |cluster: &mut Cluster| {
        mirrors.play(cluster, SECOND);
        [host, client].map(|player| mirrors.0[&player].lamps[&lamp].wired_to)
    };
    assert_eq!(wires(&mut cluster), [Some(Body(1)), None]);

    cluster.cx(client).bind_handle(socket, Body(2));
    assert_eq!(wires(&mut cluster), [Some(Body(1)), Some(Body(2))]);

    cluster.cx(host).despawn(socket);
    assert_eq!(wires(&mut cluster), [None, None]);
}

#[test]
fn a_handle_and_its_object_find_each_other_until_the_object_goes() {
    let mut cluster = cluster();
    let [host] = cluster.start();
    let lamp = spawn(&mut cluster, host, 1);
    let both = |cx: &Context| (cx.handle::<Body>(lamp), cx.object_of(Body(7)));
    let mut cx = cluster.cx(host);
    assert_eq!(both(&cx), (None, None));
    cx.bind_handle(lamp, Body(7));
    assert_eq!(both(&cx), (Some(Body(7)), Some(lamp.id())));
    cx.despawn(lamp);
    assert_eq!(both(&cx), (None, None));
}
