//! A look inside a session, for the simulator's comparisons.

use std::{any::Any, collections::BTreeMap, fmt};

use crate::{
    codec::DecodeBudget,
    ids::{ObjectId, PlayerId, Slot, Version},
    membership::RarePath,
    replica::{Audience, FieldKey, Replica},
    schema::FieldAccess,
    session::Session,
};

/// A replica as text, which is equal exactly where the values are.
pub(super) struct Dump {
    entries: BTreeMap<Place, Entry>,
    holds_secrets: bool,
}

/// A component, one of its fields, or one of the session's own records.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    object: ObjectId,
    name: String,
}

struct Entry {
    text: String,
    readers: Readers,
}

/// A value's access, and its owner.
type Readers = (FieldAccess, Option<PlayerId>);

const EVERYONE: Readers = (FieldAccess::Public, None);
const HEIRS: Readers = (FieldAccess::Hidden, None);

/// The first place where a machine does not hold what it should.
pub(super) struct Difference {
    place: Place,
    found: String,
    expected: String,
}

const THERE: &str = "there";
const MISSING: &str = "missing";

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { object, name } = &self.place;
        let (found, expected) = (&self.found, &self.expected);
        write!(
            f,
            "`{name}` on {object} is {found}, and should be {expected}"
        )
    }
}

impl Dump {
    pub(super) fn of(replica: &Replica) -> Self {
        let (catalog, session) = (replica.catalog(), &replica.session);
        let mut dump = Self {
            entries: BTreeMap::new(),
            holds_secrets: replica.holds_secrets(),
        };
        for ty in catalog.type_indices() {
            let table = replica.table(ty);
            for (slot, object) in table.rows() {
                let name = catalog.type_info(ty).name.clone();
                dump.add(object, name, THERE.to_owned(), EVERYONE);
                for key in catalog.fields(ty) {
                    let readers = (catalog.field(key).access, session.owner(object));
                    let text = table.cells(key.index()).describe(slot);
                    dump.add(object, catalog.field_path(key), text, readers);
                }
            }
        }
        let variables = session.variables.iter();
        dump.add_map(
            "variables",
            variables.map(|(name, value)| (name, postcard::to_stdvec(value))),
        );
        dump.add_map("players", session.players.iter());
        dump.add_map("succession", session.succession.iter());
        dump.add_map("bans", session.bans.iter());
        dump.add_map("last_processed", session.last_processed.iter());
        dump.add_map("cursors", session.cursors.iter());
        dump.add_map("teleports", session.teleports.iter());
        dump.add_map("calls", session.calls.iter());
        dump.add_map("owners", session.owners.iter());
        dump.add_map("level", session.level.iter());
        dump.add_map("destroyed", session.destroyed.iter());
        dump.add_map("timers", session.timers.iter());
        dump.add_map("stored_levels", session.stored_levels.iter());
        dump.add_map("clock", session.clock.iter());
        dump.add_map("tally", session.tally.iter());
        dump.add_map("backups", session.backups.iter());
        dump.add_map_for(HEIRS, "filter", session.secret.filter.iter());
        dump.add_map_for(HEIRS, "views", session.secret.views.iter());
        dump.add_map_for(HEIRS, "groups", session.secret.groups.iter());
        dump.add_map_for(HEIRS, "witnesses", session.secret.witnesses.iter());
        dump.add_map_for(
            HEIRS,
            "timer_arguments",
            session.secret.timer_arguments.iter(),
        );
        dump.add_map_for(HEIRS, "level_rows", session.secret.level_rows.iter());
        dump
    }

    /// Compares the replica of `player` with the host's, in all that the player should hold.
    pub(super) fn difference(&self, player: PlayerId, hosts: &Self) -> Option<Difference> {
        let audience = if self.holds_secrets {
            Audience::Whole
        } else {
            Audience::Player(player)
        };
        let is_held = |&Entry {
                           readers: (access, owner),
                           ..
                       }: &Entry| audience.sees(access, || owner);
        let mut places = hosts.entries.iter().chain(&self.entries);
        places.find_map(|(place, entry)| {
            let [found, expected] = [self, hosts]
                .map(|dump| dump.entries.get(place).map_or(MISSING, |entry| &entry.text));
            (is_held(entry) && found != expected).then(|| Difference {
                place: place.clone(),
                found: found.to_owned(),
                expected: expected.to_owned(),
            })
        })
    }

