//! Where every object is. It follows the replica's stamps, so a tick costs what has moved.

use std::iter;

use foldhash::HashMap;

use super::grid::{Area, Bucket, Grid, Place};
use crate::{
    codec::{Location, Position},
    ids::{ObjectId, ObjectMap, Slot, Tick},
    replica::{FieldKey, Group, Replica, Whereabouts},
};

/// Parents may be in a circle.
const MAX_ANCESTORS: usize = 256;

#[derive(Default)]
pub(super) struct Atlas {
    /// A vacant one has a null object.
    entries: Vec<Entry>,
    /// One for each entry.
    spots: Vec<Spot>,
    vacant: Vec<Slot>,
    by_object: ObjectMap,
    /// By type, and by the slot in its table.
    by_row: Vec<Vec<Option<Slot>>>,
    /// By parent, whether or not that exists.
    children: HashMap<ObjectId, Vec<Slot>>,
    grid: Grid,
    /// From where to where each went, if the last read found nothing but moves.
    moves: Option<Vec<[Position; 2]>>,
}

#[derive(Default)]
pub(super) struct Entry {
    pub(super) object: ObjectId,
    pub(super) group: Option<Group>,

    parent: Option<ObjectId>,
    has_location: bool,
    components: u32,
    /// Where it is in the grid. One whose parent exists is found through that.
    filed: Option<Place>,
}

/// All that a move or a search reads of an entry. It is kept apart, since their time goes in waiting for memory.
#[derive(Clone, Copy, Default)]
struct Spot {
    position: Position,
    /// The field that gives it, if one does.
    placed_by: Option<FieldKey>,
}

impl Atlas {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn grid(&self) -> &Grid {
        &self.grid
    }

    pub(super) fn find(&self, object: ObjectId) -> Option<Slot> {
        self.by_object.get(object)
    }

    #[inline]
    pub(super) fn entry(&self, index: Slot) -> &Entry {
        &self.entries[index.index()]
    }

    #[inline]
    pub(super) fn position(&self, index: Slot) -> Position {
        self.spots[index.index()].position
    }

    pub(super) fn only_moves(&self) -> Option<&[[Position; 2]]> {
        self.moves.as_deref()
    }

