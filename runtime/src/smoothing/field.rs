//! All that is kept of one smooth field, with its type erased.

use std::any::Any;

use foldhash::HashMap;

use super::{blend::BlendFn, glide::Glide, track::Track};
use crate::ids::{GameTime, LocalTime, ObjectId, Slot, Tick};

/// Which of its values an object shows.
#[derive(Clone, Copy)]
pub(crate) enum Vantage {
    /// What the host had at this time.
    Past(GameTime),
    /// It is this player's to move.
    Own(LocalTime),
    Live,
}

/// How one of this player's own objects comes to its live value.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    Jump,
    /// It is to be there by then.
    Step(LocalTime),
    Correction,
}

/// One row's part in a new tick.
pub(super) struct Entry<'a> {
    pub(super) slot: Slot,
    pub(super) object: ObjectId,
    pub(super) component: &'a dyn Any,
    /// When the tick before it is drawn, and when this one is.
    pub(super) span: (GameTime, GameTime),
    /// When it is first seen, if it is new.
    pub(super) born: GameTime,
    pub(super) teleported: Option<Tick>,
}

/// What all the rows of a new tick share.
#[derive(Clone, Copy)]
pub(super) struct TickTimes {
    pub(super) made: GameTime,
    /// The last time that was drawn without it.
    pub(super) drawn: GameTime,
    /// Nothing earlier will be asked for.
    pub(super) horizon: GameTime,
    /// The last tick that was recorded, unless another host made it.
    pub(super) base: Option<Tick>,
}

pub(super) trait Tracks: Any + Send {
    fn record(&mut self, entry: Entry<'_>, times: TickTimes);
    /// Stops what the tick did not move.
    fn end_tick(&mut self, times: TickTimes);
    fn move_own(&mut self, object: ObjectId, component: &dyn Any, how: Move, now: LocalTime);
    fn retain_own(&mut self, keep: &dyn Fn(ObjectId) -> bool);
}

/// A field that says `#[sync(smooth)]`.
pub struct SmoothField {
    pub(crate) name: &'static str,
    pub(super) tracks: Box<dyn Tracks>,
}

impl SmoothField {
    /// The field that `get` reaches, given the whole component.
    pub fn new<F: Clone + PartialEq + Send + 'static>(
        name: &'static str,
        get: fn(&dyn Any) -> &F,
        blend: fn(F, F, f32) -> F,
    ) -> Self {
        let tracks = TypedTracks {
            get,
            blend,
            rows: Vec::new(),
            moved: Vec::new(),
            moved_before: Vec::new(),
            own: HashMap::default(),
        };
        Self {
            name,
            tracks: Box::new(tracks),
        }
    }
}

struct Row<F> {
    object: ObjectId,
    teleported: Option<Tick>,
    track: Track<F>,
}

pub(super) struct TypedTracks<F> {
    get: fn(&dyn Any) -> &F,
    blend: BlendFn<F>,
    /// By slot. A dead object's stays until the slot is used again.
    rows: Vec<Option<Row<F>>>,
    /// The slots that changed in the tick that is being recorded, in order, and in the one before.
    moved: Vec<Slot>,
    moved_before: Vec<Slot>,
    own: HashMap<ObjectId, Glide<F>>,
}

impl<F: Clone + PartialEq> TypedTracks<F> {
    pub(super) fn at(
        &self,
        vantage: Vantage,
        object: ObjectId,
        slot: Option<Slot>,
        live: Option<&dyn Any>,
    ) -> Option<F> {
        let row = || {
            self.rows
                .get(slot?.index())?
                .as_ref()
                .filter(|row| row.object == object)
        };
        let newest = || {
            live.map(self.get)
                .or_else(|| Some(row()?.track.last_value()))
                .cloned()
        };
        match vantage {
            Vantage::Past(time) => match row() {
                Some(row) => row.track.at(time, self.blend),
                // A level is drawn from the moment that it is loaded.
                None => object.is_placed().then(newest)?,
            },
            Vantage::Own(now) => self
                .own
                .get(&object)
                .map(|it| it.at(now, self.blend))
                .or_else(newest),
            Vantage::Live => newest(),
        }
    }
}

impl<F: Clone + PartialEq + Send + 'static> Tracks for TypedTracks<F> {
    fn record(&mut self, entry: Entry<'_>, times: TickTimes) {
        let Entry {
            slot,
            object,
            span: (start, end),
            teleported,
            ..
        } = entry;
        let value = (self.get)(entry.component);
        if slot.index() >= self.rows.len() {
            self.rows.resize_with(slot.index() + 1, || None);
        }
        let place = &mut self.rows[slot.index()];
        let Some(row) = place.as_mut().filter(|row| row.object == object) else {
            *place = Some(Row {
                object,
                teleported,
                track: Track::new(entry.born, end, value.clone()),
            });
            return;
        };
        // A rollback may undo a teleport, which is a jump too.
        let is_cut = std::mem::replace(&mut row.teleported, teleported) != teleported
            && (teleported > times.base || times.base.is_none());
        if value == row.track.last_value() {
            return;
        }
        let start = if times.drawn < end {
            start.max(times.drawn)
        } else {
            start
        };
        row.track.pin(start, self.blend);
        row.track.push(end, value.clone(), is_cut);
        row.track.forget_before(times.horizon);
        row.track.is_moving = true;
        self.moved.push(slot);
    }

    fn end_tick(&mut self, times: TickTimes) {
        let stopped = self
            .moved_before
            .drain(..)
            .filter(|slot| self.moved.binary_search(slot).is_err());
        for slot in stopped {
            let Some(Row { track, .. }) = &mut self.rows[slot.index()] else {
                continue;
            };
            // It was guessed to have gone on, and now comes back.
            if track.is_coasting_at(times.drawn) && times.drawn < times.made {
                let rest = track.last_value().clone();
                track.pin(times.drawn, self.blend);
                track.push(times.made, rest, false);
            }
            track.is_moving = false;
        }
        std::mem::swap(&mut self.moved, &mut self.moved_before);
    }

    fn move_own(&mut self, object: ObjectId, component: &dyn Any, how: Move, now: LocalTime) {
        let value = (self.get)(component).clone();
        match (self.own.get_mut(&object), how) {
            (Some(glide), Move::Step(arrival)) => glide.head_for(value, now, arrival, self.blend),
            (Some(glide), Move::Correction) => glide.correct(value, now, self.blend),
            _ => drop(self.own.insert(object, Glide::resting(now, value))),
        }
    }

    fn retain_own(&mut self, keep: &dyn Fn(ObjectId) -> bool) {
        self.own.retain(|&object, _| keep(object));
    }
}
