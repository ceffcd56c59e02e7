//! Turns the input of the game's frames into that of fixed steps, and says when each is due.

use std::{any::Any, time::Duration};

use super::{
    kind::{AnyInput, InputKind},
    message::InputRecord,
};
use crate::{
    codec::{CodecError, Limits},
    ids::{GameTime, LocalTime},
    schema::{Handles, Packed},
};

/// Steps that a long frame has missed by more than this are not made up.
pub(super) const MAX_CATCH_UP: Duration = Duration::from_millis(250);
/// How many steps early one may be taken, so that a new key need not wait for it.
const MAX_EARLY_STEPS: u32 = 2;

pub(crate) struct InputSampler {
    controls: Vec<Controls>,
    /// What was on the screen when the waiting input was given.
    seen: Option<GameTime>,
    /// When the next step begins.
    due: Option<LocalTime>,
    is_hurried: bool,
}

/// One kind of input.
struct Controls {
    kind: InputKind,
    current: Box<dyn AnyInput>,
    last: Box<dyn AnyInput>,
    /// The fields in which the last step differed from the one before. A mouse is always changing,
    /// and would leave no step to take early for a key.
    restless: u64,
}

impl InputSampler {
    pub(crate) fn new(kinds: &[InputKind]) -> Self {
        let controls = kinds.iter().map(|kind| Controls {
            kind: kind.clone(),
            current: (kind.new_default)(),
            last: (kind.new_default)(),
            restless: 0,
        });
        Self {
            controls: controls.collect(),
            seen: None,
            due: None,
            is_hurried: false,
        }
    }

    pub(crate) fn set(&mut self, kind: usize, value: &mut dyn Any, seen: GameTime) {
        // A shot was aimed at what was drawn when it was latched.
        if self.controls.iter().all(|it| it.current.latched() == 0) {
            self.seen = Some(seen);
        }
        self.controls[kind].current.replace(value);
    }

    /// Has the next step taken as early as it can be.
    pub(crate) fn hurry(&mut self) {
        self.is_hurried = true;
    }

    /// Lets time pass with no steps, which are not made up.
    pub(crate) fn hold(&mut self, now: LocalTime) {
        self.due = self.due.filter(|&due| due > now);
    }

    pub(crate) fn poll_timeout(&self) -> Option<LocalTime> {
        self.due
    }

    pub(crate) fn is_due(&self, now: LocalTime, step: Duration) -> bool {
        let has_news = |it: &Controls| it.current.changes(&*it.last) & !it.restless != 0;
        let wait = self.due.map_or(Duration::ZERO, |due| due - now);
        wait.is_zero()
            || wait <= step * MAX_EARLY_STEPS
                && (self.is_hurried || self.controls.iter().any(has_news))
    }

    /// Makes the next step's input. A kind that would not arrive is left at its default, and `report` is told why.
    pub(crate) fn take(
        &mut self,
        (now, step): (LocalTime, Duration),
        drawn: GameTime,
        (handles, limits): (&Handles, &Limits),
        mut report: impl FnMut(&str, CodecError),
    ) -> InputRecord {
        let due = self.due.unwrap_or(now).max(now.before(MAX_CATCH_UP));
        (self.due, self.is_hurried) = (Some(due + step), false);
        let values = self.controls.iter_mut().map(|it| {
            let value = it.current.take();
            it.restless = value.changes(&*it.last);
            it.last = value;
            let checked = it
                .last
                .pack(handles)
                .and_then(|packed| it.kind.unpack(&packed, handles, limits).map(|_| packed));
            checked.unwrap_or_else(|error| {
                report(&it.kind.name, error);
                Packed::default()
            })
        });
        InputRecord {
            due,
            values: values.collect(),
            seen: Some(self.seen.take().unwrap_or(drawn)),
        }
    }
}
