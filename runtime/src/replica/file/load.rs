//! From a snapshot to a replica.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    Snapshot, SnapshotError, budget,
    document::{self, About, Component, Document, Player, State},
    envelope,
};
use crate::{
    codec::{CodecError, DecodeBudget, Limits, cbor},
    ids::{Contact, GameTime, PlayerKey, ProcessId, Term, Tick, Version, printable},
    replica::{
        Catalog, Changes, Invocation, LeaveReason, LevelVisit, MAX_PLAYER_ENTRIES, Ownership,
        PlayerEntry, Presence, Replica, RpcIndex, Timer, TypeIndex, apply::ROW_OVERHEAD_BYTES,
        map::MAX_ENTRIES,
    },
    schema::RowReader,
};

/// More than this is skipped without being listed.
const MAX_SKIPPED: usize = 1024;
/// Two thousand years, which leaves the clock well inside what players believe of a host.
const MAX_TIME_MICROS: u64 = 1 << 56;

/// A saved game in a replica of its own, which no session has seen yet.
pub(crate) struct Loaded {
    pub(crate) replica: Replica,
    /// Every row, as a joiner would hear of it.
    pub(crate) changes: Changes,
    /// What the file has and the game does not, sorted.
    pub(crate) skipped: Vec<String>,
}

impl Snapshot {
    pub(crate) fn load(
        &self,
        catalog: &Arc<Catalog>,
        limits: &Limits,
    ) -> Result<Loaded, SnapshotError> {
        let About {
            game, time, epoch, ..
        } = &self.about;
        if *game != catalog.manifest().game {
            return Err(SnapshotError::OtherGame { game: self.game() });
        }
        if epoch.get() > u32::MAX / 2 || time.0 > MAX_TIME_MICROS {
            return Err(SnapshotError::corrupt(
                "its clock or epoch is beyond any real game's",
            ));
        }
        let mut loader = Loader {
            replica: Replica::new(Arc::clone(catalog)),
            changes: Changes::default(),
            skipped: BTreeSet::new(),
            budget: budget(limits),
        };
        let body = &self.file[envelope::HEADER_BYTES..];
        let Document { state, .. } = cbor::decode(body, &mut loader.budget)
            .map_err(|cause| SnapshotError::bad_value("the saved game", cause))?;

        let replica = &mut loader.replica;
        let term = Term {
            epoch: *epoch,
            ..Term::default()
        };
        replica.version = Some(Version {
            term,
            tick: Tick::default(),
        });
        replica.time = *time;
        replica.holds_secrets = true;
        replica.session.open(replica.open_tick());
        loader.state(state)?;
        Ok(Loaded {
            replica: loader.replica,
            changes: loader.changes,
            skipped: loader.skipped.into_iter().collect(),
        })
    }
}

struct Loader {
    replica: Replica,
    changes: Changes,
    skipped: BTreeSet<String>,
    budget: DecodeBudget,
}

impl Loader {
    fn skip(&mut self, path: &str) {
        if self.skipped.len() < MAX_SKIPPED {
            self.skipped.insert(printable(path));
        }
    }

    /// The type with this name, or else the one that once had it.
    fn find_type(&self, name: &str) -> Option<TypeIndex> {
        let types = self.replica.catalog.types();
        let renamed = || {
            types
                .iter()
                .position(|it| it.aliases.iter().any(|alias| alias == name))
        };
        types
            .iter()
            .position(|it| it.name == name)
            .or_else(renamed)
            .map(TypeIndex::at)
    }

    fn state(&mut self, state: State<'_>) -> Result<(), SnapshotError> {
        let State {
            components,
            owners,
            players,
            bans,
            variables,
            level,
            destroyed,
            timers,
        } = state;
        let maps = [
            owners.len(),
            bans.len(),
            variables.len(),
            destroyed.len(),
            timers.len(),
        ];
        // The player who hosts it may need an entry of their own.
        if players.len() >= MAX_PLAYER_ENTRIES || maps.into_iter().any(|len| len > MAX_ENTRIES) {
            return Err(SnapshotError::corrupt(
                "it has more records than a game can",
            ));
        }
        for (name, components) in components {
            let Some(ty) = self.find_type(name) else {
                self.skip(name);
                continue;
            };
            for component in components {
                self.component(ty, name, &component)
                    .map_err(|cause| SnapshotError::bad_value(name, cause))?;
            }
        }
        timers.into_iter().for_each(|timer| self.timer(timer));

        let replica = &mut self.replica;
        for document::SavedOwner {
            object,
            owner,
            orphan,
        } in owners
        {
            if replica.has_object(object) {
                replica
                    .session
                    .owners
                    .set(object, Ownership { owner, orphan });
            }
        }
        let session = &mut replica.session;
        for player in players {
            let entry = absent_entry(player, replica.time);
            session.players.set(entry.contact.player(), entry);
        }
        for (player, reason) in bans {
            session.bans.set(player, printable(reason));
        }
        for (name, value) in variables {
            session.variables.set(printable(name), value.into());
        }
        if let Some(document::SavedLevel { path, visit }) = level {
            session.level.set((), LevelVisit { path, visit });
        }
        for object in destroyed {
            session.destroyed.set(object, ());
        }
        Ok(())
    }

    fn component(
        &mut self,
        ty: TypeIndex,
        name: &str,
        saved: &Component<'_>,
    ) -> Result<(), CodecError> {
        let replica = &mut self.replica;
        if saved.object.is_null() || replica.table(ty).slot(saved.object).is_some() {
            return Err(CodecError::new("a value has no object to itself"));
        }
        self.budget
            .spend(2 * replica.catalog.type_info(ty).size + ROW_OVERHEAD_BYTES)?;
        let tick = replica.open_tick();
        let slot = replica.tables[ty.index()].add_rows(&[saved.object], tick)[0];
        self.changes.rows.entry(ty).or_default().born.push(slot);

        let mut row = RowReader::new(&saved.fields.0, &saved.refs, self.budget)?;
        for column in &mut replica.tables[ty.index()].columns {
            column.cells.set_tick(tick);
            column.cells.load(slot, &mut row);
        }
        for field in row.skipped() {
            self.skip(&format!("{name}.{field}"));
        }
        self.budget = row.finish()?;
        Ok(())
    }

    fn timer(&mut self, saved: document::Timer<'_>) {
        let found = self.find_type(saved.component).and_then(|ty| {
            let rpcs = self.replica.catalog.rpcs(ty);
            Some((ty, rpcs.iter().position(|rpc| rpc.name == saved.rpc)?))
        });
        let Some((ty, rpc)) = found else {
            return self.skip(&format!("{}.{}()", saved.component, saved.rpc));
        };
        let call = Invocation {
            object: saved.object,
            ty,
            rpc: RpcIndex(rpc),
            args: saved.arguments.into(),
        };
        let timer = Timer {
            due: saved.due,
            call,
        };
        self.replica.session.timers.set(saved.id, timer);
    }
}

/// The entry of a player who left just as the game was saved.
fn absent_entry(player: Player, since: GameTime) -> PlayerEntry {
    PlayerEntry {
        contact: Contact::new(PlayerKey::from_bytes(player.key), Vec::new()),
        process: ProcessId(0),
        replaced: None,
        presence: Presence::Away {
            since,
            reason: LeaveReason::Left,
            was_host: false,
            state_kept: true,
        },
        order: 0,
        joined: Tick::default(),
        fit_to_host: true,
        permissions: player.permissions,
        address: None,
    }
}
