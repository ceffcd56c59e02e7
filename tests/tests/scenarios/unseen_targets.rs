//! An owner edits fields that name objects which it cannot see.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use torchpass::{Handle, prelude::*, sim::Cluster};

use crate::{
    story::{Going, Story, each_link_and_way, millis},
    wilds::{self, Deer, FAR, Hunt, Sprite, camp},
};

#[derive(Migratable, Default)]
struct Journal {
    #[sync(owner)]
    tagged: HashSet<Sprite>,
    #[sync(owner)]
    mothers: HashMap<Sprite, Option<Sprite>>,
    #[sync(owner)]
    sightings: Vec<(u32, Sprite)>,
    #[sync(owner)]
    aim: Aim,
    #[sync(owner)]
    watches: Vec<Watch>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
struct Watch {
    number: u32,
    minutes: u32,
    deer: Option<Sprite>,
}

/// Its handles are found through serde.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
struct Aim {
    at: Option<Sprite>,
    arrows: u32,
}

/// What a journal says, by objects.
#[derive(Clone, Default, PartialEq, Debug)]
struct Meaning {
    tagged: HashSet<ObjectId>,
    mothers: HashMap<ObjectId, Option<ObjectId>>,
    sightings: Vec<(u32, Option<ObjectId>)>,
    aim: (Option<ObjectId>, u32),
}

impl Meaning {
    fn of(journal: &Journal, cx: &Context) -> Self {
        let object = |&sprite: &Sprite| cx.object_of(sprite);
        let mother = |(fawn, mother): (_, &Option<_>)| {
            Some((object(fawn)?, mother.as_ref().and_then(object)))
        };
        Self {
            tagged: journal.tagged.iter().filter_map(object).collect(),
            mothers: journal.mothers.iter().filter_map(mother).collect(),
            sightings: Vec::from_iter(
                journal
                    .sightings
                    .iter()
                    .map(|(number, it)| (*number, object(it))),
            ),
            aim: (journal.aim.at.as_ref().and_then(object), journal.aim.arrows),
        }
    }

