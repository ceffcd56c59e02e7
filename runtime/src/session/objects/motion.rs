//! Which objects a player's steps move, and where each object is seen.

use std::time::Duration;

use super::{
    predictions::Predictions,
    types::Types,
    world::{Objects, World},
};
use crate::{
    ids::{ObjectId, PlayerId, Slot},
    interest::Interest,
    membership::Settings,
    replica::{Audience, FieldKey, Replica, TypeIndex},
    schema::FieldAccess,
    smoothing::{History, Move, Recording, Smooth, Vantage},
};

/// An input may wait on the host for this long after it has been found to be in reach.
const REWIND_MARGIN: Duration = Duration::from_millis(250);

/// How far back a host keeps what a player may have seen.
pub(crate) fn rewind_reach(settings: &Settings) -> Duration {
    settings.max_rewind + REWIND_MARGIN
}

/// All that it takes to say where an object is seen, which is less than a [`World`].
pub(crate) struct Sight<'a> {
    pub(crate) me: PlayerId,
    pub(crate) is_host: bool,
    /// A host's.
    pub(crate) interest: Option<&'a Interest>,
    pub(crate) types: &'a Types,
    pub(crate) replica: &'a Replica,
    pub(crate) objects: &'a Objects,
}

/// The player whose steps move an object, by the replica's word or this client's own.
fn stepper(
    object: ObjectId,
    me: PlayerId,
    types: &Types,
    replica: &Replica,
    predictions: &Predictions,
) -> Option<PlayerId> {
    if predictions.spawns.contains_key(&object) {
        return Some(me);
    }
    let is_stepped = types
        .stepped()
        .iter()
        .any(|&ty| replica.table(ty).slot(object).is_some());
    is_stepped.then(|| replica.session.owner(object))?
}

impl Sight<'_> {
    /// Whether a player's view holds an object that is on this machine. Only a host can tell of other players.
    pub(crate) fn is_in_view(&self, player: PlayerId, object: ObjectId) -> bool {
        let session = &self.replica.session;
        self.interest
            .filter(|_| session.filter().is_some())
            .is_none_or(|interest| {
                interest.sees(player, object)
                    || object.is_local()
                    || object.is_always_seen()
                    || session.owner(object) == Some(player)
            })
    }

    /// Whether this host has teleported an object in the tick that it has yet to record.
    fn is_jumping(&self, object: ObjectId) -> bool {
        self.is_host
            && self.replica.session.teleports.get(&object) == Some(&self.replica.open_tick())
    }

    #[track_caller]
    pub(crate) fn seen<T: Smooth>(&self, object: ObjectId, live: Option<&T>) -> Option<T::Seen> {
        let Objects {
            history,
            predictions,
            ..
        } = self.objects;
        let ty = self.types.index_of::<T>();
        if predictions.step.is_none() && !self.is_in_view(self.me, object) {
            return None;
        }
        let row = (ty, object, self.replica.table(ty).slot(object));
        // In a step, all is seen as its player saw it.
        let (viewer, own, rest) = match &predictions.step {
            Some(open) => (
                open.step.player,
                Vantage::Live,
                open.seen.map(Vantage::Past),
            ),
            None if self.is_jumping(object) => {
                (self.me, Vantage::Own(history.moment()), Some(Vantage::Live))
            }
            None => (
                self.me,
                Vantage::Own(history.moment()),
                Some(Vantage::Drawn(history.moment())),
            ),
        };
        let is_owned = self.replica.session.owner(object) == Some(viewer);
        // A host's replica has no row for what it has spawned in this tick.
        let is_stepped = is_owned && row.2.is_none()
            || stepper(object, self.me, self.types, self.replica, predictions) == Some(viewer);
        let is_ahead = object.is_local() || row.2.is_none() && !self.is_host;
        let audience = if self.is_host {
            Audience::Whole
        } else {
            Audience::Player(self.me)
        };

        let with_rest = |rest: Vantage| {
            history.seen(row, live, &|key| match self.replica.catalog().field(key) {
                field if field.access == FieldAccess::Owner && is_owned => {
                    live.map_or(own, |_| Vantage::Live)
                }
                _ if is_stepped && self.types.predicted_fields(ty).contains(&key) => own,
                _ if is_ahead || !self.replica.shows(audience, key, object) => Vantage::Live,
                _ => rest,
            })
        };
        let past = rest.and_then(with_rest);
        past.or_else(|| (is_stepped || object.is_local()).then(|| with_rest(Vantage::Live))?)
    }
}

