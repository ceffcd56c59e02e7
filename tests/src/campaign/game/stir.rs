//! What the host's logic does in a tick.

use fastrand::Rng;
use torchpass::prelude::*;

use super::{
    bank::Bank,
    deal, has_riders,
    purse::{Purse, Tag},
    rider::Rider,
    spark::Spark,
};
use crate::campaign::{
    ensure,
    journal::{self, Deed, DeedKind},
    plan::{chance, millis, pick},
};

const MAX_CHESTS: usize = 5;

impl Bank {
    /// Changes the world a little, in one of the ways that a game can.
    pub(super) fn stir(&mut self, cx: &mut Context, rng: &mut Rng) {
        let (travels, is_stormy) = journal::with(|journal| (journal.travels, journal.is_stormy));
        match rng.u8(..32) {
            0..2 => {
                self.wages_due += 1;
                cx.send(Ref::system(), Self::pay_wage());
            }
            // What the first tick holds is the bank's first value, and no change.
            2..4 if cx.tick().get() > 0 => self.wounds += 1,
            4..6 if is_stormy => {
                let deed = self.record_deed(cx, DeedKind::Flash);
                Spark::strike(cx, deed);
            }
            6 if is_stormy => self.promise_a_gift(cx, rng),
            7..9 if travels => self.travel(cx, rng),
            9..14 if travels => self.knock_a_vase(cx, rng),
            14 if has_riders() => {
                let players = Vec::from_iter(cx.players().map(|player| player.id()));
                Rider::shove(cx, pick(rng, &players), rng.bool());
            }
            _ => self.stir_a_purse(cx, rng),
        }
    }

    fn record_deed(&self, cx: &Context, kind: DeedKind) -> usize {
        journal::with(|journal| {
            let deed = Deed {
                kind,
                reign: self.reign,
                tick: cx.tick().get() + 1,
                audience: journal.audience(cx),
                ran_on: 0,
            };
            journal.deeds.push(deed);
            journal.deeds.len() - 1
        })
    }

    /// To any player whose state is here, present or not.
    fn promise_a_gift(&self, cx: &mut Context, rng: &mut Rng) {
        let players = Vec::from_iter(
            cx.players()
                .map(|player| player.id())
                .chain(cx.absent_players()),
        );
        let owner = pick(rng, &players);
        let deed = self.record_deed(cx, DeedKind::Gift(owner));
        cx.send_after(
            millis(rng, 2000),
            Ref::player(owner),
            Purse::take_gift(deed),
        );
    }

    fn stir_a_purse(&mut self, cx: &mut Context, rng: &mut Rng) {
        let mut purses: Vec<Ref<Purse>> = cx.iter::<Purse>().map(|(purse, _)| purse).collect();
        purses.sort_unstable();
        let (target, other) = (pick(rng, &purses), pick(rng, &purses));
        let is_chest = |purse: &Ref<Purse>| purse.id().player().is_none();
        let has_room = purses.iter().copied().filter(is_chest).count() < MAX_CHESTS;
        let others_sprite = cx.get(other).expect("it was just listed").sprite;
        let purse = cx.get_mut(target).expect("it was just listed");
        match rng.u8(..10) {
            0 => (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM),
            1 => (purse.hand, purse.hand_serial) = deal(target.id()),
            2 => purse.friend = other,
            3 if is_chest(&target) => purse.steps = rng.u32(..100),
            4 if is_chest(&target) => drop(cx.despawn(target)),
            5 if rng.bool() => drop(cx.remove(target.sibling::<Tag>())),
            5 => drop(cx.insert(
                target,
                Tag {
                    number: rng.u32(..9),
                },
            )),
            6 | 7 if is_chest(&target) => give_away(cx, target, rng),
            6 | 7 if has_room => {
                let chest = cx.spawn(Purse {
                    coins: std::mem::take(&mut self.coins),
                    ..Purse::default()
                });
                let is_new = journal::with(|journal| journal.spawned.insert(chest.id()));
                ensure!(5, is_new, "the id of {chest:?} was used twice");
                give_away(cx, chest, rng);
            }
            8 => (purse.rival, purse.grudge.against) = (others_sprite, others_sprite),
            _ => {
                let moved = purse.coins / 2;
                purse.coins -= moved;
                cx.get_mut(other).expect("it was just listed").coins += moved;
            }
        }
    }
}

fn give_away(cx: &mut Context, chest: Ref<Purse>, rng: &mut Rng) {
    let players: Vec<PlayerId> = cx.players().map(|player| player.id()).collect();
    let owner = chance(rng, 0.8).then(|| pick(rng, &players));
    let orphans = [
        Orphan::Despawn,
        Orphan::ToHost,
        Orphan::ToAnotherPlayer,
        Orphan::Unowned,
        Orphan::Hold,
    ];
    cx.set_owner(chest, owner, pick(rng, &orphans));
}