    fn among(mut self, lives: impl Fn(ObjectId) -> bool) -> Self {
        let lives = |object: &ObjectId| lives(*object);
        self.tagged.retain(lives);
        self.mothers.retain(|fawn, _| lives(fawn));
        let sighted = self.sightings.iter_mut().map(|(_, it)| it);
        for target in self
            .mothers
            .values_mut()
            .chain(sighted)
            .chain([&mut self.aim.0])
        {
            *target = target.filter(lives);
        }
        self
    }
}

fn game() -> Game {
    wilds::game().component::<Journal>()
}

fn give_journal(cluster: &mut Cluster, owner: PlayerId) -> Ref<Journal> {
    let journal = cluster.release(Journal::default());
    cluster
        .cx(cluster.current_host())
        .set_owner(journal, Some(owner), Orphan::Despawn);
    cluster.settle();
    journal
}

/// Makes one edit to a journal, and the same to what it should mean.
fn write_in(
    journal: &mut Journal,
    meant: &mut Meaning,
    seen: &[(ObjectId, Sprite)],
    rng: &mut fastrand::Rng,
) {
    let Some(((a, sprite_a), (b, sprite_b))) =
        rng.choice(seen).copied().zip(rng.choice(seen).copied())
    else {
        return;
    };
    journal.aim.arrows += 1;
    meant.aim.1 += 1;
    match rng.u8(..8) {
        0 => _ = (journal.tagged.insert(sprite_a), meant.tagged.insert(a)),
        1 => _ = (journal.tagged.remove(&sprite_a), meant.tagged.remove(&a)),
        2 => {
            _ = (
                journal.mothers.insert(sprite_a, Some(sprite_b)),
                meant.mothers.insert(a, Some(b)),
            )
        }
        3 => _ = (journal.mothers.remove(&sprite_a), meant.mothers.remove(&a)),
        4 => (journal.aim.at, meant.aim.0) = (Some(sprite_a), Some(a)),
        5 => {
            journal.sightings.reverse();
            meant.sightings.reverse();
        }
        6 if journal.sightings.len() > 3 => {
            let at = rng.usize(..journal.sightings.len());
            journal.sightings.remove(at);
            meant.sightings.remove(at);
        }
        _ => {
            let at = rng.usize(..=journal.sightings.len());
            journal.sightings.insert(at, (meant.aim.1, sprite_a));
            meant.sightings.insert(at, (meant.aim.1, Some(a)));
        }
    }
}

#[test]
fn edits_change_only_what_the_owner_sees_while_its_targets_come_go_and_die() {
    // The heir comes to host its own journal.
    for (seed, seat) in [(1, 1), (2, 3)] {
        each_link_and_way(game, |mut cluster, going| {
            let owner = cluster.gather::<4>()[seat];
            let journal = give_journal(&mut cluster, owner);
            let mut herd = Vec::from_iter((0..8).map(|_| cluster.release(Deer::at(camp(seat)))));
            let (mut meant, mut rng) = (Meaning::default(), fastrand::Rng::with_seed(seed));
            for round in 0..2 {
                for _ in 0..50 {
                    let at = rng.usize(..herd.len());
                    if rng.u8(..25) == 0 {
                        cluster.cx(cluster.current_host()).despawn(herd[at]);
                        herd[at] = cluster.release(Deer::at(FAR));
                    }
                    cluster.drive(herd[at], if rng.bool() { FAR } else { camp(seat) });
                    let cx = cluster.cx(owner);
                    let seen = Vec::from_iter(
                        herd.iter()
                            .filter_map(|&it| Some((it.id(), cx.handle(it)?))),
                    );
                    let is_seen = |object| seen.iter().any(|&(it, _)| it == object);
                    let shown = Meaning::of(cx.get(journal).unwrap(), &cx);
                    assert_eq!(shown.among(is_seen), meant.clone().among(is_seen));

                    cluster.edit(owner, journal, |it| {
                        write_in(it, &mut meant, &seen, &mut rng)
                    });
                    cluster.run_for(millis(rng.u64(20..80)));
                }
                if round == 0 {
                    cluster.migrate(going);
                }
                cluster.settle();
                let cx = cluster.cx(cluster.current_host());
                assert_eq!(
                    Meaning::of(cx.get(journal).unwrap(), &cx),
                    meant
                        .clone()
                        .among(|it| herd.iter().any(|deer| deer.id() == it)),
                    "round {round}"
                );
            }
        });
    }
}

/// Edits a list whose items are numbered from 0, and name a deer each that the owner cannot see. Says which deer each then names.
fn edit_watches(edit: impl FnOnce(&mut Vec<Watch>)) -> Vec<Option<usize>> {
    let mut cluster = Cluster::new(1, game);
    let [host, .., guest] = cluster.gather::<4>();
    let journal = give_journal(&mut cluster, guest);
    let herd = [(); 3].map(|()| cluster.release(Deer::at(FAR)));
    let watches = (0..).zip(herd).map(|(number, deer)| Watch {
        number,
        minutes: 10 + number,
        deer: cluster.cx(host).handle(deer),
    });
    let watches = watches.collect();
    cluster.edit(host, journal, |it| it.watches = watches);
    cluster.settle();
    cluster.edit(guest, journal, |it| edit(&mut it.watches));
    cluster.settle();

    let sprites = herd.map(|it| cluster.cx(host).handle(it));
    let named = |watch: &Watch| sprites.iter().position(|&it| it == watch.deer);
    cluster.read(host, journal, |it| it.watches.iter().map(named).collect())
}

#[test]
fn items_that_are_changed_and_sorted_at_once_keep_their_own_targets() {
    let named = edit_watches(|watches| {
        watches
            .iter_mut()
            .for_each(|it| it.minutes = 50 - it.minutes);
        watches.sort_by_key(|it| it.minutes);
    });
    assert_eq!(named, [Some(2), Some(1), Some(0)]);
}

#[test]
fn items_that_are_changed_where_they_stand_keep_their_targets() {
    let named = edit_watches(|watches| {
        for watch in watches {
            (watch.number, watch.minutes) = (watch.number + 1, 0);
        }
    });
    assert_eq!(named, [Some(0), Some(1), Some(2)]);
}

#[test]
fn an_item_that_joins_a_queue_does_not_take_the_target_of_one_that_left() {
    let named = edit_watches(|watches| {
        watches.remove(0);
        watches.push(Watch {
            number: 3,
            minutes: 0,
            deer: None,
        });
    });
    assert_eq!(named, [Some(1), Some(2), None]);
}

#[test]
fn targets_that_the_owner_saw_die_do_not_pile_up() {
    let mut cluster = Cluster::new(1, game);
    let [host, .., guest] = cluster.gather::<4>();
    let journal = give_journal(&mut cluster, guest);
    let mut tag_and_kill = || {
        let herd = [(); 40].map(|()| cluster.release(Deer::at(camp(3))));
        cluster.settle();
        let sprites = herd.map(|it| cluster.cx(guest).handle::<Sprite>(it).unwrap());
        let before = cluster.network().traffic(guest).wire_bytes_sent;
        cluster.edit(guest, journal, |it| it.tagged.extend(sprites));
        cluster.settle();
        let sent = cluster.network().traffic(guest).wire_bytes_sent - before;
        herd.into_iter()
            .for_each(|it| _ = cluster.cx(host).despawn(it));
        sent
    };
    let sent = [(); 20].map(|()| tag_and_kill());
    assert!(sent[19] < sent[1] * 5 / 4, "{sent:?}");
}

#[test]
fn an_owner_keeps_its_unbound_handle_beside_an_unseen_target() {
    let mut cluster = Cluster::new(1, game);
    let [.., guest] = cluster.gather::<4>();
    let journal = give_journal(&mut cluster, guest);
    let deer = cluster.release(Deer::at(camp(3)));
    cluster.settle();
    let sprite = cluster.cx(guest).handle(deer).unwrap();
    cluster.edit(guest, journal, |it| it.sightings.push((1, sprite)));
    cluster.drive(deer, FAR);
    cluster.settle();

    let decoy = Sprite::from_bits(999);
    cluster.edit(guest, journal, |it| it.sightings.push((2, decoy)));
    cluster.settle();
    cluster.drive(deer, camp(3));
    cluster.settle();
    let sprite = cluster.cx(guest).handle(deer).unwrap();
    assert_eq!(
        cluster.read(guest, journal, |it| it.sightings.clone()),
        [(1, sprite), (2, decoy)]
    );
}

#[test]
fn a_new_owner_keeps_the_targets_that_it_has_never_seen() {
    let mut cluster = Cluster::new(1, game);
    let [host, .., guest] = cluster.gather::<4>();
    let journal = give_journal(&mut cluster, host);
    let deer = cluster.release(Deer::at(FAR));
    let sprite = cluster.cx(host).handle(deer);
    cluster.edit(host, journal, |it| it.aim.at = sprite);
    cluster.settle();
    cluster
        .cx(host)
        .set_owner(journal, Some(guest), Orphan::Despawn);
    cluster.settle();
    cluster.edit(guest, journal, |it| it.aim.arrows = 3);
    cluster.migrate(Going::Crashes);

    cluster.drive(deer, camp(3));
    cluster.settle();
    let cx = cluster.cx(guest);
    assert_eq!(
        Meaning::of(cx.get(journal).unwrap(), &cx).aim,
        (Some(deer.id()), 3)
    );
}
