//! A save is whole or is refused, and whatever saves also loads.

use torchpass::{Limits, SnapshotError, prelude::*, sim::Cluster};

use crate::{
    saved_games::{Prop, game},
    support::{game_of, settle, try_load},
};

#[derive(Migratable, Default)]
struct Postbox {
    #[sync(owner)]
    letters: u32,
}

#[torchpass::methods]
impl Postbox {
    #[rpc(owner, anyone)]
    fn post(&mut self, _cx: &mut Context) {
        self.letters += 1;
    }

    #[rpc(host)]
    fn count(&mut self, _cx: &mut Context, letters: u32) {
        self.letters = letters;
    }
}

#[test]
fn a_client_of_a_game_with_secrets_must_ask_for_a_partial_save_by_name() {
    let mut cluster = Cluster::new(1, game);
    let [_, heir] = cluster.start();
    assert!(matches!(
        cluster.session(heir).capture(),
        Err(SnapshotError::Partial)
    ));
    assert!(
        cluster
            .session(heir)
            .capture_partial()
            .unwrap()
            .lacks_hidden_state()
    );
}

#[test]
fn a_client_cannot_save_while_a_call_is_on_its_way_to_an_owner() {
    let mut cluster = Cluster::new(1, || Game::new("post", "1").player::<Postbox>());
    let [host, saver, owner] = cluster.start();
    cluster.hang(owner);
    cluster.cx(host).send(Ref::player(owner), Postbox::post());
    cluster.run_for(Duration::from_millis(200));
    assert!(matches!(
        cluster.session(saver).capture(),
        Err(SnapshotError::CallOnItsWay)
    ));

    cluster.resume(owner);
    settle(&mut cluster);
    assert!(
        !cluster
            .session(saver)
            .capture()
            .unwrap()
            .lacks_hidden_state()
    );
}

#[test]
fn a_timers_arguments_are_hidden_state() {
    let mut cluster = Cluster::new(1, game_of::<Postbox>);
    let [host, client] = cluster.start();
    cluster
        .cx(host)
        .send_after(Duration::from_secs(9), Ref::system(), Postbox::count(1));
    settle(&mut cluster);
    assert!(matches!(
        cluster.session(client).capture(),
        Err(SnapshotError::Partial)
    ));
}

#[test]
fn a_world_that_has_outgrown_the_memory_limit_loads_with_the_config_that_saved_it() {
    let mut limits = Limits::default();
    limits.max_memory_bytes = 1 << 20;
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host_with(game(), Config::default().limits(limits));
    for _ in 0..20_000 {
        cluster.cx(host).spawn(Prop::default());
    }

    let saved = cluster.session(host).capture().unwrap();
    let (mut later, host) = try_load(game, Config::default().limits(limits), &saved).unwrap();
    assert_eq!(later.cx(host).iter::<Prop>().count(), 20_001);
}
