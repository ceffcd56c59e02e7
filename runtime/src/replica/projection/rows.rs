//! Keeps one table of a projection equal to the game's, in the rows that it has.

use foldhash::HashSet;

use crate::{
    ids::{ObjectId, Slot, Tick},
    replica::{Catalog, Replica, Table, TypeIndex, table::Column},
    schema::{FieldAccess, SlotMove},
};

pub(super) struct ProjectedRows {
    ty: TypeIndex,
    /// The places of its smooth fields.
    smooth: Vec<usize>,
    /// By the projection's slot.
    origins: Vec<Origin>,
    /// The last tick in which no smooth field was left waiting.
    caught_up_at: Tick,
}

#[derive(Clone, Copy)]
struct Origin {
    /// In the game's table.
    slot: Slot,
    /// Its smooth fields are no older than this.
    smoothed_at: Tick,
}

impl ProjectedRows {
    pub(super) fn new(ty: TypeIndex, catalog: &Catalog) -> Self {
        let smooth = catalog
            .fields(ty)
            .filter(|&key| catalog.field(key).is_smooth);
        Self {
            ty,
            smooth: smooth.map(|key| key.index()).collect(),
            origins: Vec::new(),
            caught_up_at: Tick::default(),
        }
    }

    pub(super) fn ty(&self) -> TypeIndex {
        self.ty
    }

    fn smoothed_at(&self, slot: Slot) -> Tick {
        self.origins[slot.index()]
            .smoothed_at
            .max(self.caught_up_at)
    }

    /// Adds a row for each of `objects` that has one in the game.
    pub(super) fn add(&mut self, objects: &[ObjectId], table: &mut Table, game: &Replica) {
        let (source, tick) = (game.table(self.ty), game.tick());
        let found = objects
            .iter()
            .filter_map(|&object| Some((object, source.slot(object)?)));
        let (objects, origins): (Vec<_>, Vec<_>) = found.unzip();
        if objects.is_empty() {
            return;
        }
        let slots = origins.into_iter().zip(table.add_rows(&objects, tick));
        let moves = Vec::from_iter(slots.map(|(from, to)| SlotMove { from, to }));
        let origin = |slot| Origin {
            slot,
            smoothed_at: tick,
        };
        self.origins.resize(table.len(), origin(Slot(0)));
        moves
            .iter()
            .for_each(|it| self.origins[it.to.index()] = origin(it.from));
        for (column, source) in table.columns.iter_mut().zip(&source.columns) {
            copy_cells(column, source, &moves, true, tick);
        }
    }

    /// Follows the components that the objects which are `shown` have gained and lost.
    pub(super) fn follow_components(
        &mut self,
        shown: &HashSet<ObjectId>,
        base: Tick,
        table: &mut Table,
        game: &Replica,
    ) {
        let source = game.table(self.ty);
        if !source.occupancy.any_since(Some(base)) {
            return;
        }
        let is_gone = |&(slot, _): &(Slot, _)| {
            source
                .occupancy
                .has_changed_since(self.origins[slot.index()].slot, base)
        };
        for (_, object) in Vec::from_iter(table.rows().filter(is_gone)) {
            table.remove_row(object, game.tick());
        }
        let new = source
            .occupancy
            .since(Some(base))
            .into_iter()
            .map(|slot| source.object(slot));
        self.add(
            &Vec::from_iter(new.filter(|object| shown.contains(object))),
            table,
            game,
        );
    }

    /// The object's slot if it has smooth fields that are out of date, and the tick that they are of.
    pub(super) fn waiting(
        &self,
        object: ObjectId,
        table: &Table,
        game: &Replica,
    ) -> Option<(Slot, Tick)> {
        let slot = (!self.smooth.is_empty()).then(|| table.slot(object))??;
        let (origin, since) = (self.origins[slot.index()].slot, self.smoothed_at(slot));
        let mut columns = self
            .smooth
            .iter()
            .map(|&field| &game.table(self.ty).columns[field]);
        columns
            .any(|column| column.stamps.has_changed_since(origin, since))
            .then_some((slot, since))
    }

    /// Copies the cells that have changed: of the smooth ones only those that are `due`, if that is given. Returns about how
    /// many rows have moved.
    pub(super) fn follow_cells(
        &mut self,
        due: Option<&[Slot]>,
        base: Tick,
        table: &mut Table,
        game: &Replica,
    ) -> usize {
        let (mut all, mut moves, mut moved) = (None, Vec::new(), 0);
        for (field, source) in game.table(self.ty).columns.iter().enumerate() {
            let is_smooth = self.smooth.contains(&field);
            let oldest = if is_smooth { self.caught_up_at } else { base };
            if source.access == FieldAccess::Hidden || !source.stamps.any_since(Some(oldest)) {
                continue;
            }
            // A row that was added in this tick is whole already.
            let is_old = |&slot: &Slot| !table.occupancy.has_changed_since(slot, base);
            let slots = match due.filter(|_| is_smooth) {
                Some(due) => due,
                None => all.get_or_insert_with(|| {
                    let mut old = Vec::with_capacity(table.len());
                    old.extend(table.rows().map(|(slot, _)| slot).filter(is_old));
                    old
                }),
            };
            moves.clear();
            moves.extend(slots.iter().map(|&to| SlotMove {
                from: self.origins[to.index()].slot,
                to,
            }));
            // In a loop of their own, these look-ups wait for memory together.
            let has_changed = Vec::from_iter(moves.iter().map(|it| {
                let since = if is_smooth {
                    self.smoothed_at(it.to)
                } else {
                    base
                };
                source.stamps.has_changed_since(it.from, since)
            }));
            let mut has_changed = has_changed.into_iter();
            moves.retain(|_| has_changed.next() == Some(true));
            copy_cells(
                &mut table.columns[field],
                source,
                &moves,
                false,
                game.tick(),
            );
            moved = moved.max(if is_smooth { moves.len() } else { 0 });
        }
        match due {
            Some(due) => due
                .iter()
                .for_each(|slot| self.origins[slot.index()].smoothed_at = game.tick()),
            None => self.caught_up_at = game.tick(),
        }
        moved
    }
}

fn copy_cells(column: &mut Column, source: &Column, moves: &[SlotMove], are_new: bool, tick: Tick) {
    if source.access == FieldAccess::Hidden || moves.is_empty() {
        return;
    }
    column.cells.set_tick(tick);
    column.cells.copy_from(&*source.cells, moves, are_new);
    if !are_new {
        column
            .stamps
            .mark_each(&Vec::from_iter(moves.iter().map(|it| it.to)), tick);
    }
    if source.access == FieldAccess::Owner {
        moves
            .iter()
            .for_each(|it| column.overrides[it.to.index()] = source.overrides[it.from.index()]);
    }
}
