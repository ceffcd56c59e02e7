//! Handles that nothing would rewrite are refused.

use serde::{Deserialize, Serialize};
use torchpass::{Handle, RefRewriter, prelude::*, sim::Cluster};

use crate::{
    handles::{Body, body},
    nested_handles::Holder,
    support::{game_of, read, settle, write},
};

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
#[serde(transparent)]
struct Veiled(Body);

fn refusal(game: fn() -> Game) -> Option<String> {
    let start = |config| Session::host(game(), config);
    let refused = Cluster::new(1, game).launch(Config::default(), start).err();
    refused.map(|error| error.to_string())
}

#[test]
fn a_handle_under_transparent_is_refused_at_the_start() {
    #[derive(Migratable, Default)]
    struct Turret {
        #[sync]
        targets: Vec<(Body, Option<Veiled>)>,
    }
    #[derive(Migratable, Default)]
    struct Round;
    #[torchpass::methods]
    impl Round {
        #[rpc(host)]
        fn aim(&mut self, _cx: &mut Context, _at: Veiled) {}
    }
    #[derive(RewriteRefs, Serialize, Deserialize, Clone, Default, PartialEq)]
    #[serde(transparent)]
    struct Derived(Body);
    #[derive(Migratable, Default)]
    struct Mended(#[sync] Derived);

    let field = refusal(game_of::<Turret>).unwrap();
    assert!(
        field.starts_with("`Turret.targets` holds a `data::handles::Body`"),
        "{field}"
    );
    let rpc = refusal(game_of::<Round>).unwrap();
    assert!(
        rpc.starts_with("`Round.aim` holds a `data::handles::Body`"),
        "{rpc}"
    );
    assert_eq!(refusal(game_of::<Mended>), None);
}

/// A handle that is not in the registry, around one that is.
#[derive(Serialize, Deserialize, Clone, Copy, Default, PartialEq, Debug)]
struct Limb(Body);

impl RewriteRefs for Limb {
    fn rewrite_refs(&mut self, refs: &mut RefRewriter) {
        refs.handle(self);
    }
}

impl Handle for Limb {
    fn null() -> Self {
        Self(Body::null())
    }

    fn to_bits(self) -> u64 {
        self.0.to_bits()
    }

    fn from_bits(bits: u64) -> Self {
        Self(Body::from_bits(bits))
    }
}

#[test]
#[should_panic(expected = "holds a `data::hidden_handles::Limb`")]
fn binding_an_unregistered_handle_panics_if_a_field_hides_one() {
    let mut cluster = Cluster::new(1, game_of::<Holder<Vec<Limb>>>);
    let host = cluster.host();
    cluster.cx(host).bind_handle(host, Limb(Body(1)));
}

#[test]
fn an_unregistered_handle_is_rewritten_once_beside_one_that_only_serde_finds() {
    #[derive(RewriteRefs, Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
    struct Both(Limb, (Body, glam::Vec2));
    #[derive(Migratable, Default)]
    struct Rig(#[sync] Both);
    let both = |cx: &Context| Both(Limb(body(cx, 1)), (body(cx, 2), glam::Vec2::X));
    let mut cluster = Cluster::new(1, game_of::<Rig>);
    let [host, client] = cluster.start();
    for player in [host, client] {
        let mut cx = cluster.cx(player);
        cx.bind_handle(host, Limb(body(&cx, 1)));
        cx.bind_handle(client, body(&cx, 2));
    }
    let value = both(&cluster.cx(host));
    write(&mut cluster, host, |it: &mut Rig| it.0 = value);
    settle(&mut cluster);
    let expected = both(&cluster.cx(client));
    read(&mut cluster, client, |it: &Rig| assert_eq!(it.0, expected));
}
