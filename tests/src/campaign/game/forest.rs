//! The part of the game that has views: wolves who roam, hide, carry each other and go into dens.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use torchpass::{Group, prelude::*};

use super::{deal, is_off_the_record};
use crate::campaign::{
    ensure, journal,
    plan::{chance, millis, pick},
    sightings,
};

const WIDTH: i8 = 40;
const DENS: [Option<Group>; 4] = [None, None, Some(Group(1)), Some(Group(2))];

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Forest {
    /// So that a save of a backup says which it is of.
    #[sync]
    pub(crate) tick: u64,
    /// Whether any player has been given a view.
    #[sync]
    pub(crate) has_views: bool,
    /// What each was last given. No later host says it again.
    #[sync]
    pub(crate) outlooks: BTreeMap<PlayerId, Outlook>,
    /// From whom to whom, and after which tick.
    #[sync]
    pub(crate) last_transfer: Option<(PlayerId, PlayerId, u64)>,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub(crate) enum Outlook {
    Everything,
    Den(Option<Group>),
    /// Around the player's scout, and around a wolf.
    Near {
        radius: f32,
        wolf: Ref<Wolf>,
        den: Option<Group>,
    },
}

#[derive(Migratable, Default)]
pub(crate) struct Scout {
    #[sync(location)]
    pub(crate) at: (i16, i16),
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Wolf {
    /// In whole numbers.
    #[sync(location, smooth, precision = 0.5)]
    pub(crate) at: [f32; 2],
    #[sync(location)]
    pub(crate) carrier: Ref<Wolf>,
    #[sync]
    pub(crate) den: Option<Group>,
    /// A bit for each player who may not see it, by its first process.
    #[sync]
    pub(crate) hides_from: u8,
    /// A public field that the wire is searched for.
    #[sync]
    pub(crate) brand: String,
    /// Follows from `at`, so that a new host can tell whether its backup's secrets are of the same tick.
    #[sync(hidden, precision = 0.5)]
    scent: f32,
}

#[torchpass::methods]
impl Wolf {
    /// The call is there for the wire to be searched for.
    #[rpc(all, from_host)]
    fn howl(&mut self, _: &mut Context, _call: String) {}

    fn present_scent(&self) -> f32 {
        200.0 + self.at[0] + self.at[1]
    }

    pub(crate) fn is_hidden_from(hides_from: u8, player: PlayerId) -> bool {
        hides_from >> (journal::with(|journal| journal.member_bit(player)).ilog2() % 8) & 1 == 1
    }
}

#[torchpass::check]
impl MigratableHooks for Wolf {
    fn is_visible_to(&self, _: &Context, player: PlayerId) -> bool {
        self.hides_from == 0
            || is_off_the_record()
            || !Self::is_hidden_from(self.hides_from, player)
    }

    fn on_spawn(&mut self, cx: &mut Context) {
        if cx.is_host() {
            self.brand = deal(cx.this::<Self>().id()).0;
        }
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        if !is_off_the_record() {
            sightings::check_despawn(cx);
        }
    }
}

#[torchpass::check]
impl MigratableHooks for Forest {
    fn on_player_forgotten(&mut self, _: &mut Context, player: PlayerId) {
        self.outlooks.remove(&player);
    }

    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        self.tick = cx.tick().get() + 1;
        let (plan, mut rng) = journal::with(|journal| (journal.pack, journal.rng.fork()));
        let Some(plan) = plan.filter(|it| cx.tick().get() >= it.first_tick && !is_off_the_record())
        else {
            return;
        };
        let rng = &mut rng;
        for (wolf, it) in cx.iter::<Wolf>() {
            ensure!(
                11,
                it.scent == 0.0 || it.scent == it.present_scent(),
                "{} is at {:?} with a scent of {}",
                wolf.id(),
                it.at,
                it.scent
            );
        }
        for _ in cx.iter::<Wolf>().count()..plan.wolves {
            cx.spawn(Wolf {
                at: anywhere(rng),
                ..Wolf::default()
            });
        }
        let (mut wolves, players) = (
            Vec::from_iter(cx.iter::<Wolf>().map(|(wolf, _)| wolf)),
            Vec::from_iter(cx.players().map(|it| it.id())),
        );
        wolves.sort_unstable();
        for &wolf in &wolves {
            let at = &mut cx.get_mut(wolf).expect("it was just listed").at;
            *at = at.map(|axis| {
                (axis + f32::from(rng.i8(-2..=2))).clamp((-WIDTH).into(), WIDTH.into())
            });
        }
        // A transfer is made at the end of the tick, and would replace what is shown meanwhile.
        let awaited = self
            .last_transfer
            .filter(|&(from, ..)| cx.absent_players().any(|it| it == from))
            .map(|(_, to, _)| to);
        for &player in players.iter().filter(|&&it| Some(it) != awaited) {
            if chance(
                rng,
                if self.outlooks.contains_key(&player) {
                    0.03
                } else {
                    0.3
                },
            ) {
                self.show(player, pick(rng, &wolves), cx, rng);
            }
        }
        while chance(rng, 0.6) {
            stir(
                pick(rng, &wolves),
                pick(rng, &wolves),
                pick(rng, &players),
                cx,
                rng,
            );
        }
        cx.each(|wolf: &mut Wolf, _| wolf.scent = wolf.present_scent());
    }
}

impl Forest {
    fn show(&mut self, player: PlayerId, wolf: Ref<Wolf>, cx: &mut Context, rng: &mut Rng) {
        let (radius, den) = (pick(rng, &[0.0, 8.0, 20.0, 20.0, 45.0]), pick(rng, &DENS));
        let (outlook, view) = match rng.u8(..10) {
            0 => (Outlook::Everything, View::everything()),
            1 => (Outlook::Den(den), View::groups(den)),
            _ => (
                Outlook::Near { radius, wolf, den },
                View::around(player, radius)
                    .and_around(wolf, radius)
                    .and_groups(den),
            ),
        };
        cx.set_view(player, view);
        self.outlooks.insert(player, outlook);
        self.has_views = true;
    }

    /// A player who is given another's state gets its view too.
    pub(super) fn transfer(cx: &mut Context, from: PlayerId, to: PlayerId) {
        if let Some(forest) =
            journal::with(|journal| journal.pack).and_then(|_| cx.get_mut(Ref::<Self>::system()))
            && let Some(outlook) = forest.outlooks.remove(&from)
        {
            forest.outlooks.insert(to, outlook);
            forest.last_transfer = Some((from, to, forest.tick));
        }
    }
}

fn anywhere(rng: &mut Rng) -> [f32; 2] {
    [(); 2].map(|()| rng.i8(-WIDTH..=WIDTH).into())
}

fn stir(target: Ref<Wolf>, other: Ref<Wolf>, player: PlayerId, cx: &mut Context, rng: &mut Rng) {
    let Some(wolf) = cx.get_mut(target) else {
        return;
    };
    match rng.u8(..14) {
        0 => drop(cx.despawn(target)),
        1 | 2 => wolf.brand = deal(target.id()).0,
        3 => wolf.carrier = if rng.bool() { other } else { Ref::default() },
        4 => wolf.hides_from = rng.u8(..) & rng.u8(..),
        5 => {
            let den = pick(rng, &DENS);
            wolf.den = den;
            cx.set_group(target, den);
        }
        6 => cx.set_owner(
            target,
            rng.bool().then_some(player),
            pick(rng, &[Orphan::Despawn, Orphan::Unowned, Orphan::Hold]),
        ),
        7 => {
            wolf.at = anywhere(rng);
            cx.teleport(target);
        }
        8 => drop(cx.send_after(millis(rng, 1000), target, Wolf::howl(deal(target.id()).0))),
        9 | 10 => drop(cx.send(target, Wolf::howl(deal(target.id()).0))),
        _ => {
            let [x, y] = anywhere(rng);
            cx.get_mut(Ref::<Scout>::player(player))
                .expect("a player has its state")
                .at = (x as i16, y as i16);
        }
    }
}
