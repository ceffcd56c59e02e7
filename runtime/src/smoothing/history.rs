//! The tracks of every smooth field, and the drawing clock.

use std::{any::Any, collections::BTreeMap, time::Duration};

use super::{
    field::{Entry, Moment, Move, SmoothField, TickTimes, Tracks, Vantage},
    playout::Playout,
    smooth::{Sampler, Smooth},
};
use crate::{
    ids::{GameTime, LocalTime, ObjectId, PlayerId, Slot, Version},
    replica::{Audience, Changes, Cursor, FieldKey, Replica, TypeIndex},
    schema::{FieldAccess, Handles},
};

/// Its times are on the session's clock, which no pause stops.
#[derive(Default)]
pub(crate) struct History {
    /// By type.
    fields: Vec<Vec<(FieldKey, Box<dyn Tracks>)>>,
    playout: Playout,
    /// The drawing clock in this update, and in the last.
    now: GameTime,
    drawn: GameTime,
    /// This machine's clock in this update, and in the last.
    frame: LocalTime,
    last_frame: LocalTime,
    /// The last tick that was recorded, when it was made, and its players' leads.
    version: Option<Version>,
    made: GameTime,
    was_thinned: bool,
    cursors: BTreeMap<PlayerId, Cursor>,
}

/// What is needed to record a tick.
pub(crate) struct Recording<'a> {
    pub(crate) replica: &'a Replica,
    pub(crate) handles: &'a Handles,
    pub(crate) audience: Audience,
    /// How far back anything may be asked for.
    pub(crate) reach: Duration,
    pub(crate) new_default: &'a dyn Fn(TypeIndex) -> Box<dyn Any + Send + Sync>,
    /// Whether its owner's steps move this field of an object.
    pub(crate) is_stepped: &'a dyn Fn(FieldKey, ObjectId) -> bool,
    /// Whether an object has been drawn ahead of the host's word.
    pub(crate) is_predicted: &'a dyn Fn(ObjectId) -> bool,
}

impl History {
    pub(crate) fn add(&mut self, key: FieldKey, field: SmoothField) {
        if key.ty.index() >= self.fields.len() {
            self.fields.resize_with(key.ty.index() + 1, Vec::new);
        }
        self.fields[key.ty.index()].push((key, field.tracks));
    }

