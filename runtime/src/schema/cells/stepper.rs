//! Ways to send a cell as its distance from a value that the receiver has.

use crate::{
    codec::{
        CodecError, DecodeBudget, Shape, Synced,
        grid::Grid,
        motion::{Motion, Span},
        steps,
    },
    ids::{Slot, Tick},
};

/// Watches a column's cells change.
pub(super) trait Stepper<T>: Send + Sync + 'static {
    fn new_empty(&self) -> Self;

    fn set_tick(&mut self, tick: Tick);

    /// Called before the cell is overwritten.
    fn note_capture(&mut self, slot: Slot, old: &T, new: &T);

    /// The cell of a new row, or `None` for one that is blanked.
    fn note_reset(&mut self, _: Slot, _: Option<&T>) {}

    fn note_received(&mut self, _: Slot, _: &T) {}

    fn forget_history(&mut self) {}

    fn mark(&mut self, _: Tick) {}

    /// Whether any cell might travel as a step.
    fn spans(&self, span: Span) -> bool;

    /// Keeps those of `slots` that it has encoded.
    fn encode(&self, cells: &[T], slots: &mut Vec<Slot>, span: Span) -> Option<Vec<u8>>;

    /// `at_base` is the base, if `cells` are of exactly that tick.
    fn decode(
        &self,
        cells: &[T],
        bytes: &[u8],
        slots: &[Slot],
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<T>, CodecError>;
}

pub(super) fn not_floats() -> CodecError {
    CodecError::new("it was sent as steps, and is not made of floats")
}

/// Exact floats, from their bits in the tick before.
pub(super) struct Exact<T> {
    float_words: Option<usize>,
    tick: Option<Tick>,
    /// The values that were overwritten by the captures of that tick, oldest first.
    earlier: Vec<(Slot, T)>,
}

impl<T> Exact<T> {
    pub(super) fn new(shape: &Shape) -> Self {
        Self {
            float_words: steps::width(shape),
            tick: None,
            earlier: Vec::new(),
        }
    }

    #[inline]
    fn width(&self) -> Option<usize> {
        if const { steps::may_be_floats::<T>() } {
            self.float_words
        } else {
            None
        }
    }
}

fn select<T: Clone>(cells: &[T], slots: &[Slot]) -> Vec<T> {
    slots
        .iter()
        .map(|slot| cells[slot.index()].clone())
        .collect()
}

impl<T: Synced> Stepper<T> for Exact<T> {
    fn new_empty(&self) -> Self {
        Self {
            float_words: self.float_words,
            tick: None,
            earlier: Vec::new(),
        }
    }

    fn set_tick(&mut self, tick: Tick) {
        if self.tick.replace(tick) != Some(tick) {
            self.earlier.clear();
        }
    }

    #[inline]
    fn note_capture(&mut self, slot: Slot, old: &T, _: &T) {
        if self.width().is_some() && self.tick.is_some() {
            self.earlier.push((slot, old.clone()));
        }
    }

    fn spans(&self, span: Span) -> bool {
        self.width().is_some() && self.tick == Some(span.tick) && span.base.next() == span.tick
    }

    fn encode(&self, cells: &[T], slots: &mut Vec<Slot>, _: Span) -> Option<Vec<u8>> {
        let width = self.width()?;
        let mut earlier: Vec<_> = self.earlier.iter().collect();
        // The sort is stable, so a cell that was captured twice is found with its first value.
        earlier.sort_by_key(|(slot, _)| *slot);
        let mut earlier = earlier.into_iter();
        let old = slots.iter().map(|wanted| {
            let (_, cell) = earlier.find(|(slot, _)| slot == wanted)?;
            Some(cell.clone())
        });
        steps::encode(old.collect::<Option<_>>()?, select(cells, slots), width)
    }

    fn decode(
        &self,
        cells: &[T],
        bytes: &[u8],
        slots: &[Slot],
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<T>, CodecError> {
        let width = self.width().ok_or_else(not_floats)?;
        at_base.ok_or_else(|| CodecError::new("it steps from values that are not here"))?;
        steps::decode(bytes, select(cells, slots), width, budget)
    }
}

/// Floats with a `precision`, in whole multiples of it.
pub(super) struct OnGrid {
    grid: Grid,
    motion: Motion,
}

impl OnGrid {
    pub(super) fn new(grid: Grid) -> Self {
        Self {
            grid,
            motion: Motion::new(grid.width),
        }
    }
}

impl<T: Synced> Stepper<T> for OnGrid {
    fn new_empty(&self) -> Self {
        Self::new(self.grid)
    }

    fn set_tick(&mut self, tick: Tick) {
        self.motion.set_tick(tick);
    }

    fn note_capture(&mut self, slot: Slot, _: &T, new: &T) {
        self.motion.note(slot, self.grid.locate(new));
    }

    fn note_reset(&mut self, slot: Slot, cell: Option<&T>) {
        self.motion.forget(slot);
        if let Some(cell) = cell {
            self.motion.note(slot, self.grid.locate(cell));
        }
    }

    fn note_received(&mut self, slot: Slot, cell: &T) {
        self.motion.note(slot, self.grid.locate(cell));
    }

    fn forget_history(&mut self) {
        self.motion.forget_history();
    }

    fn mark(&mut self, tick: Tick) {
        self.motion.mark(tick);
    }

    fn spans(&self, span: Span) -> bool {
        self.motion.knows(span)
    }

    fn encode(&self, _: &[T], slots: &mut Vec<Slot>, span: Span) -> Option<Vec<u8>> {
        slots.retain(|&slot| self.motion.can_step(slot, span));
        (!slots.is_empty()).then(|| self.motion.encode(slots, span))
    }

    fn decode(
        &self,
        _: &[T],
        bytes: &[u8],
        slots: &[Slot],
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<T>, CodecError> {
        budget.spend(slots.len().saturating_mul(size_of::<T>()))?;
        let points = self.motion.decode(bytes, slots, at_base, budget)?;
        let values = points
            .chunks(self.grid.width)
            .map(|point| self.grid.value_at(point));
        let values: Option<Vec<T>> = values.collect();
        values.ok_or_else(|| CodecError::new("it steps to a value that its type refuses"))
    }
}
