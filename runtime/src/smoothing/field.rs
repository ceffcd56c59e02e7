//! All that is kept of one smooth field, with its type erased.

use std::any::Any;

use foldhash::HashMap;

use super::{blend::BlendFn, fade::Fade, glide::Glide, track::Track};
use crate::{
    ids::{GameTime, LocalTime, ObjectId, Slot, Tick},
    schema::SlotMove,
};

/// A frame, by the drawing clock and by this machine's.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub(super) drawn: GameTime,
    pub(super) local: LocalTime,
}

/// Which of its values an object shows.
#[derive(Clone, Copy)]
pub(crate) enum Vantage {
    /// What the host had at this time.
    Past(GameTime),
    /// The same, on this machine's screen.
    Drawn(Moment),
    /// It is this player's to move.
    Own(Moment),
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
    /// What it, or the tick before, did not move may be waiting for bandwidth.
    pub(super) is_thinned: bool,
    pub(super) was_thinned: bool,
}

pub(super) trait Tracks: Any + Send {
    fn record(&mut self, entry: Entry<'_>, times: TickTimes);
    /// Follows rows to their new slots, and drops the tracks that were in the `cleared` ones.
    fn follow_rows(&mut self, moves: &[SlotMove], cleared: &[Slot]);

    /// Stops what the tick did not move.
    fn end_tick(&mut self, times: TickTimes);
    fn move_own(
        &mut self,
        row: (ObjectId, Option<Slot>),
        component: &dyn Any,
        how: Move,
        now: Moment,
    );
    /// Has one of this player's own objects jump to its live value.
    fn cut_own(&mut self, object: ObjectId);
    /// Hands each object that is no longer this player's back to its track.
    fn retain_own(
        &mut self,
        keep: &dyn Fn(ObjectId) -> bool,
        slot: &dyn Fn(ObjectId) -> Option<Slot>,
        now: Moment,
    );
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
            released: HashMap::default(),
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
    /// `None` from a teleport until the next move.
    own: HashMap<ObjectId, Option<Glide<F>>>,
    /// Objects that were lately this player's, and so were drawn ahead of their tracks.
    released: HashMap<ObjectId, Fade<F>>,
}

impl<F: Clone + PartialEq> TypedTracks<F> {
    fn track(&self, object: ObjectId, slot: Option<Slot>) -> Option<&Track<F>> {
        let row = self.rows.get(slot?.index())?.as_ref()?;
        (row.object == object).then_some(&row.track)
    }

    pub(super) fn at(
        &self,
        vantage: Vantage,
        object: ObjectId,
        slot: Option<Slot>,
        live: Option<&dyn Any>,
    ) -> Option<F> {
        let track = self.track(object, slot);
        let newest = || live.map(self.get).or(track.map(Track::last_value)).cloned();
        let past = |time| match track {
            Some(track) => track.at(time, self.blend),
            // A level is drawn from the moment that it is loaded.
            None => object.is_placed().then(newest)?,
        };
        match vantage {
            Vantage::Past(time) => past(time),
            Vantage::Drawn(now) => match (past(now.drawn)?, self.released.get(&object)) {
                (value, Some(fade)) => Some(fade.apply(value, now.local, self.blend)),
                (value, None) => Some(value),
            },
            Vantage::Own(now) => match self.own.get(&object) {
                Some(Some(glide)) => Some(glide.at(now.local, self.blend)),
                Some(None) => newest(),
                None => past(now.drawn).or_else(newest),
            },
            Vantage::Live => newest(),
        }
    }
}

impl<F: Clone + PartialEq + Send + 'static> Tracks for TypedTracks<F> {
    fn record(&mut self, entry: Entry<'_>, times: TickTimes) {
        let Entry {
            slot,
            object,
            span,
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
                track: Track::new(entry.born, span.1, value.clone()),
            });
            return;
        };
        // A rollback may undo a teleport, which is a jump too.
        let is_cut = std::mem::replace(&mut row.teleported, teleported) != teleported
            && (teleported > times.base || times.base.is_none());
        if value == row.track.last_value() {
            return;
        }
        let start = if times.is_thinned || times.was_thinned {
            row.track.waiting_since(span.0)
        } else {
            span.0
        };
        let span = (start, span.1);
        if is_cut {
            self.released.remove(&object);
            row.track
                .jump_to(value.clone(), span, times.drawn, self.blend);
        } else {
            row.track
                .move_to(value.clone(), span, times.drawn, self.blend);
        }
        row.track.forget_before(times.horizon);
        self.moved.push(slot);
    }

    fn follow_rows(&mut self, moves: &[SlotMove], cleared: &[Slot]) {
        let mut take = |slot: Slot| self.rows.get_mut(slot.index())?.take();
        let lifted = Vec::from_iter(moves.iter().map(|it| (it.to, take(it.from))));
        cleared.iter().for_each(|&slot| drop(take(slot)));
        for (slot, row) in lifted {
            if slot.index() >= self.rows.len() {
                self.rows.resize_with(slot.index() + 1, || None);
            }
            self.rows[slot.index()] = row;
            self.moved_before.push(slot);
        }
    }

    fn end_tick(&mut self, times: TickTimes) {
        let mut waiting = Vec::new();
        let stopped = self
            .moved_before
            .drain(..)
            .filter(|slot| self.moved.binary_search(slot).is_err());
        for slot in stopped {
            if let Some(row) = &mut self.rows[slot.index()] {
                if times.is_thinned && row.track.may_be_waiting(times.made) {
                    waiting.push(slot);
                } else {
                    row.track.stop(times.made, times.drawn, self.blend);
                }
            }
        }
        self.moved.append(&mut waiting);
        std::mem::swap(&mut self.moved, &mut self.moved_before);
    }

    fn move_own(
        &mut self,
        (object, slot): (ObjectId, Option<Slot>),
        component: &dyn Any,
        how: Move,
        now: Moment,
    ) {
        let (value, blend) = ((self.get)(component).clone(), self.blend);
        if !self.own.contains_key(&object)
            && let Some(drawn) = self.at(Vantage::Drawn(now), object, slot, None)
        {
            self.own
                .insert(object, Some(Glide::fading(now.local, drawn, value.clone())));
        }
        match (self.own.entry(object).or_default(), how) {
            (Some(glide), Move::Step(arrival)) => glide.head_for(value, now.local, arrival, blend),
            (Some(glide), Move::Correction) => glide.correct(value, now.local, blend),
            (glide, _) => *glide = Some(Glide::resting(now.local, value)),
        }
    }

    fn cut_own(&mut self, object: ObjectId) {
        self.own.insert(object, None);
    }

    fn retain_own(
        &mut self,
        keep: &dyn Fn(ObjectId) -> bool,
        slot: &dyn Fn(ObjectId) -> Option<Slot>,
        now: Moment,
    ) {
        self.released.retain(|_, fade| !fade.is_over(now.local));
        for (object, glide) in Vec::from_iter(self.own.extract_if(|&object, _| !keep(object))) {
            let track = self
                .track(object, slot(object))
                .filter(|it| !it.ends_in_cut());
            if let Some((glide, right)) =
                glide.zip(track.and_then(|it| it.at(now.drawn, self.blend)))
            {
                let wrong = glide.at(now.local, self.blend);
                self.released.insert(
                    object,
                    Fade {
                        found_at: now.local,
                        wrong,
                        right,
                    },
                );
            }
        }
    }
}
