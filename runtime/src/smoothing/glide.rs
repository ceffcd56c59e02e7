//! One field of one of this player's own objects, on its way to where the newest step has put it.

use super::{
    blend::{BlendFn, shift},
    fade::Fade,
};
use crate::ids::LocalTime;

pub(super) struct Glide<F> {
    from: (LocalTime, F),
    to: (LocalTime, F),
    correction: Option<Fade<F>>,
}

impl<F: Clone + PartialEq> Glide<F> {
    pub(super) fn resting(now: LocalTime, value: F) -> Self {
        Self {
            from: (now, value.clone()),
            to: (now, value),
            correction: None,
        }
    }

    /// Rests at `value`, and is drawn coming there from `drawn`.
    pub(super) fn fading(now: LocalTime, drawn: F, value: F) -> Self {
        let fade = Fade {
            found_at: now,
            wrong: drawn,
            right: value.clone(),
        };
        Self {
            correction: Some(fade),
            ..Self::resting(now, value)
        }
    }

    /// Sets off from where it is now.
    pub(super) fn head_for(
        &mut self,
        value: F,
        now: LocalTime,
        arrival: LocalTime,
        blend: BlendFn<F>,
    ) {
        self.from = (now, self.on_course(now, blend));
        self.to = (arrival, value);
    }

    /// Moves the whole course so that it ends at `value`. What is drawn does not move at once.
    pub(super) fn correct(&mut self, value: F, now: LocalTime, blend: BlendFn<F>) {
        if value == self.to.1 {
            return;
        }
        let wrong = self.at(now, blend);
        let old_end = std::mem::replace(&mut self.to.1, value.clone());
        self.from.1 = if self.from.1 == old_end {
            value
        } else {
            shift(self.from.1.clone(), value, old_end, blend)
        };
        self.correction = Some(Fade {
            found_at: now,
            wrong,
            right: self.on_course(now, blend),
        });
    }

    fn on_course(&self, now: LocalTime, blend: BlendFn<F>) -> F {
        let ((start, from), (arrival, to)) = (&self.from, &self.to);
        if now >= *arrival || from == to {
            return to.clone();
        }
        blend(
            from.clone(),
            to.clone(),
            (now - *start).div_duration_f32(*arrival - *start),
        )
    }

    pub(super) fn at(&self, now: LocalTime, blend: BlendFn<F>) -> F {
        let value = self.on_course(now, blend);
        match &self.correction {
            Some(fade) => fade.apply(value, now, blend),
            None => value,
        }
    }
}
