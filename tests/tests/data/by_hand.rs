//! `Migratable` without the derive.

use std::collections::HashMap;

use torchpass::{RefRewriter, SnapshotReader, SnapshotWriter, prelude::*, sim::Cluster};

use crate::{
    handles::{Body, Unit, body},
    support::{bytes_of, crash_host, game_of, load, read, saved, settle, skipped, write},
};

#[derive(Default, Clone, PartialEq, Debug)]
struct Vault {
    loot: HashMap<u8, f32>,
    guards: Vec<Body>,
    thief: Option<Body>,
    combination: u32,
}

impl Migratable for Vault {
    fn write_snapshot(&self, w: &mut SnapshotWriter) {
        w.field("loot", &self.loot);
        w.field("guards", &self.guards);
        w.hidden("thief", &self.thief);
        w.hidden("combination", &self.combination);
    }

    fn read_snapshot(&mut self, r: &mut SnapshotReader) {
        r.field("loot", &mut self.loot);
        r.field("guards", &mut self.guards);
        r.field("thief", &mut self.thief);
        if !r.field("combination", &mut self.combination) {
            r.field("code", &mut self.combination);
        }
    }

    fn rewrite_refs(&mut self, refs: &mut RefRewriter) {
        self.guards.rewrite_refs(refs);
        self.thief.rewrite_refs(refs);
    }
}

impl MigratableHooks for Vault {}

fn game() -> Game {
    game_of::<Vault>().component::<Unit>()
}

fn vault(cx: &Context) -> Vault {
    Vault {
        loot: (0..20).map(|kind| (kind, 0.5)).collect(),
        guards: vec![body(cx, 2), body(cx, 1)],
        thief: Some(body(cx, 3)),
        combination: 1234,
    }
}

fn spawn_units(cx: &mut Context) {
    for number in 1..=3 {
        cx.spawn(Unit::numbered(number));
    }
}

fn fill_vault(cx: &mut Context) {
    spawn_units(cx);
    *cx.get_mut(Ref::system()).unwrap() = vault(cx);
}

#[test]
fn hidden_values_stay_with_the_host_and_survive_its_crash() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir] = cluster.start();
    fill_vault(&mut cluster.cx(host));
    settle(&mut cluster);
    let whole = vault(&cluster.cx(heir));
    let public = Vault {
        thief: None,
        combination: 0,
        ..whole.clone()
    };
    assert_eq!(read(&mut cluster, heir, Vault::clone), public);

    crash_host(&mut cluster);
    assert_eq!(read(&mut cluster, heir, Vault::clone), whole);
}

#[test]
fn an_equal_value_is_not_sent_again_even_with_its_map_in_another_order() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    fill_vault(&mut cluster.cx(host));
    settle(&mut cluster);
    let before = bytes_of(&mut cluster, client, "(public)");

    let again = vault(&cluster.cx(host));
    write(&mut cluster, host, |it| *it = again);
    settle(&mut cluster);
    assert_eq!(bytes_of(&mut cluster, client, "(public)"), before);
}

#[test]
fn a_handle_that_is_bound_later_than_those_beside_it_still_resolves() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    let mut cx = cluster.cx(host);
    *cx.get_mut(Ref::system()).unwrap() = vault(&cx);
    for number in [1, 2] {
        cluster.cx(host).spawn(Unit::numbered(number));
        settle(&mut cluster);
    }
    let guards = vault(&cluster.cx(client)).guards;
    assert_eq!(read(&mut cluster, client, Vault::clone).guards, guards);
}

#[derive(Migratable, Default)]
#[migratable(rename = "Vault")]
struct Derived {
    #[sync]
    guards: Vec<Body>,
    #[sync]
    thief: Option<Body>,
    #[sync(hidden, alias = "combination")]
    code: u32,
    #[sync]
    alarm: bool,
}

fn derived_game() -> Game {
    game_of::<Derived>().component::<Unit>()
}

#[test]
fn a_derived_type_loads_what_a_hand_written_one_saved() {
    let (mut cluster, host) = load(derived_game, &saved(game, fill_vault));

    let expected = vault(&cluster.cx(host));
    read(&mut cluster, host, |it: &Derived| {
        assert_eq!(
            (&it.guards, it.thief, it.code),
            (&expected.guards, expected.thief, 1234)
        );
    });
    assert_eq!(skipped(&cluster, host), ["Vault.loot"]);
}

#[test]
fn a_hand_written_type_loads_what_a_derived_one_saved() {
    let snapshot = saved(derived_game, |cx| {
        spawn_units(cx);
        let Vault { guards, thief, .. } = vault(cx);
        *cx.get_mut(Ref::system()).unwrap() = Derived {
            guards,
            thief,
            code: 1234,
            alarm: true,
        };
    });
    let (mut cluster, host) = load(game, &snapshot);

    let expected = Vault {
        loot: HashMap::new(),
        ..vault(&cluster.cx(host))
    };
    assert_eq!(read(&mut cluster, host, Vault::clone), expected);
    assert_eq!(skipped(&cluster, host), ["Vault.alarm"]);
}

#[test]
fn a_derived_value_can_write_and_read_for_a_hand_written_one() {
    #[derive(Default)]
    struct Wrapper(Derived);
    impl Migratable for Wrapper {
        fn write_snapshot(&self, w: &mut SnapshotWriter) {
            self.0.write_snapshot(w);
        }

        fn read_snapshot(&mut self, r: &mut SnapshotReader) {
            self.0.read_snapshot(r);
        }

        fn rewrite_refs(&mut self, refs: &mut RefRewriter) {
            self.0.rewrite_refs(refs);
        }
    }
    impl MigratableHooks for Wrapper {}

    let mut cluster = Cluster::new(1, || game_of::<Wrapper>().component::<Unit>());
    let [host, client] = cluster.start();
    spawn_units(&mut cluster.cx(host));
    let thief = Some(body(&cluster.cx(host), 3));
    write(&mut cluster, host, |it: &mut Wrapper| {
        (it.0.thief, it.0.code) = (thief, 7);
    });
    settle(&mut cluster);

    let thief = Some(body(&cluster.cx(client), 3));
    assert_eq!(
        read(&mut cluster, client, |it: &Wrapper| (it.0.thief, it.0.code)),
        (thief, 0)
    );
}

#[test]
fn a_type_that_hides_nothing_has_no_hidden_state_to_lack() {
    #[derive(Default)]
    struct Sign(u8);
    impl Migratable for Sign {
        fn write_snapshot(&self, w: &mut SnapshotWriter) {
            w.field("text", &self.0);
        }
        fn read_snapshot(&mut self, r: &mut SnapshotReader) {
            r.field("text", &mut self.0);
        }
    }
    impl MigratableHooks for Sign {}

    let lacks = [game_of::<Sign>, game].map(|game| {
        let mut cluster = Cluster::new(1, game);
        let [_, client] = cluster.start();
        cluster
            .session(client)
            .capture_partial()
            .unwrap()
            .lacks_hidden_state()
    });
    assert_eq!(lacks, [false, true]);
}
