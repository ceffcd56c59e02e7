//! Keeps messages that are each within the limits from adding up to a state that is not.
//!
//! Most writes replace earlier ones, so counting them says little. The state itself is weighed, by
//! encoding and decoding it, but only once enough has been written for it to have doubled.

use serde::{Serialize, de::DeserializeOwned};

use super::{FieldKey, OwnerWrites, Replica};
use crate::{
    codec::{CodecError, DecodeBudget, Limits, from_postcard},
    ids::{PlayerId, Slot},
    schema::FieldAccess,
};

impl Replica {
    /// On a client, counts a delta that is about to be applied.
    pub(super) fn charge_host(&mut self, bytes: usize, limits: &Limits) -> Result<(), CodecError> {
        let written = &mut self.unweighed.from_hosts;
        *written = written.saturating_add(bytes);
        if *written <= limits.max_memory_bytes {
            return Ok(());
        }
        *written = bytes;
        let budget = &mut budget(limits);
        for key in self.catalog.all_fields() {
            let slots = (0..self.table(key.ty).len()).map(Slot::at);
            self.weigh_cells(key, slots.collect(), budget)?;
        }
        let session = &self.session;
        weigh_records(
            &(session.delta(None, &[]), session.secret.delta(None, &[])),
            budget,
        )
    }

    /// On the host, counts writes that are about to be taken.
    pub(super) fn charge_owner(
        &mut self,
        owner: PlayerId,
        bytes: usize,
        limits: &Limits,
    ) -> Result<(), CodecError> {
        let share = limits.player_share();
        match self.unweighed.from_owners.get_mut(&owner) {
            Some(written) if *written + bytes <= share => *written += bytes,
            _ => {
                if bytes > share || self.weigh_owner_fields(owner, limits)? > share {
                    return Err(OwnerWrites::too_large(limits));
                }
                let written = &mut self.unweighed.from_owners;
                written.retain(|&player, _| self.session.is_present(player));
                written.insert(owner, bytes);
            }
        }
        Ok(())
    }

    /// Encoded and decoded together, since a snapshot has a limit on each.
    fn weigh_owner_fields(&self, owner: PlayerId, limits: &Limits) -> Result<usize, CodecError> {
        let owned = self.session.owned_by(owner);
        let (mut budget, mut encoded) = (budget(limits), 0);
        let is_owned = |&key: &FieldKey| self.catalog.field(key).access == FieldAccess::Owner;
        for key in self.catalog.all_fields().filter(is_owned) {
            let slots = owned.iter().filter_map(|&id| self.table(key.ty).slot(id));
            encoded += self.weigh_cells(key, slots.collect(), &mut budget)?;
        }
        Ok(encoded + budget.spent())
    }

    /// Spends what the cells take in memory, and returns what they take encoded.
    fn weigh_cells(
        &self,
        key: FieldKey,
        mut slots: Vec<Slot>,
        budget: &mut DecodeBudget,
    ) -> Result<usize, CodecError> {
        if slots.is_empty() {
            return Ok(0);
        }
        slots.sort_unstable();
        let (cells, mut bytes) = (self.table(key.ty).cells(key.index()), Vec::new());
        let encoded = cells.encode(&slots, &mut bytes);
        let decoded = encoded.and_then(|()| cells.decode(&bytes, slots.len(), budget));
        decoded.map_err(|error| error.in_field(&self.catalog.field_path(key)))?;
        Ok(bytes.len())
    }
}

fn weigh_records<T: Serialize + DeserializeOwned>(
    records: &T,
    budget: &mut DecodeBudget,
) -> Result<(), CodecError> {
    let bytes = postcard::to_stdvec(records).map_err(CodecError::new)?;
    from_postcard::<T>(&bytes, budget).map(drop)
}

/// What is weighed never travels, so only its memory counts.
fn budget(limits: &Limits) -> DecodeBudget {
    DecodeBudget::new(&Limits {
        max_message_bytes: usize::MAX,
        ..*limits
    })
}
