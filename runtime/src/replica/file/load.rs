//! From a snapshot to a replica.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    Conversions, Snapshot, SnapshotError, budget,
    document::{self, About, Components, Document, Player, SavedStoredLevel, State},
};
use crate::{
    codec::{CodecError, DecodeBudget, Limits, cbor, cbor::shorten},
    ids::{Contact, GameTime, PlayerKey, ProcessId, Term, Tick, Version, printable},
    replica::{
        Audience, Catalog, Changes, Filter, Invocation, LeaveReason, LevelVisit,
        MAX_PLAYER_ENTRIES, PlayerEntry, Presence, Replica, RpcIndex, RpcInfo, Rules, StoredLevel,
        Timer, TypeIndex, apply::ROW_OVERHEAD_BYTES, map::MAX_ENTRIES,
    },
    schema::Packed,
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
        conversions: &Conversions,
        limits: &Limits,
    ) -> Result<Loaded, SnapshotError> {
        let About {
            game, time, epoch, ..
        } = &*self.about;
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
            budget: budget(limits, self.body()),
            conversions,
        };

        let Document { state, .. } = cbor::decode(self.body(), &mut loader.budget)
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
        let secret_losses = self.lacks_hidden_state().into();
        replica.session.rules.set(
            (),
            Rules {
                secret_losses,
                ..Rules::default()
            },
        );
        loader.state(state)?;
        Ok(Loaded {
            replica: loader.replica,
            changes: loader.changes,
            skipped: loader.skipped.into_iter().collect(),
        })
    }
}

struct Loader<'a> {
    conversions: &'a Conversions,
    replica: Replica,
    changes: Changes,
    skipped: BTreeSet<String>,
    budget: DecodeBudget,
}

impl Loader<'_> {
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
            stored_levels,
            views,
            groups,
        } = state;
        let maps = [
            owners.len(),
            bans.len(),
            variables.len(),
            destroyed.len(),
            timers.len(),
            stored_levels.len(),
            views.len(),
            groups.len(),
        ];
        // The player who hosts it may need an entry of their own.
        if players.len() >= MAX_PLAYER_ENTRIES || maps.into_iter().any(|len| len > MAX_ENTRIES) {
            return Err(SnapshotError::corrupt(
                "it has more records than a game can",
            ));
        }
        for level in stored_levels {
            self.stored_level(level)?;
        }
        self.components(components)?;
        timers.into_iter().try_for_each(|timer| self.timer(timer))?;

        let replica = &mut self.replica;
        for (object, ownership) in owners.into_iter().map(Into::into) {
            if replica.has_object(object) {
                replica.session.owners.set(object, ownership);
            }
        }
        let session = &mut replica.session;
        // A microsecond apart, so that the longest absent is still the first to be forgotten.
        for (before, player) in (0..).zip(players.into_iter().rev()) {
            let entry = absent_entry(player, GameTime(replica.time.0.saturating_sub(before)));
            session.set_player(entry.contact.player(), Some(entry));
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
        for (object, group) in groups {
            session.secret.groups.set(object, group);
            session.raise_filter(Filter::Objects);
        }
        for (player, view) in views {
            session.secret.views.set(player, view.into());
            session.raise_filter(Filter::Views);
        }
        Ok(())
    }

    fn components(&mut self, all: Components<'_>) -> Result<(), SnapshotError> {
        for (name, components) in all {
            let Some(ty) = self.find_type(name) else {
                self.skip(name);
                continue;
            };
            for component in components {
                self.component(ty, name, &component)
                    .map_err(|cause| SnapshotError::bad_value(name, cause))?;
            }
        }
        Ok(())
    }

    fn component(
        &mut self,
        ty: TypeIndex,
        name: &str,
        saved: &document::Component<'_>,
    ) -> Result<(), CodecError> {
        let info = self.replica.catalog.type_info(ty);
        self.budget.spend(2 * info.size + ROW_OVERHEAD_BYTES)?;
        let fields = self
            .conversions
            .fields(info, &saved.fields.0, self.budget)?;
        let (slot, skipped) =
            self.replica
                .unpack_row(ty, saved.object, (&fields, &saved.refs), &mut self.budget)?;
        self.changes.rows.entry(ty).or_default().born.push(slot);
        for field in skipped {
            self.skip(&format!("{name}.{field}"));
        }
        Ok(())
    }

    /// Loads a stored level and packs it again, so that what does not fit this build shows now.
    fn stored_level(&mut self, saved: SavedStoredLevel<'_>) -> Result<(), SnapshotError> {
        let mut scratch = Loader {
            replica: Replica::new(self.replica.catalog.clone()),
            changes: Changes::default(),
            skipped: std::mem::take(&mut self.skipped),
            ..*self
        };
        scratch.components(saved.components)?;
        (self.budget, self.skipped) = (scratch.budget, scratch.skipped);
        let pack = |audience| {
            scratch
                .replica
                .pack_placed(audience)
                .map_err(SnapshotError::malformed)
        };
        let owners = saved
            .owners
            .into_iter()
            .filter(|it| scratch.replica.has_object(it.object));
        let level = StoredLevel {
            visit: saved.level.visit,
            destroyed: saved.destroyed,
            owners: owners.map(Into::into).collect(),
            rows: pack(Audience::Anyone)?,
        };
        self.replica
            .session
            .keep_level(saved.level.path, level, pack(Audience::Whole)?);
        Ok(())
    }

    fn timer(&mut self, saved: document::Timer<'_>) -> Result<(), SnapshotError> {
        let catalog = self.replica.catalog.clone();
        let found = self.find_type(saved.component).and_then(|ty| {
            let find = |is_it: &dyn Fn(&RpcInfo) -> bool| catalog.rpcs(ty).iter().position(is_it);
            let renamed = || find(&|rpc| rpc.aliases.contains(&saved.rpc));
            Some((ty, find(&|rpc| rpc.name == saved.rpc).or_else(renamed)?))
        });
        let Some((ty, index)) = found else {
            self.skip(&format!("{}.{}()", saved.component, saved.rpc));
            return Ok(());
        };
        let (name, rpc) = (&catalog.type_info(ty).name, &catalog.rpcs(ty)[index]);
        let mut args = Packed::from(saved.arguments);
        let (path, arguments) = (
            format!("{name}.{}", rpc.name),
            (&args.cbor[..], saved.names.as_deref()),
        );
        let fitted = self
            .conversions
            .arguments(&path, arguments, rpc.arguments, self.budget);
        let failed = |cause: CodecError| {
            SnapshotError::bad_value(name, cause.in_field(&format!("{}()", rpc.name)))
        };
        let (cbor, skipped) = fitted.map_err(failed)?;
        args.cbor = shorten(&cbor).into_owned();
        skipped.iter().for_each(|path| self.skip(path));
        let call = Invocation {
            object: saved.object,
            ty,
            rpc: RpcIndex(index),
            args,
            about: None,
        };
        self.replica.session.set_timer(
            saved.id,
            Timer {
                due: saved.due,
                call,
                sender: saved.sender,
            },
        );
        Ok(())
    }
}

/// The entry of a player who left just as the game was saved.
fn absent_entry(player: Player, since: GameTime) -> PlayerEntry {
    PlayerEntry {
        contact: Contact::new(PlayerKey::from_bytes(player.key), Vec::new()),
        process: ProcessId::SAVED,
        replaced: None,
        presence: Presence::Away {
            since,
            reason: LeaveReason::Left,
            was_host: false,
            state_kept: true,
        },
        order: 0,
        joined: Tick::default(),
        returned: None,
        fit_to_host: true,
        permissions: player.permissions,
        address: None,
    }
}
