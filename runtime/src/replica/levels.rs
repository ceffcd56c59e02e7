//! Levels that the game has left, and may come back to.

use super::{Audience, LevelVisit, Replica, StoredLevel, StoredRow, TypeIndex};
use crate::{
    codec::{CodecError, DecodeBudget},
    ids::{AssetPath, ObjectId, Slot},
    schema::{Packed, RowReader, RowWriter},
};

impl Replica {
    /// One row by name, with the fields that `audience` sees.
    pub(super) fn pack_row(
        &self,
        ty: TypeIndex,
        slot: Slot,
        audience: Audience,
    ) -> Result<Packed, CodecError> {
        let mut row = RowWriter::default();
        for column in &self.table(ty).columns {
            if audience.sees(column.access, || None) {
                column.cells.save(slot, &mut row)?;
            }
        }
        Ok(row.finish())
    }

    /// Adds a row that was packed, perhaps by another build. Returns its slot, and the paths of the
    /// values that had no place.
    pub(super) fn unpack_row(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        (fields, refs): (&[u8], &[ObjectId]),
        budget: &mut DecodeBudget,
    ) -> Result<(Slot, Vec<String>), CodecError> {
        let tick = self.open_tick();
        let table = self.tables.get_mut(ty.index());
        let table = table.filter(|table| !object.is_null() && table.slot(object).is_none());
        let table = table.ok_or_else(|| CodecError::new("a value has no object to itself"))?;
        let slot = table.add_rows(&[object], tick)[0];
        let mut row = RowReader::new(fields, refs, *budget)?;
        for column in &mut table.columns {
            column.cells.set_tick(tick);
            column.cells.load(slot, &mut row);
        }
        let skipped = row.skipped().collect();
        *budget = row.finish()?;
        Ok((slot, skipped))
    }

    pub(crate) fn placed_rows(&self) -> impl Iterator<Item = (TypeIndex, Slot, ObjectId)> {
        self.catalog.type_indices().flat_map(|ty| {
            let rows = self
                .table(ty)
                .rows()
                .filter(|(_, object)| object.is_placed());
            rows.map(move |(slot, object)| (ty, slot, object))
        })
    }

    pub(super) fn pack_placed(&self, audience: Audience) -> Result<Vec<StoredRow>, CodecError> {
        let pack = |(ty, slot, object)| {
            Ok(StoredRow {
                ty,
                object,
                fields: self.pack_row(ty, slot, audience)?,
            })
        };
        self.placed_rows().map(pack).collect()
    }

    /// On the host, keeps a copy of the current level as it is.
    pub(crate) fn store_level(&mut self) -> Result<(), CodecError> {
        let Some(LevelVisit { path, visit }) = self.session.level.get(&()).cloned() else {
            return Ok(());
        };
        let (rows, whole) = (
            self.pack_placed(Audience::Anyone)?,
            self.pack_placed(Audience::Whole)?,
        );
        let session = &mut self.session;
        let owners = session
            .owners
            .iter()
            .filter(|(object, _)| object.is_placed());
        let level = StoredLevel {
            visit,
            destroyed: session
                .destroyed
                .iter()
                .map(|(&object, ())| object)
                .collect(),
            owners: owners
                .map(|(&object, &ownership)| (object, ownership))
                .collect(),
            rows,
        };
        session.keep_level(path, level, whole);
        Ok(())
    }

    /// On the host, makes a stored level the current one. Returns its rows, or `None` if it is not
    /// stored.
    pub(crate) fn unstore_level(
        &mut self,
        path: &AssetPath,
        budget: DecodeBudget,
    ) -> Option<Vec<(TypeIndex, Slot)>> {
        let level = self.session.take_level(path)?;
        let mut rows = Vec::new();
        for StoredRow { ty, object, fields } in level.rows {
            match self.unpack_row(ty, object, (&fields.cbor, &fields.objects), &mut { budget }) {
                Ok((slot, _)) => rows.push((ty, slot)),
                Err(error) => {
                    tracing::error!("a value in the stored level {path} does not decode: {error}");
                    let slot = self
                        .tables
                        .get(ty.index())
                        .and_then(|table| table.slot(object));
                    rows.extend(slot.map(|slot| (ty, slot)));
                }
            }
        }
        rows.sort_unstable();
        rows.dedup();
        let session = &mut self.session;
        for object in level.destroyed {
            session.destroyed.set(object, ());
        }
        for (object, ownership) in level.owners {
            session.owners.set(object, ownership);
        }
        session.level.set(
            (),
            LevelVisit {
                path: path.clone(),
                visit: level.visit,
            },
        );
        Some(rows)
    }
}
