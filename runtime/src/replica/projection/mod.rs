//! One player's view, which the host keeps as a small replica of its own.
//!
//! That player's frames are made from this and nothing else. So they cannot tell of what is not in it, and their size does
//! not depend on the world's.

mod records;
mod rows;
mod subjects;

use foldhash::{HashMap, HashSet};

use self::rows::ProjectedRows;
use super::{Extent, Replica, Table, TypeIndex};
use crate::ids::{ObjectId, PlayerId, Slot, Tick};

/// An object that comes into view takes about as many bytes as this many that move.
const ARRIVAL_COST: usize = 8;

/// What a player is to see in one tick.
#[derive(Default)]
pub(crate) struct InView {
    /// Parents come before their children.
    pub(crate) seen: Vec<Sighting>,
    /// Since the tick before.
    pub(crate) entered: Vec<ObjectId>,
    pub(crate) left: Vec<ObjectId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) object: ObjectId,
    /// What its priority gains for each tick that it waits. One that may not wait has infinity.
    pub(crate) weight: f32,
}

/// The work that may wait for bandwidth, counted in components that move.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) wanted: usize,
    pub(crate) done: usize,
}

pub(crate) struct Projection {
    player: PlayerId,
    replica: Replica,
    first_tick: Tick,
    /// By type.
    rows: Vec<ProjectedRows>,
    shown: HashSet<ObjectId>,
    /// Those that are in view and wait for bandwidth, each with the last tick at which it was not.
    arriving: HashMap<ObjectId, Tick>,
}

/// What may wait.
#[derive(Clone, Copy)]
enum Chore {
    Arrival(ObjectId),
    Move(TypeIndex, Slot),
}

impl Projection {
    /// It is empty until it has [followed](Self::follow) the tick that `game` is at.
    pub(crate) fn new(player: PlayerId, game: &Replica) -> Self {
        let catalog = game.catalog();
        Self {
            player,
            replica: Replica::new(catalog.clone()),
            first_tick: game.tick(),
            rows: catalog
                .type_indices()
                .map(|ty| ProjectedRows::new(ty, catalog))
                .collect(),
            shown: HashSet::default(),
            arriving: HashMap::default(),
        }
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.replica
    }

    /// No earlier tick can be a frame's base.
    pub(crate) fn first_tick(&self) -> Tick {
        self.first_tick
    }

    /// Takes on the tick that `game` has just sealed. Call it for each. With a `quota`, no more work is done than
    /// that, beside what may not wait. The player is known to have the tick `acknowledged`.
    pub(crate) fn follow(
        &mut self,
        game: &Replica,
        in_view: &InView,
        quota: Option<usize>,
        acknowledged: Option<Tick>,
    ) -> Work {
        let base = self.replica.version.map(|it| it.tick);
        self.replica.session.open(game.tick());
        self.take_out(&in_view.left, game.tick());
        let mut added = Vec::new();
        let work = match base {
            Some(base) => self.follow_rows(game, base, in_view, quota, &mut added),
            None => {
                added.extend(in_view.seen.iter().map(|it| it.object));
                Work::default()
            }
        };
        self.shown.extend(&added);
        for (rows, table) in self.rows.iter_mut().zip(&mut self.replica.tables) {
            rows.add(&added, table, game);
        }
        self.follow_records(game, base, &added);
        self.replica
            .session
            .deaths
            .retain(|_, &died| Some(died) > acknowledged);
        (self.replica.version, self.replica.time) = (game.version, game.time);
        self.replica.extent = Extent::View {
            is_thinned: work.done < work.wanted,
        };
        work
    }

    /// Has the game's counts of traffic take in the frames that were made from this.
    pub(crate) fn report_traffic(&self, game: &Replica) {
        let [ours, games] =
            [&self.replica, game].map(|it| it.tables.iter().flat_map(|table| &table.columns));
        for (ours, games) in ours.zip(games) {
            games.traffic.update(|bytes| bytes + ours.traffic.take());
        }
    }

    fn take_out(&mut self, objects: &[ObjectId], tick: Tick) {
        for &object in objects {
            self.arriving.remove(&object);
            if self.shown.remove(&object) {
                self.replica
                    .tables
                    .iter_mut()
                    .for_each(|table| table.remove_row(object, tick));
            }
        }
    }

    /// Brings the objects that are shown up to date, and lists those to be added.
    fn follow_rows(
        &mut self,
        game: &Replica,
        base: Tick,
        in_view: &InView,
        quota: Option<usize>,
        added: &mut Vec<ObjectId>,
    ) -> Work {
        for (rows, table) in self.rows.iter_mut().zip(&mut self.replica.tables) {
            rows.follow_components(&self.shown, base, table, game);
        }
        let Some(quota) = quota else {
            if !self.arriving.is_empty() {
                let seen = in_view.seen.iter().map(|it| it.object);
                added.extend(seen.filter(|object| self.arriving.remove(object).is_some()));
            }
            added.extend(&in_view.entered);
            let tables = self.rows.iter_mut().zip(&mut self.replica.tables);
            let moved: usize = tables
                .map(|(rows, table)| rows.follow_cells(None, base, table, game))
                .sum();
            let done = moved + added.len() * ARRIVAL_COST;
            return Work { wanted: done, done };
        };
        self.arriving
            .extend(in_view.entered.iter().map(|&object| (object, base)));
        let (mut work, mut due) = (Work::default(), vec![Vec::new(); self.rows.len()]);
        for (priority, chore) in self.chores(game, base, &in_view.seen) {
            let cost = if matches!(chore, Chore::Arrival(_)) {
                ARRIVAL_COST
            } else {
                1
            };
            work.wanted += cost;
            if work.done >= quota && priority.is_finite() {
                continue;
            }
            work.done += cost;
            match chore {
                Chore::Arrival(object) => {
                    added.extend(self.arriving.remove(&object).map(|_| object))
                }
                Chore::Move(ty, slot) => due[ty.index()].push(slot),
            }
        }
        for ((rows, table), due) in self.rows.iter_mut().zip(&mut self.replica.tables).zip(&due) {
            rows.follow_cells(Some(due), base, table, game);
        }
        work
    }

    /// All that is waiting, each with its priority, the highest first.
    fn chores(&self, game: &Replica, base: Tick, seen: &[Sighting]) -> Vec<(f32, Chore)> {
        let eventful = subjects::eventful_objects(&game.session, base);
        let mut chores = Vec::new();
        for &Sighting { object, weight } in seen {
            let weight = if eventful.contains(&object) {
                f32::INFINITY
            } else {
                weight
            };
            let priority = |since: Tick| weight * game.tick().since(since) as f32;
            if let Some(&since) = self.arriving.get(&object) {
                let is_new = |table: &Table| {
                    table
                        .slot(object)
                        .is_some_and(|slot| table.occupancy.has_changed_since(slot, base))
                };
                let is_spawn = game.tables.iter().any(is_new);
                chores.push((
                    if is_spawn {
                        f32::INFINITY
                    } else {
                        priority(since)
                    },
                    Chore::Arrival(object),
                ));
                continue;
            }
            for (rows, table) in self.rows.iter().zip(&self.replica.tables) {
                if let Some((slot, since)) = rows.waiting(object, table, game) {
                    chores.push((priority(since), Chore::Move(rows.ty(), slot)));
                }
            }
        }
        chores.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        chores
    }
}