    pub(super) fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub(super) fn children(&self, parent: ObjectId) -> &[Slot] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }

    /// An entry, its parent, and so on.
    pub(super) fn lineage(&self, index: Slot) -> impl Iterator<Item = Slot> {
        iter::successors(Some(index), |&it| self.find(self.entry(it).parent?)).take(MAX_ANCESTORS)
    }

    /// An object's position is that of its furthest ancestor that has one, or else its own.
    pub(super) fn whereabouts(&self, object: ObjectId) -> Option<Whereabouts> {
        let index = self.find(object)?;

        Some(Whereabouts {
            position: self
                .lineage(index)
                .map(|it| self.spots[it.index()])
                .filter(|it| it.placed_by.is_some())
                .last()
                .map(|it| it.position),
            groups: self
                .lineage(index)
                .filter_map(|it| self.entry(it).group)
                .collect(),
        })
    }

    /// Takes in what has changed after `base`. Returns the objects that have gone.
    pub(super) fn read(
        &mut self,
        replica: &Replica,
        base: Option<Tick>,
        regrouped: &[ObjectId],
    ) -> Vec<ObjectId> {
        let catalog = replica.catalog();
        let fields = Vec::from_iter(
            catalog
                .all_fields()
                .filter(|&key| catalog.field(key).is_location),
        );
        let mut changed = self.read_rows(replica, base);
        changed.extend(regrouped.iter().filter_map(|&object| self.find(object)));
        let mut moves = Vec::new();
        for &key in fields.iter().filter(|_| base.is_some()) {
            self.read_moves(key, replica, base, &mut moves, &mut changed);
        }
        self.moves = changed.is_empty().then_some(moves);
        changed.sort_unstable();
        changed.dedup();
        let (gone, living): (Vec<_>, Vec<_>) = changed
            .into_iter()
            .partition(|&it| self.entry(it).components == 0);
        let gone = gone.into_iter().map(|index| self.remove(index)).collect();
        for index in living {
            self.describe(index, &fields, replica);
        }
        gone
    }

    /// Follows one location field. The entries for which it says more than a new position are added to `changed`.
    fn read_moves(
        &mut self,
        key: FieldKey,
        replica: &Replica,
        base: Option<Tick>,
        moves: &mut Vec<[Position; 2]>,
        changed: &mut Vec<Slot>,
    ) {
        let (cells, rows) = (
            replica.table(key.ty).cells(key.index()),
            &self.by_row[key.ty.index()],
        );
        let slots = replica.changed_since(key, base);
        // In a loop of their own, these look-ups wait for memory together.
        let before = Vec::from_iter(
            slots
                .iter()
                .map(|slot| rows[slot.index()].map(|index| (index, self.spots[index.index()]))),
        );
        moves.reserve(slots.len());
        for (slot, before) in slots.into_iter().zip(before) {
            match (before, cells.locate(slot)) {
                (Some((index, spot)), Some(Location::At(position)))
                    if spot.placed_by == Some(key) =>
                {
                    self.spots[index.index()].position = position;
                    moves.push([spot.position, position]);
                    if self.grid.cell(position) != self.grid.cell(spot.position) {
                        self.file(index);
                    }
                }
                _ => changed.extend(before.map(|(index, _)| index)),
            }
        }
    }

    /// Returns the entries that have gained or lost a component.
    fn read_rows(&mut self, replica: &Replica, base: Option<Tick>) -> Vec<Slot> {
        let mut changed = Vec::new();
        self.by_row
            .resize(replica.catalog().types().len(), Vec::new());
        for ty in replica.catalog().type_indices() {
            let table = replica.table(ty);
            self.by_row[ty.index()].resize(table.len(), None);
            for slot in replica.reoccupied_since(ty, base) {
                let object = table.object(slot);
                let new = (!object.is_null()).then(|| self.find_or_add(object));
                let old = std::mem::replace(&mut self.by_row[ty.index()][slot.index()], new);
                new.inspect(|it| self.entries[it.index()].components += 1);
                old.inspect(|it| self.entries[it.index()].components -= 1);
                changed.extend(new.into_iter().chain(old));
            }
        }
        changed
    }

    fn find_or_add(&mut self, object: ObjectId) -> Slot {
        self.find(object).unwrap_or_else(|| {
            let index = self.vacant.pop().unwrap_or_else(|| {
                self.entries.push(Entry::default());
                self.spots.push(Spot::default());
                Slot::at(self.entries.len() - 1)
            });
            self.entries[index.index()].object = object;
            self.by_object.insert(object, index);
            self.file_children(object);
            index
        })
    }

    fn remove(&mut self, index: Slot) -> ObjectId {
        self.set_parent(index, None);
        self.move_to(index, None);
        let object = std::mem::take(&mut self.entries[index.index()]).object;
        self.by_object.remove(object);
        self.vacant.push(index);
        self.file_children(object);
        object
    }

    /// Reads all that the replica says of an entry. Of several positions or parents, the first counts.
    fn describe(&mut self, index: Slot, fields: &[FieldKey], replica: &Replica) {
        let (entry, spot) = (
            &mut self.entries[index.index()],
            &mut self.spots[index.index()],
        );
        let mut parent = None;
        (spot.placed_by, entry.has_location) = (None, false);
        entry.group = replica.session.secret.groups.get(&entry.object).copied();
        for &key in fields.iter().rev() {
            let table = replica.table(key.ty);
            let Some(slot) = table.slot(entry.object) else {
                continue;
            };
            entry.has_location = true;
            match table.cells(key.index()).locate(slot) {
                Some(Location::At(position)) => {
                    (spot.position, spot.placed_by) = (position, Some(key))
                }
                Some(Location::With(object)) => parent = Some(object),
                None => {}
            }
        }
        self.set_parent(index, parent);
        self.file(index);
    }

    fn set_parent(&mut self, index: Slot, parent: Option<ObjectId>) {
        let old = std::mem::replace(&mut self.entries[index.index()].parent, parent);
        if old == parent {
            return;
        }
        if let Some((old, siblings)) = old.and_then(|old| Some((old, self.children.get_mut(&old)?)))
        {
            siblings.retain(|&it| it != index);
            if siblings.is_empty() {
                self.children.remove(&old);
            }
        }
        if let Some(parent) = parent {
            self.children.entry(parent).or_default().push(index);
        }
    }

    fn file_children(&mut self, parent: ObjectId) {
        for child in self.children(parent).to_vec() {
            self.file(child);
        }
    }

    /// Puts an entry where it belongs in the grid.
    fn file(&mut self, index: Slot) {
        let (entry, spot) = (self.entry(index), self.spots[index.index()]);
        let bucket = match entry {
            _ if entry.object.is_always_seen() => Some((None, Area::EveryView)),
            Entry {
                parent: Some(parent),
                ..
            } if self.find(*parent).is_some() => None,
            _ if spot.placed_by.is_some() => {
                Some((entry.group, Area::Cell(self.grid.cell(spot.position))))
            }
            Entry {
                has_location: true, ..
            } => Some((entry.group, Area::Nowhere)),
            _ => Some((entry.group, Area::Anywhere)),
        };
        self.move_to(index, bucket);
    }

    fn move_to(&mut self, index: Slot, bucket: Option<Bucket>) {
        if let Some(place) = self.entry(index).filed
            && let Some(moved) = self.grid.remove(place)
        {
            self.entries[moved.index()].filed = Some(place);
        }
        self.entries[index.index()].filed = bucket.map(|bucket| self.grid.insert(bucket, index));
    }

    /// Keeps the grid's cells about as wide as the middle one of these radii.
    pub(super) fn fit_grid(&mut self, mut radii: Vec<f64>) {
        radii.retain(|radius| radius.is_normal() && *radius > 0.0);
        radii.sort_unstable_by(f64::total_cmp);
        let Some(&size) = radii.get(radii.len() / 2) else {
            return;
        };
        if (0.5..=2.0).contains(&(size / self.grid.cell_size())) {
            return;
        }
        self.grid = Grid::new(size);
        for index in (0..self.entries.len()).map(Slot::at) {
            if self.entries[index.index()].filed.take().is_some() {
                self.file(index);
            }
        }
    }
}
