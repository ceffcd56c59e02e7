//! From a replica to a snapshot.

use std::sync::Arc;

use super::{
    Snapshot, SnapshotError,
    document::{
        self, About, Component, Components, Document, Player, SavedLevel, SavedStoredLevel, State,
    },
    envelope,
};
use crate::{
    codec::cbor::{self, Raw},
    ids::{Epoch, GameTime, ObjectId, TimerId},
    replica::{Audience, Replica, StoredRow, Timer, TypeIndex},
    schema::Packed,
};

impl Replica {
    /// Saves what `audience` sees of the replica. `epoch` is the highest that this machine has seen.
    /// The calls in `undelivered` become timers that are due.
    pub(crate) fn snapshot(
        &self,
        time: GameTime,
        epoch: Epoch,
        audience: Audience,
        undelivered: Vec<(TimerId, Timer)>,
    ) -> Result<Snapshot, SnapshotError> {
        let manifest = self.catalog.manifest();
        let is_partial = audience != Audience::Whole && self.has_secrets();
        let was_played_on = !is_partial && self.session.current_rules().secret_losses > 0;
        let about = About {
            game: manifest.game.clone(),
            version: manifest.version.clone(),
            time,
            epoch,
            lacks_hidden_state: is_partial || was_played_on,
            was_played_on,
        };
        let mut state = self.state(audience)?;
        state.timers.extend(
            undelivered
                .into_iter()
                .filter_map(|(id, timer)| self.saved_timer(id, timer)),
        );
        let document = Document { about, state };
        let body = cbor::to_vec(&document).map_err(SnapshotError::malformed)?;
        Ok(Snapshot {
            about: Arc::new(document.about),
            file: Arc::new(envelope::seal(&body)?),
        })
    }

    fn state(&self, audience: Audience) -> Result<State<'_>, SnapshotError> {
        let session = &self.session;
        let mut components = Components::new();
        for ty in self.catalog.type_indices() {
            for (slot, object) in self.table(ty).rows() {
                let fields = self.pack_row(ty, slot, audience);
                let name = &self.catalog.type_info(ty).name;
                let fields = fields.map_err(|cause| SnapshotError::bad_value(name, cause))?;
                self.add_component(&mut components, ty, object, fields);
            }
        }
        let level = session.level.get(&()).map(|level| SavedLevel {
            path: level.path.clone(),
            visit: level.visit,
        });
        let timers = session.timers.iter();
        let timers = timers
            .filter(|(_, timer)| audience == Audience::Whole || !timer.has_secret_arguments());
        Ok(State {
            components,
            owners: session
                .owners
                .iter()
                .map(|(&object, &it)| (object, it).into())
                .collect(),
            players: self.players().collect(),
            bans: session
                .bans
                .iter()
                .map(|(&player, why)| (player, why.as_str()))
                .collect(),
            variables: session
                .variables
                .iter()
                .map(|(name, it)| (name.as_str(), it.clone().into()))
                .collect(),
            level,
            destroyed: session
                .destroyed
                .iter()
                .map(|(&object, ())| object)
                .collect(),
            timers: timers
                .filter_map(|(&id, _)| self.saved_timer(id, session.timer(id)?))
                .collect(),
            stored_levels: self.stored_levels(audience).collect(),
            views: session
                .secret
                .views
                .iter()
                .map(|(&player, view)| (player, view.clone().into()))
                .collect(),
            groups: session
                .secret
                .groups
                .iter()
                .map(|(&object, &group)| (object, group))
                .collect(),
        })
    }

    fn add_component<'a>(
        &'a self,
        all: &mut Components<'a>,
        ty: TypeIndex,
        object: ObjectId,
        fields: Packed,
    ) {
        if let Some(info) = self.catalog.types().get(ty.index()) {
            let component = Component {
                object,
                fields: Raw(fields.cbor.into()),
                refs: fields.objects,
            };
            all.entry(&info.name).or_default().push(component);
        }
    }

    fn stored_levels(&self, audience: Audience) -> impl Iterator<Item = SavedStoredLevel<'_>> {
        self.session.stored_levels.iter().map(move |(path, level)| {
            let whole = self
                .session
                .secret
                .level_rows
                .get(path)
                .filter(|_| audience == Audience::Whole);
            let mut components = Components::new();
            for StoredRow { ty, object, fields } in whole.unwrap_or(&level.rows).clone() {
                self.add_component(&mut components, ty, object, fields);
            }
            SavedStoredLevel {
                level: SavedLevel {
                    path: path.clone(),
                    visit: level.visit,
                },
                components,
                owners: level.owners.iter().map(|&owned| owned.into()).collect(),
                destroyed: level.destroyed.clone(),
            }
        })
    }

    /// Those whose state the game still holds, longest absent first. Their addresses stay out of
    /// the file.
    fn players(&self) -> impl Iterator<Item = Player> {
        let session = &self.session;
        let absent = session
            .roster
            .kept
            .iter()
            .filter_map(|(_, player)| session.players.get(player));
        absent
            .chain(session.present().map(|(_, entry)| entry))
            .map(|entry| Player {
                key: *entry.contact.key().as_bytes(),
                permissions: entry.permissions.clone(),
            })
    }

    fn saved_timer(
        &self,
        id: TimerId,
        Timer { due, call, sender }: Timer,
    ) -> Option<document::Timer<'_>> {
        let rpc = self.catalog.rpcs(call.ty).get(call.rpc.0)?;
        Some(document::Timer {
            id,
            due,
            object: call.object,
            rpc: rpc.name,
            component: &self.catalog.type_info(call.ty).name,
            arguments: call.args.into(),
            names: Some(rpc.arguments.to_vec()),
            sender,
        })
    }
}
