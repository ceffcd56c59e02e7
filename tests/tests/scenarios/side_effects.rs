//! Hooks that write to more than the field or the value that set them off.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm, story::*};

#[derive(Migratable, Default)]
struct Pawn {
    #[sync(owner)]
    cell: u32,
    #[sync(on_change = count_down)]
    fuse: u32,
}

impl Pawn {
    fn count_down(&mut self, _cx: &mut Context, _old: u32) {
        self.fuse = self.fuse.saturating_sub(1);
    }
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Starter;

#[torchpass::check]
impl MigratableHooks for Starter {
    fn on_spawn(&mut self, cx: &mut Context) {
        cx.with(cx.this(), |pawn: &mut Pawn, _| pawn.cell = 1);
    }
}

fn board() -> Cluster {
    Cluster::new(1, || {
        Game::new("board", "1").player::<Pawn>().player::<Starter>()
    })
}

#[test]
fn a_chain_of_change_hooks_ends_within_a_hosts_last_tick() {
    let mut cluster = board();
    let [h, a] = cluster.start();

    cluster.edit(h, Ref::player(a), |pawn: &mut Pawn| pawn.fuse = 5);
    cluster.quit(h);
    cluster.await_successor(h);

    assert_eq!(cluster.read(a, Ref::player(a), |pawn: &Pawn| pawn.fuse), 0);
}

#[test]
fn an_endless_chain_of_change_hooks_is_cut_off_with_all_in_agreement() {
    let mut cluster = board();
    let h = cluster.host();
    cluster.step();

    cluster.edit(h, Ref::player(h), |pawn: &mut Pawn| pawn.fuse = u32::MAX);
    cluster.run_for(secs(1));
    let a = cluster.join();

    let fuses = [h, a].map(|it| cluster.read(it, Ref::player(h), |pawn: &Pawn| pawn.fuse));
    assert_eq!(fuses, [u32::MAX - 16; 2]);
}

#[test]
fn a_spawn_hook_does_not_reset_another_component_for_a_player_who_returns() {
    let mut cluster = board();
    let [h, a] = cluster.start();
    cluster.edit(a, Ref::player(a), |pawn: &mut Pawn| pawn.cell = 9);
    cluster.settle();

    cluster.crash(a);
    cluster.restart(a);
    cluster.settle();

    assert_eq!(cluster.read(h, Ref::player(a), |pawn: &Pawn| pawn.cell), 9);
}

#[test]
fn what_an_owner_writes_in_a_spawn_hook_is_synced_if_the_object_is_new() {
    each_link(farm::game, |mut cluster| {
        let [h, a] = cluster.gather();
        let hat =
            |cluster: &mut Cluster| cluster.read(h, Ref::player(a), |it: &farm::Farmer| it.hat);
        assert_eq!(hat(&mut cluster), farm::OWN_HAT);

        cluster.edit(a, Ref::player(a), |it: &mut farm::Farmer| it.hat = 1);
        cluster.settle();
        cluster.restart(a);
        cluster.settle();
        assert_eq!(hat(&mut cluster), 1);

        // The host spawns a pet for whoever returns, which is in the same snapshot.
        let cx = cluster.cx(h);
        let collars: Vec<u8> = cx.iter::<farm::Pet>().map(|(_, pet)| pet.collar).collect();
        assert_eq!(collars, [farm::OWN_HAT]);
    });
}
