//! Repairing a player who got ticks that the next host did not.
//!
//! The player lists the slots that it stamped after the takeover, and the host sends its own values for
//! those. An undo log would tax every tick, and taking values from a client would let it write state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Catalog, FieldKey, Replica, TypeIndex,
    slots::{SlotList, union},
    stamps::Stamps,
};
use crate::{
    codec::{CodecError, DecodeBudget, Limits},
    ids::{Slot, Tick, Version},
};

/// More than the session has.
const MAX_MAPS: usize = 64;

/// The slots that a replica has stamped after some tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct Divergence {
    at: Version,
    since: Tick,
    holds_secrets: bool,
    rows: Vec<(TypeIndex, SlotList)>,
    cells: Vec<(FieldKey, SlotList)>,
    /// A list for each of the session's maps, and for each of the secret ones.
    records: [Vec<SlotList>; 2],
}

impl Divergence {
    /// Whether it has no more lists than a game has things to list.
    pub(crate) fn fits(&self, catalog: &Catalog) -> bool {
        self.rows.len() <= catalog.types().len()
            && self.cells.len() <= catalog.all_fields().count()
            && self.records.iter().all(|lists| lists.len() <= MAX_MAPS)
    }

    /// Whether it has all that a replica at `version` changed after `fork`.
    pub(crate) fn covers(&self, version: Version, fork: Tick) -> bool {
        self.at == version && self.since <= fork
    }
}

/// The same, checked, and cut to what the host has.
pub(crate) struct Suspects {
    pub(crate) at: Version,
    pub(crate) holds_secrets: bool,
    pub(super) rows: BTreeMap<TypeIndex, Vec<Slot>>,
    cells: BTreeMap<FieldKey, Vec<Slot>>,
    pub(super) records: Vec<Vec<Slot>>,
    pub(super) secret_records: Vec<Vec<Slot>>,
}

impl Suspects {
    /// In order. A row that may hold another object there needs all of its cells.
    pub(super) fn cells(&self, key: FieldKey) -> Vec<Slot> {
        let (cells, rows) = (self.cells.get(&key), self.rows.get(&key.ty));
        union(
            cells.cloned().unwrap_or_default(),
            rows.map_or(&[], Vec::as_slice),
        )
    }
}

impl Replica {
    pub(crate) fn divergence(&self, since: Tick) -> Divergence {
        let list = |stamps: &Stamps| {
            stamps
                .any_since(Some(since))
                .then(|| SlotList::new(&stamps.since(Some(since))))
        };
        let rows = self.catalog.type_indices();
        let cells = self.catalog.all_fields();
        Divergence {
            at: self.version.unwrap_or_default(),
            since,
            holds_secrets: self.holds_secrets,
            rows: Vec::from_iter(
                rows.filter_map(|ty| Some((ty, list(&self.table(ty).occupancy)?))),
            ),
            cells: Vec::from_iter(cells.filter_map(|key| {
                Some((key, list(&self.table(key.ty).columns[key.index()].stamps)?))
            })),
            records: [
                self.session.stamped_after(since),
                self.session.secret.stamped_after(since),
            ],
        }
    }

    pub(crate) fn suspects(
        &self,
        report: &Divergence,
        limits: &Limits,
    ) -> Result<Suspects, CodecError> {
        let budget = &mut DecodeBudget::new(limits);
        let unknown = || CodecError::new("a type or a field that the game does not have");
        let (mut rows, mut cells) = (BTreeMap::new(), BTreeMap::new());
        for (ty, list) in &report.rows {
            let table = self.tables.get(ty.index()).ok_or_else(unknown)?;
            rows.insert(*ty, list.expand_below(table.len(), budget)?);
        }
        for (key, list) in &report.cells {
            self.catalog.try_field(*key).ok_or_else(unknown)?;
            cells.insert(*key, list.expand_below(self.table(key.ty).len(), budget)?);
        }
        let [records, secret_records] = &report.records;
        Ok(Suspects {
            at: report.at,
            holds_secrets: report.holds_secrets,
            rows,
            cells,
            records: self.session.expand(records, budget)?,
            secret_records: self.session.secret.expand(secret_records, budget)?,
        })
    }

    /// Moves the stamps of a history that is being undone to `tick`, which may be an earlier one.
    pub(super) fn restamp(&mut self, fork: Tick, tick: Tick) {
        for table in &mut self.tables {
            let columns = table.columns.iter_mut().map(|column| &mut column.stamps);
            for stamps in columns.chain([&mut table.occupancy]) {
                if stamps.any_since(Some(fork)) {
                    stamps.mark_received(&stamps.since(Some(fork)), tick);
                }
            }
        }
    }
}
