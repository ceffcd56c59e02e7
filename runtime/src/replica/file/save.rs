//! From a replica to a snapshot.

use super::{
    Snapshot, SnapshotError,
    document::{About, Component, Document, Player, SavedLevel, SavedOwner, State, Timer},
    envelope,
};
use crate::{
    codec::{
        CodecError,
        cbor::{self, Raw},
    },
    ids::{Epoch, GameTime, ObjectId, Slot},
    replica::{Audience, Presence, Replica, TypeIndex},
    schema::RowWriter,
};

impl Replica {
    /// Saves the replica as it is. `epoch` is the highest that this machine has seen.
    pub(crate) fn snapshot(
        &self,
        time: GameTime,
        epoch: Epoch,
        audience: Audience,
    ) -> Result<Snapshot, SnapshotError> {
        let manifest = self.catalog.manifest();
        let about = About {
            game: manifest.game.clone(),
            version: manifest.version.clone(),
            time,
            epoch,
            lacks_hidden_state: audience != Audience::Whole && self.has_secret_fields(),
        };
        let state = self.state(audience)?;
        let document = Document { about, state };
        let body = cbor::to_vec(&document).map_err(SnapshotError::malformed)?;
        Ok(Snapshot {
            about: document.about,
            file: envelope::seal(&body)?,
        })
    }

    fn state(&self, audience: Audience) -> Result<State<'_>, SnapshotError> {
        let session = &self.session;
        let components = self.catalog.type_indices().filter_map(|ty| {
            let name = self.catalog.type_info(ty).name.as_str();
            match self.components(ty, audience) {
                Ok(components) if components.is_empty() => None,
                Ok(components) => Some(Ok((name, components))),
                Err(cause) => Some(Err(SnapshotError::bad_value(name, cause))),
            }
        });
        let owners = session
            .owners
            .iter()
            .map(|(&object, ownership)| SavedOwner {
                object,
                owner: ownership.owner,
                orphan: ownership.orphan,
            });
        let level = session.level.get(&()).map(|level| SavedLevel {
            path: level.path.clone(),
            visit: level.visit,
        });
        let bans = session.bans.iter();
        let variables = session.variables.iter();
        Ok(State {
            components: components.collect::<Result<_, _>>()?,
            owners: owners.collect(),
            players: self.players().collect(),
            bans: bans.map(|(&player, why)| (player, why.as_str())).collect(),
            variables: variables
                .map(|(name, it)| (name.as_str(), it.into()))
                .collect(),
            level,
            destroyed: session
                .destroyed
                .iter()
                .map(|(&object, ())| object)
                .collect(),
            timers: self.timers().collect(),
        })
    }

    fn components(
        &self,
        ty: TypeIndex,
        audience: Audience,
    ) -> Result<Vec<Component<'_>>, CodecError> {
        let table = self.table(ty);
        let component = |(slot, object): (Slot, ObjectId)| {
            let mut row = RowWriter::default();
            for column in &table.columns {
                if audience.sees(column.access, || None) {
                    column.cells.save(slot, &mut row)?;
                }
            }
            let (fields, refs) = row.finish();
            let fields = Raw(fields.into());
            Ok(Component {
                object,
                fields,
                refs,
            })
        };
        table.rows().map(component).collect()
    }

    /// Those whose state the game still holds. Their addresses stay out of the file.
    fn players(&self) -> impl Iterator<Item = Player> {
        let players = self.session.players.iter().map(|(_, entry)| entry);
        let kept = players.filter(|entry| match entry.presence {
            Presence::Present => true,
            Presence::Away { state_kept, .. } => state_kept,
        });
        kept.map(|entry| Player {
            key: *entry.contact.key().as_bytes(),
            permissions: entry.permissions.clone(),
        })
    }

    fn timers(&self) -> impl Iterator<Item = Timer<'_>> {
        self.session.timers.iter().filter_map(|(&id, timer)| {
            let call = &timer.call;
            Some(Timer {
                id,
                due: timer.due,
                object: call.object,
                rpc: self.catalog.rpcs(call.ty).get(call.rpc.0)?.name,
                component: &self.catalog.type_info(call.ty).name,
                arguments: (&call.args).into(),
            })
        })
    }
}