    /// Whether the game has any smooth field.
    #[inline]
    pub(crate) fn is_kept(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The time that is being drawn. It never goes back.
    pub(crate) fn now(&self) -> GameTime {
        self.now
    }

    pub(crate) fn moment(&self) -> Moment {
        Moment {
            drawn: self.now,
            local: self.frame,
        }
    }

    /// Whether the drawing clock has used up the ticks that are recorded.
    pub(crate) fn wants_tick(&self) -> bool {
        !self.is_kept() || self.made <= self.now
    }

    pub(crate) fn begin_update(&mut self, now: LocalTime) {
        (self.drawn, self.last_frame, self.frame) = (self.now, self.frame, now);
    }

    /// Moves the drawing clock on, once this update's frames are in. `newest` is when the last was made.
    pub(crate) fn advance(&mut self, newest: GameTime, tick: Duration) {
        self.playout.handle_arrival(newest.0);
        self.now = self.now.max(
            self.playout
                .poll(self.frame, tick)
                .map(GameTime)
                .unwrap_or_default(),
        );
    }

    /// Call it before a frame's tick is recorded. In a view, what has come back must not be drawn on its way from where it left.
    pub(crate) fn follow_rows(&mut self, changes: &Changes, is_view: bool) {
        for (key, tracks) in self.fields.iter_mut().flatten() {
            if let Some(rows) = changes.rows.get(&key.ty) {
                tracks.follow_rows(&rows.moved, if is_view { &rows.born } else { &[] });
            }
        }
    }

    /// Adds the replica's tick, which is the one after the last that was added, or another host's.
    pub(crate) fn record(&mut self, recording: &Recording<'_>) {
        let Recording {
            replica, handles, ..
        } = *recording;
        let (session, made) = (&replica.session, replica.time());
        let version = replica.version().unwrap_or_default();
        let before = self
            .version
            .replace(version)
            .filter(|it| it.term == version.term);
        if before.is_none() {
            self.playout.restart();
        }
        let horizon = GameTime::default()
            + made
                .min(self.now)
                .as_duration()
                .saturating_sub(recording.reach);
        let times = TickTimes {
            made,
            drawn: self.drawn,
            horizon,
            base: before.map(|it| it.tick),
            is_thinned: replica.is_thinned(),
            was_thinned: std::mem::replace(&mut self.was_thinned, replica.is_thinned()),
        };
        let made_before = std::mem::replace(&mut self.made, made);
        let cursors = session
            .present()
            .map(|(player, _)| (player, session.cursor(player)));
        let cursors_before = std::mem::replace(&mut self.cursors, cursors.collect());

        for (key, tracks) in self.fields.iter_mut().flatten() {
            let (key, table) = (*key, replica.table(key.ty));
            let mut component = (recording.new_default)(key.ty);
            for slot in replica.changed_since(key, times.base) {
                let object = table.object(slot);
                if object.is_null() || !replica.shows(recording.audience, key, object) {
                    continue;
                }
                table
                    .cells(key.index())
                    .overwrite(&mut [(slot, &mut *component)], handles);
                let lead = |cursors| recording.lead(key, object, cursors);
                let span = (
                    made_before + lead(&cursors_before),
                    made + lead(&self.cursors),
                );
                let was_there =
                    before.is_none() || object.is_placed() || (recording.is_predicted)(object);
                let entry = Entry {
                    slot,
                    object,
                    component: &*component,
                    span,
                    born: if was_there {
                        GameTime::default()
                    } else {
                        span.1
                    },
                    teleported: session.teleports.get(&object).copied(),
                };
                tracks.record(entry, times);
            }
            tracks.end_tick(times);
        }
    }

    /// Has the `wanted` fields of one of this player's components drawn on their way to its live values.
    pub(crate) fn move_own(
        &mut self,
        (ty, object, slot): (TypeIndex, ObjectId, Option<Slot>),
        component: &dyn Any,
        wanted: impl Fn(FieldKey) -> bool,
        how: Move,
    ) {
        // A step sets off from the last frame, which read its input, so that this one shows it.
        let now = match how {
            Move::Step(_) => Moment {
                drawn: self.drawn,
                local: self.last_frame,
            },
            _ => self.moment(),
        };
        let fields = self.fields.get_mut(ty.index()).into_iter().flatten();
        for (_, tracks) in fields.filter(|(key, _)| wanted(*key)) {
            tracks.move_own((object, slot), component, how, now);
        }
    }

    /// Has one of this player's objects jump to its live values.
    pub(crate) fn cut_own(&mut self, object: ObjectId) {
        for (_, tracks) in self.fields.iter_mut().flatten() {
            tracks.cut_own(object);
        }
    }

    /// Hands each field that this player no longer moves back to the host's word.
    pub(crate) fn retain_own(
        &mut self,
        replica: &Replica,
        keep: impl Fn(FieldKey, ObjectId) -> bool,
    ) {
        let now = self.moment();
        for (key, tracks) in self.fields.iter_mut().flatten() {
            let slot = |object| replica.table(key.ty).slot(object);
            tracks.retain_own(&|object| keep(*key, object), &slot, now);
        }
    }

    pub(crate) fn seen<T: Smooth>(
        &self,
        (ty, object, slot): (TypeIndex, ObjectId, Option<Slot>),
        live: Option<&T>,
        vantage: &dyn Fn(FieldKey) -> Vantage,
    ) -> Option<T::Seen> {
        let fields = self.fields.get(ty.index()).map_or(&[][..], Vec::as_slice);
        T::__seen(&Sampler {
            fields,
            object,
            slot,
            live: live.map(|it| it as &dyn Any),
            vantage,
        })
    }
}

impl Recording<'_> {
    /// How long after its tick this field of an object is drawn.
    fn lead(
        &self,
        key: FieldKey,
        object: ObjectId,
        cursors: &BTreeMap<PlayerId, Cursor>,
    ) -> Duration {
        match self
            .replica
            .session
            .owner(object)
            .and_then(|owner| cursors.get(&owner))
        {
            Some(cursor) if self.replica.catalog().field(key).access == FieldAccess::Owner => {
                cursor.write_lead.time()
            }
            Some(cursor) if (self.is_stepped)(key, object) => cursor.step_lead.time(),
            _ => Duration::ZERO,
        }
    }
}