    fn add(&mut self, object: ObjectId, name: String, text: String, readers: Readers) {
        self.entries
            .insert(Place { object, name }, Entry { text, readers });
    }

    fn add_map<K: fmt::Debug, V: fmt::Debug>(
        &mut self,
        map: &str,
        records: impl Iterator<Item = (K, V)>,
    ) {
        self.add_map_for(EVERYONE, map, records);
    }

    fn add_map_for<K: fmt::Debug, V: fmt::Debug>(
        &mut self,
        readers: Readers,
        map: &str,
        records: impl Iterator<Item = (K, V)>,
    ) {
        for (key, value) in records {
            let (name, text) = (format!("{map}[{key:?}]"), format!("{value:?}"));
            self.add(ObjectId::SYSTEM, name, text, readers);
        }
    }
}

impl Session {
    pub(super) fn version(&self) -> Option<Version> {
        self.replica().version()
    }

    /// How often each rare path has run here, by name. None is left out.
    pub(super) fn rare_paths(&self) -> impl Iterator<Item = (String, u64)> {
        let counts = self.node().rare_paths();
        (RarePath::ALL.iter()).map(|path| (format!("{path:?}"), counts.get(*path)))
    }

    /// Drops the session without running any more of the game's code.
    pub(super) fn discard(mut self) {
        self.kill();
    }

    /// Compares this machine's live structs with what it may show of its replica.
    pub(super) fn live_difference(&self) -> Option<Difference> {
        let (replica, catalog) = (self.replica(), self.replica().catalog());
        catalog.type_indices().find_map(|ty| {
            let table = replica.table(ty);
            let misplaced = |object, found: &str, expected: &str| Difference {
                place: Place {
                    object,
                    name: catalog.type_info(ty).name.clone(),
                },
                found: found.to_owned(),
                expected: expected.to_owned(),
            };
            // A machine may place an object before the host does.
            let mut synced = self
                .store()
                .iter(ty)
                .filter(|&(id, _)| !(id.is_local() || id.is_placed() || self.is_predicting(id)));
            if let Some((extra, _)) = synced.find(|&(object, _)| table.slot(object).is_none()) {
                return Some(misplaced(extra, THERE, MISSING));
            }
            table.rows().find_map(|(slot, object)| {
                let Some(live) = self.store().get(ty, object) else {
                    return (!self.is_predicting(object))
                        .then(|| misplaced(object, MISSING, THERE));
                };
                catalog
                    .fields(ty)
                    .find_map(|key| self.field_difference(key, slot, live))
            })
        })
    }

    fn field_difference(&self, key: FieldKey, slot: Slot, live: &dyn Any) -> Option<Difference> {
        let replica = self.replica();
        let is_predicted = replica.catalog().field(key).is_predicted;
        if self.is_offering(key, slot)
            || is_predicted && self.is_predicting(replica.table(key.ty).object(slot))
        {
            return None;
        }
        let table = replica.table(key.ty);
        let (object, cells, first) = (table.object(slot), table.cells(key.index()), Slot::at(0));

        // Capturing over a copy of the cell judges handles to missing objects as the host would.
        let mut copy = cells.new_empty();
        copy.grow(1);
        let audience = if self.is_host() {
            Audience::Whole
        } else {
            Audience::Player(self.me())
        };
        if replica.shows(audience, key, object) {
            let mut bytes = Vec::new();
            let staged = (cells.encode(&[slot], &mut bytes))
                .and_then(|()| copy.decode(&bytes, 1, &mut DecodeBudget::unlimited()))
                .expect("a cell in a replica has been sent, or could be");
            copy.commit(&[Some(first)], staged, &mut Vec::new());
        }
        let expected = copy.describe(first);
        copy.keep_exact(is_predicted && self.is_stepped(object));
        copy.capture(&[(first, live)], self.handles(), &mut Vec::new(), None);
        let found = copy.describe(first);
        (found != expected).then(|| Difference {
            place: Place {
                object,
                name: replica.catalog().field_path(key),
            },
            found,
            expected,
        })
    }
}
