//! Handles in types that lack `RewriteRefs`.

use std::{
    collections::{BTreeSet, HashMap},
    fmt::Debug,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use torchpass::{
    Handle, RefRewriter, SnapshotReader, SnapshotWriter, SyncMap, SyncVec, prelude::*, sim::Cluster,
};

use crate::{
    handles::{Body, Unit, body},
    support::{capture, crash_host, game_of, load, read, settle, write},
};

pub trait Value:
    Serialize + DeserializeOwned + Clone + PartialEq + Default + Debug + Send + Sync + 'static
{
}

impl<T: Serialize + DeserializeOwned + Clone + PartialEq + Default + Debug + Send + Sync + 'static>
    Value for T
{
}

/// Knows nothing of what it holds.
#[derive(Migratable, Default)]
#[migratable(rename = "Holder<_>")]
pub struct Holder<T: Value> {
    #[sync]
    pub value: T,
    received: T,
}

#[torchpass::methods]
impl<T: Value> Holder<T> {
    #[rpc(all, anyone)]
    fn show(&mut self, _cx: &mut Context, value: T) {
        self.received = value;
    }
}

fn game<T: Migratable + MigratableHooks>() -> Game {
    game_of::<T>().component::<Unit>()
}

/// Checks that each machine has what `make` gives for its own body, come what may.
#[track_caller]
fn assert_follows<T: Migratable + MigratableHooks>(make: impl Fn(Body) -> T, same: fn(&T, &T)) {
    let mut cluster = Cluster::new(1, game::<T>);
    let [host, _, _] = cluster.start();
    cluster.cx(host).spawn(Unit::numbered(1));
    let value = make(body(&cluster.cx(host), 1));
    write(&mut cluster, host, |it| *it = value);
    let check = |cluster: &mut Cluster| {
        settle(cluster);
        for player in cluster.players() {
            let expected = make(body(&cluster.cx(player), 1));
            read(cluster, player, |it| same(it, &expected));
        }
    };
    check(&mut cluster);
    crash_host(&mut cluster);
    check(&mut cluster);
    let (mut later, _) = load(game::<T>, &capture(&mut cluster));
    later.join();
    check(&mut later);
}

/// The same for a field, and for an RPC's argument.
#[track_caller]
fn assert_rewritten<T: Value>(make: fn(Body) -> T) {
    let hold = |body| Holder {
        value: make(body),
        received: T::default(),
    };
    assert_follows(hold, |a, b| assert_eq!(a.value, b.value));

    let mut cluster = Cluster::new(1, game::<Holder<T>>);
    let [host, client] = cluster.start();
    cluster.cx(host).spawn(Unit::numbered(1));
    settle(&mut cluster);
    let mut cx = cluster.cx(client);
    cx.send(Ref::system(), Holder::show(make(body(&cx, 1))));
    settle(&mut cluster);
    let expected = make(body(&cluster.cx(host), 1));
    read(&mut cluster, host, |it: &Holder<T>| {
        assert_eq!(it.received, expected);
    });
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
struct Plain {
    bare: Body,
    maybe: Option<Body>,
    boxed: Option<Box<Body>>,
    pair: Option<(Body, glam::Vec2)>,
    list: Vec<Body>,
    map: HashMap<Body, Body>,
    set: BTreeSet<Body>,
}

impl Plain {
    fn naming(body: Body) -> Self {
        Self {
            bare: body,
            maybe: Some(body),
            boxed: Some(body.into()),
            pair: Some((body, glam::Vec2::X)),
            list: vec![body, Body::null()],
            map: [(body, body)].into(),
            set: [body].into(),
        }
    }
}

#[test]
fn handles_in_a_plain_struct_or_a_generic_parameter_are_rewritten() {
    assert_rewritten(Plain::naming);
    assert_rewritten(Some);
}

#[test]
fn missing_targets_in_a_plain_struct_follow_the_same_rules_and_resolve_later() {
    let mut cluster = Cluster::new(1, game::<Holder<Plain>>);
    let [host, client] = cluster.start();
    let value = Plain::naming(body(&cluster.cx(host), 1));
    write(&mut cluster, host, |it: &mut Holder<Plain>| {
        it.value = value;
    });
    let seen = |cluster: &mut Cluster, player| {
        settle(cluster);
        read(cluster, player, |it: &Holder<Plain>| it.value.clone())
    };
    let missing = Plain {
        maybe: None,
        map: HashMap::new(),
        set: BTreeSet::new(),
        ..Plain::naming(Body::null())
    };
    assert_eq!(seen(&mut cluster, client), missing);

    let unit = cluster.cx(host).spawn(Unit::numbered(1));
    assert_eq!(
        seen(&mut cluster, client),
        Plain::naming(body(&cluster.cx(client), 1))
    );

    cluster.cx(host).despawn(unit);
    assert_eq!(seen(&mut cluster, client), missing);
    assert_eq!(seen(&mut cluster, host), missing);
}

#[test]
fn handles_are_found_in_recursive_and_self_describing_types() {
    #[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
    enum Order {
        #[default]
        Rest,
        Then(Box<Order>, Body),
    }
    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    #[serde(untagged)]
    enum Aim {
        At { target: Body },
    }
    assert_rewritten(|body| Order::Then(Order::Rest.into(), body));
    assert_rewritten(|target| Some(Aim::At { target }));
}

#[test]
fn handles_are_found_behind_aliases_conversions_and_partial_impls() {
    type Alias = (Body, glam::Vec2);

    #[derive(RewriteRefs, Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
    struct Derived(Body, Plain);

    #[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
    struct Half(Body, Body);
    impl RewriteRefs for Half {
        fn rewrite_refs(&mut self, refs: &mut RefRewriter) {
            refs.handle(&mut self.0);
        }
    }

    mod as_plain {
        use super::{Body, Plain};
        #[expect(clippy::trivially_copy_pass_by_ref, reason = "the derive asks for it")]
        pub fn to_wire(number: &u32) -> Plain {
            Plain::naming(Body(*number))
        }
        #[expect(clippy::needless_pass_by_value, reason = "the derive asks for it")]
        pub fn from_wire(wire: Plain) -> u32 {
            wire.bare.0
        }
    }

    #[derive(Migratable, Default, PartialEq, Debug)]
    struct All(
        #[sync] Alias,
        #[sync] Derived,
        #[sync] Half,
        #[sync] SyncMap<u8, Plain>,
        #[sync] SyncVec<Plain>,
        #[sync(with = as_plain)] u32,
    );
    let make = |body| {
        All(
            (body, glam::Vec2::Y),
            Derived(body, Plain::naming(body)),
            Half(body, body),
            [(1, Plain::naming(body))].into_iter().collect(),
            vec![Plain::naming(body)].into(),
            body.0,
        )
    };
    assert_follows(make, |a, b| assert_eq!(a, b));
}

#[test]
fn a_hand_written_type_needs_no_rewrite_refs() {
    #[derive(Default)]
    struct ByHand(Plain);
    impl Migratable for ByHand {
        fn write_snapshot(&self, w: &mut SnapshotWriter) {
            w.field("plain", &self.0);
        }
        fn read_snapshot(&mut self, r: &mut SnapshotReader) {
            r.field("plain", &mut self.0);
        }
    }
    impl MigratableHooks for ByHand {}
    assert_follows(
        |body| ByHand(Plain::naming(body)),
        |a, b| assert_eq!(a.0, b.0),
    );
}

#[test]
fn handles_in_a_variable_are_rewritten() {
    let mut cluster = Cluster::new(1, game::<Holder<u8>>);
    let [host, client] = cluster.start();
    let mut cx = cluster.cx(host);
    cx.spawn(Unit::numbered(1));
    cx.set_variable("boss", Plain::naming(body(&cx, 1)));
    settle(&mut cluster);
    for player in [host, client] {
        let cx = cluster.cx(player);
        assert_eq!(cx.variable("boss"), Some(Plain::naming(body(&cx, 1))));
    }
}

#[test]
fn the_host_keeps_what_serde_skips_when_a_target_is_bound() {
    #[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
    struct Cached(Body, #[serde(skip)] u32);
    let mut cluster = Cluster::new(1, game::<Holder<Cached>>);
    let [host, client] = cluster.start();
    let value = Cached(body(&cluster.cx(host), 1), 7);
    write(&mut cluster, host, |it: &mut Holder<Cached>| {
        it.value = value;
    });
    settle(&mut cluster);

    cluster.cx(host).spawn(Unit::numbered(1));
    settle(&mut cluster);
    for (player, cache) in [(host, 7), (client, 0)] {
        let expected = Cached(body(&cluster.cx(player), 1), cache);
        read(&mut cluster, player, |it: &Holder<Cached>| {
            assert_eq!(it.value, expected);
        });
    }
}