impl World<'_> {
    pub(crate) fn sight(&self) -> Sight<'_> {
        Sight {
            me: self.me,
            is_host: self.controls.is_some(),
            interest: self.controls.as_deref().map(|it| &it.interest),
            types: self.types,
            replica: self.replica,
            objects: self.objects,
        }
    }

    /// Adds the replica's tick to the history.
    pub(crate) fn record_tick(&mut self, settings: &Settings) {
        if !self.objects.history.is_kept() {
            return;
        }
        let (audience, me, types, replica) = (self.audience(), self.me, self.types, &*self.replica);
        let Objects {
            history,
            handles,
            predictions,
            ..
        } = self.objects;
        let is_stepped = |key: FieldKey, object| {
            types.predicted_fields(key.ty).contains(&key)
                && stepper(object, me, types, replica, predictions).is_some()
        };
        History::record(
            history,
            &Recording {
                replica,
                handles,
                audience,
                reach: rewind_reach(settings),
                new_default: &|ty| (types.get(ty).new_default)(),
                is_stepped: &is_stepped,
                is_predicted: &|object| predictions.covers(object),
            },
        );
    }

    /// The objects that a player's next step moves, in the same order on every machine.
    pub(crate) fn stepped_by(&self, player: PlayerId) -> Vec<ObjectId> {
        let live = self
            .types
            .stepped()
            .iter()
            .flat_map(|&ty| self.store.iter(ty));
        let mut objects = Vec::from_iter(
            live.map(|(object, _)| object)
                .filter(|&object| self.owner(object) == Some(player)),
        );
        objects.retain(|object| !self.objects.predictions.doubted.contains(object));
        objects.sort_unstable();
        objects.dedup();
        objects
    }

    /// Leaves out the rows in which this player's steps write a field, ahead of the replica.
    pub(crate) fn retain_unpredicted(&self, key: FieldKey, slots: &mut Vec<Slot>) {
        if self.types.predicted_fields(key.ty).contains(&key) {
            slots.retain(|&slot| {
                let object = self.replica.table(key.ty).object(slot);
                !self.has_stepped_type(object) || self.owner(object) != Some(self.me)
            });
        }
    }

    /// Has this player's own objects drawn on their way to their live values.
    pub(crate) fn move_own(&mut self, objects: &[ObjectId], how: Move) {
        for ty in self.types.indices() {
            let predicted = self.types.predicted_fields(ty);
            for &object in objects.iter().filter(|_| !predicted.is_empty()) {
                if let Some(live) = self.store.get(ty, object) {
                    self.objects.history.move_own(
                        (ty, object, self.replica.table(ty).slot(object)),
                        live,
                        |key| predicted.contains(&key),
                        how,
                    );
                }
            }
        }
    }

    /// Copies this player's smooth owner fields, for an engine that asks for them without their components,
    /// and drops what is no longer its own.
    pub(crate) fn review_own(&mut self) {
        let (session, keys) = (&self.replica.session, self.types.smooth_owner_fields());
        let Objects {
            history,
            predictions,
            ..
        } = self.objects;
        history.retain_own(self.replica, |key, object| {
            // A host's replica has no row for what it has spawned in this tick.
            let is_moved_by_owner =
                keys.contains(&key) || self.replica.table(key.ty).slot(object).is_none();
            is_moved_by_owner && session.owner(object) == Some(self.me)
                || stepper(object, self.me, self.types, self.replica, predictions) == Some(self.me)
        });
        if keys.is_empty() {
            return;
        }
        for object in session.owned_by(self.me) {
            for &key in keys {
                if let Some(live) = self.store.get(key.ty, object) {
                    history.move_own((key.ty, object, None), live, |it| it == key, Move::Jump);
                }
            }
        }
    }

    /// Names an object that the open step is making. On a client it may be live already, from before a replay.
    pub(crate) fn name_spawn(&mut self, parent: ObjectId, types: &[TypeIndex]) -> Option<ObjectId> {
        let Predictions {
            step,
            spawns,
            doubted,
            ..
        } = &mut self.objects.predictions;
        let open = step.as_mut()?;
        let named = open.name_spawn(parent, types);
        let object = if self.controls.is_some() {
            // A player who was forgotten and came back may send an input again.
            named
                .filter(|&it| !self.replica.has_object(it))
                .unwrap_or_else(|| self.replica.make_id())
        } else {
            spawns.insert(named?, open.number?.0);
            doubted.remove(&named?);
            named?
        };
        open.born.push(object);
        Some(object)
    }

    /// Whether the open step has made an object, or moves it.
    pub(crate) fn is_of_step(&self, object: ObjectId) -> bool {
        let Predictions { step, spawns, .. } = &self.objects.predictions;
        step.as_ref()
            .is_some_and(|open| spawns.contains_key(&object) || open.step.objects.contains(&object))
    }

    /// On a client, notes that the open step has added a component to one of its objects, or removed one, if that is so.
    /// The host's ticks then leave it be until they have run that too.
    pub(crate) fn predict_reshape(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        let open = self.objects.predictions.step.as_ref().filter(|open| {
            self.controls.is_none() && self.is_of_step(object) && !open.born.contains(&object)
        });
        let Some((number, _)) = open.and_then(|open| open.number) else {
            return false;
        };
        self.objects
            .predictions
            .reshapes
            .insert((ty, object), number);
        true
    }

    /// Whether a component is here, or gone, ahead of a replica that has its object.
    #[inline]
    pub(crate) fn is_reshaped(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.objects
            .predictions
            .reshapes
            .contains_key(&(ty, object))
            && self.replica.has_object(object)
    }

    /// On a client, keeps an object that the open step has removed away until the host has run that too.
    pub(crate) fn predict_despawn(&mut self, object: ObjectId) {
        let Predictions {
            step,
            spawns,
            despawns,
            ..
        } = &mut self.objects.predictions;
        if let Some((number, _)) = step.as_ref().and_then(|open| open.number) {
            spawns.remove(&object);
            despawns.insert(object, number);
        }
    }
}
