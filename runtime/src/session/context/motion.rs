//! Giving input, and seeing what moves.

use std::any::{TypeId, type_name};

use super::Context;
use crate::{
    ids::{ObjectId, Ref},
    input::Input,
    smoothing::Smooth,
};

impl Context<'_> {
    /// Says what this player is doing. Call it in every frame, on every machine.
    ///
    /// It holds until the next call. A `#[latch]` field that is not at its default is different: it waits for
    /// the next step, and is given to that one alone.
    ///
    /// # Panics
    ///
    /// If no `#[input]` method of a registered type takes an `I`.
    #[track_caller]
    pub fn set_input<I: Input>(&mut self, mut input: I) {
        let Some(kind) = self.world.types.find_input(TypeId::of::<I>()) else {
            panic!(
                "nothing takes a `{}`: register a type that has an `#[input]` method for it",
                type_name::<I>()
            )
        };
        self.sampler
            .set(kind, &mut input, self.world.objects.history.now());
    }

    /// Whether this machine has run the present step before, or is undoing steps. Play the sounds and effects of a
    /// step, and of the hooks that it sets off, only if not.
    pub fn is_replay(&self) -> bool {
        let predictions = &self.world.objects.predictions;
        predictions.is_rolling_back
            || predictions
                .step
                .as_ref()
                .is_some_and(|open| open.step.is_replay)
    }

    /// The smooth fields of a value, as they should be drawn in this frame. `None` if the value is not there,
    /// or is so new that the drawing has yet to come to it.
    ///
    /// In a step they are what was drawn for the player whose input it is, on the host too. An input that is
    /// older than [`max_rewind`](crate::Config::max_rewind) sees only that player's own objects.
    #[track_caller]
    pub fn seen<T: Smooth>(&self, target: Ref<T>) -> Option<T::Seen> {
        self.world
            .sight()
            .seen(target.id(), Some(self.get(target)?))
    }

    /// Every `T` that is [`seen`](Self::seen), but those that are lent out. The order differs between machines.
    #[track_caller]
    pub fn iter_seen<T: Smooth>(&self) -> impl Iterator<Item = (Ref<T>, T::Seen)> {
        let sight = self.world.sight();
        self.iter::<T>()
            .filter_map(move |(target, live)| Some((target, sight.seen(target.id(), Some(live))?)))
    }

    /// Says that what has just been written to an object's smooth fields is a jump, so that nobody draws or
    /// hits it on the way. For the host, and for the object's owner.
    pub fn teleport(&mut self, object: impl Into<ObjectId>) {
        let object = object.into();
        let is_mine = self.owner(object) == Some(self.me());
        if !self.exists(object) || object.is_local() || !(is_mine || self.require_host("teleport"))
        {
            return;
        }
        if is_mine {
            self.world.objects.history.cut_own(object);
        }
        if self.is_host() {
            let tick = self.world.replica.open_tick();
            self.world.replica.session.teleports.set(object, tick);
        } else if !self.is_predicting() {
            self.world.objects.predictions.teleports.insert(object);
        }
    }
}
