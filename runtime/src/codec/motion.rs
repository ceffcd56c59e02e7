//! How a column's cells move on their grid, and the few bits that say where they are now.
//!
//! A receiver at the tick before is sent each step, or how it differs from the last if that is
//! shorter. One that may be anywhere since an older base is sent the low bits of each multiple, as
//! many as tell it from any that the cell has had since.
//!
//! Backups are several ticks apart. The host marks those ticks, and the *stride* from one mark to the next travels as a step does.

use std::collections::VecDeque;

use super::{
    CodecError, DecodeBudget,
    bits::{BitReader, BitWriter, rice_bits},
    grid::Point,
};
use crate::ids::{Slot, Tick};

/// A longer step is a jump, after which a cell travels whole.
const MAX_STEP: u32 = 4095;
const MAX_HISTORY: usize = 256;
const SHIFT_BITS: u32 = 4;
/// In place of a shift, for a lane that is all as foreseen.
const ALL_ZERO: u32 = 15;
const WIDTH_BITS: u32 = 5;
/// A stride's duration is sent in these parts of the last one's.
const PACE_UNIT: i32 = 64;
const PACE_BITS: u32 = 10;

#[derive(Clone, Copy, Default)]
struct Track {
    is_on_grid: bool,
    moved_at: Tick,
    jumped_at: Tick,
}

/// One float of one cell.
#[derive(Clone, Copy, Default)]
struct Axis {
    at: i32,
    /// In the tick at which the cell last moved, and in the tick before that.
    step: i16,
    earlier_step: i16,
}

/// How a receiver has come to its base.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gait {
    /// The base is the last mark, and it has been sent nothing since.
    pub(crate) is_stride: bool,
    /// It came straight from the tick before, or from the mark before. So it knows how fast things move.
    pub(crate) is_steady: bool,
}

/// How far one float has moved since the last mark that it moved after, and in the stride before that.
#[derive(Clone, Copy, Default)]
struct Stride {
    latest: i32,
    earlier: i32,
}

/// What the receiver of some steps has.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) base: Tick,
    pub(crate) tick: Tick,
    pub(crate) gait: Gait,
}

pub(crate) struct Motion {
    width: usize,
    tick: Tick,
    tracks: Vec<Track>,
    axes: Vec<Axis>,
    /// The longest step along each axis, for each tick after `horizon` that had any.
    history: VecDeque<(Tick, Point)>,
    horizon: Tick,
    /// The last two, the older first.
    marks: [Option<Tick>; 2],
    /// Beside `axes`, once there is a mark.
    strides: Vec<Stride>,
}

fn zigzag(number: i16) -> u16 {
    (number << 1 ^ number >> 15).cast_unsigned()
}

fn unzigzag(code: u16) -> i32 {
    i32::from(code >> 1) ^ -i32::from(code & 1)
}

impl Motion {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            width,
            tick: Tick::default(),
            tracks: Vec::new(),
            axes: Vec::new(),
            history: VecDeque::new(),
            horizon: Tick::default(),
            marks: [None; 2],
            strides: Vec::new(),
        }
    }

    pub(crate) fn set_tick(&mut self, tick: Tick) {
        self.tick = tick;
    }

    pub(crate) fn forget(&mut self, slot: Slot) {
        if let Some(track) = self.tracks.get_mut(slot.index()) {
            *track = Track::default();
        }
    }

    pub(crate) fn forget_history(&mut self) {
        self.history.clear();
        (self.horizon, self.marks) = (self.tick, [None; 2]);
    }

    /// Begins a stride, after this tick.
    pub(crate) fn mark(&mut self, tick: Tick) {
        self.marks = [self.marks[1], Some(tick)];
    }

    /// The cell is here now, or off the grid.
    pub(crate) fn note(&mut self, slot: Slot, point: Option<Point>) {
        if slot.index() >= self.tracks.len() {
            self.tracks.resize(slot.index() + 1, Track::default());
            self.axes
                .resize(self.tracks.len() * self.width, Axis::default());
        }
        if self.marks[1].is_some() {
            self.note_stride(slot, point.unwrap_or_default());
        }
        let (tick, track) = (self.tick, &mut self.tracks[slot.index()]);
        let axes = &mut self.axes[slot.index() * self.width..][..self.width];
        let (mut is_jump, mut steps) = (!track.is_on_grid || point.is_none(), Point::default());
        for ((axis, at), length) in axes
            .iter_mut()
            .zip(point.unwrap_or_default())
            .zip(&mut steps)
        {
            if track.moved_at != tick {
                let has_kept_moving = track.moved_at.next() == tick;
                (axis.earlier_step, axis.step) = (if has_kept_moving { axis.step } else { 0 }, 0);
            }
            let step = i32::from(axis.step).saturating_add(at.saturating_sub(axis.at));
            is_jump |= step.unsigned_abs() > MAX_STEP;
            (axis.at, axis.step, *length) = (at, step as i16, step.saturating_abs());
        }
        (track.is_on_grid, track.moved_at) = (point.is_some(), tick);
        if is_jump {
            track.jumped_at = tick;
        } else if track.jumped_at != tick {
            self.note_steps(steps);
        }
    }

    fn note_stride(&mut self, slot: Slot, point: Point) {
        self.strides.resize(self.axes.len(), Stride::default());
        let (moved_at, first) = (
            Some(self.tracks[slot.index()].moved_at),
            slot.index() * self.width,
        );
        let cell = self.strides[first..][..self.width]
            .iter_mut()
            .zip(&self.axes[first..]);
        for ((stride, axis), at) in cell.zip(point) {
            if moved_at <= self.marks[1] {
                let has_kept_moving = moved_at > self.marks[0];
                (stride.earlier, stride.latest) =
                    (if has_kept_moving { stride.latest } else { 0 }, 0);
            }
            stride.latest = stride.latest.saturating_add(at.saturating_sub(axis.at));
        }
    }

    fn note_steps(&mut self, lengths: Point) {
        match self.history.back_mut() {
            Some((tick, longest)) if *tick == self.tick => {
                longest
                    .iter_mut()
                    .zip(lengths)
                    .for_each(|(it, length)| *it = length.max(*it));
            }
            _ => self.history.push_back((self.tick, lengths)),
        }
        if self.history.len() > MAX_HISTORY
            && let Some((dropped, _)) = self.history.pop_front()
        {
            self.horizon = self.horizon.max(dropped);
        }
    }

    pub(crate) fn knows(&self, span: Span) -> bool {
        span.base >= self.horizon
    }

    /// Whether the cell has only made steps, in the base's tick and since.
    pub(crate) fn can_step(&self, slot: Slot, span: Span) -> bool {
        let (track, known_since) = (
            self.tracks.get(slot.index()),
            self.last_stride_began(span).unwrap_or(span.base),
        );
        track.is_some_and(|it| {
            it.is_on_grid && it.jumped_at < known_since && it.moved_at > span.base
        })
    }

    fn is_stride(&self, span: Span) -> bool {
        span.gait.is_stride && self.marks[1] == Some(span.base)
    }

    /// The mark before the base, if the receiver knows the strides from that.
    fn last_stride_began(&self, span: Span) -> Option<Tick> {
        self.marks[0]
            .filter(|&mark| self.is_stride(span) && span.gait.is_steady && mark < span.base)
    }

    /// `None` if that is not how the receiver goes, or any of the cells has gone too far.
    fn encode_strides(&self, slots: &[Slot], span: Span) -> Option<Vec<u8>> {
        let lane = |axis: usize| {
            slots
                .iter()
                .map(move |slot| self.strides[slot.index() * self.width + axis])
        };
        let is_short = |axis| lane(axis).all(|it| it.latest.unsigned_abs() <= MAX_STEP);
        (self.is_stride(span) && (0..self.width).all(is_short)).then_some(())?;
        let began = self.last_stride_began(span);
        let pace = began.map_or(0, |mark| {
            span.tick.since(span.base) * PACE_UNIT as u64 / span.base.since(mark)
        });
        let pace = pace.min((1 << PACE_BITS) - 1) as u32;
        let mut out = BitWriter::default();
        out.put(1, 1);
        out.put(1, 1);
        out.put(pace, PACE_BITS);
        for axis in 0..self.width {
            // The receiver keeps a step in sixteen bits.
            let steps = lane(axis).map(|it| (it.latest as i16, foresee(it.earlier as i16, pace)));
            put_steps(steps, began.is_some(), &mut out);
        }
        Some(out.finish())
    }

    fn lane<'a>(&'a self, slots: &'a [Slot], axis: usize) -> impl Iterator<Item = Axis> + Clone {
        slots
            .iter()
            .map(move |slot| self.axes[slot.index() * self.width + axis])
    }

    /// For cells that [can step](Self::can_step).
    pub(crate) fn encode(&self, slots: &[Slot], span: Span) -> Vec<u8> {
        if let Some(bytes) = self.encode_strides(slots, span) {
            return bytes;
        }
        let mut out = BitWriter::default();
        let is_next = span.base.next() == span.tick && !span.gait.is_stride;
        // The second bit says that no pace follows.
        out.put(is_next.into(), 1);
        out.put(0, is_next.into());
        for axis in 0..self.width {
            let lane = self.lane(slots, axis);
            if is_next {
                put_steps(
                    lane.map(|it| (it.step, it.earlier_step)),
                    span.gait.is_steady,
                    &mut out,
                );
                continue;
            }
            let since = self.history.iter().filter(|(tick, _)| *tick > span.base);
            let reach: i32 = since.map(|(_, longest)| longest[axis]).sum();
            let bits = reach.checked_ilog2().map_or(0, |log| log + 2);
            out.put(bits, WIDTH_BITS);
            lane.for_each(|it| out.put(it.at.cast_unsigned(), bits));
        }
        out.finish()
    }

    /// The multiples of these cells, one cell after another. `at_base` is the base, if the cells are of that tick.
    pub(crate) fn decode(
        &self,
        bytes: &[u8],
        slots: &[Slot],
        at_base: Option<Tick>,
        budget: &mut DecodeBudget,
    ) -> Result<Vec<i32>, CodecError> {
        budget.spend(slots.len().saturating_mul(self.width * size_of::<i32>()))?;
        self.read(&mut BitReader::new(bytes), slots, at_base)
            .ok_or_else(|| {
                CodecError::new("its steps do not match the values that they start from")
            })
    }

    fn read(
        &self,
        input: &mut BitReader<'_>,
        slots: &[Slot],
        at_base: Option<Tick>,
    ) -> Option<Vec<i32>> {
        let is_on_grid = |slot: &Slot| {
            self.tracks
                .get(slot.index())
                .is_some_and(|it| it.is_on_grid)
        };
        let is_next = input.take(1).filter(|_| slots.iter().all(is_on_grid))? == 1;
        let pace = if is_next && input.take(1)? == 1 {
            input.take(PACE_BITS)?
        } else {
            PACE_UNIT as u32
        };
        let mut points = vec![0; slots.len() * self.width];
        for axis in 0..self.width {
            let targets = points.iter_mut().skip(axis).step_by(self.width);
            let cells = targets.zip(self.lane(slots, axis)).zip(slots);
            if is_next {
                let (base, is_foreseen, shift) =
                    (at_base?, input.take(1)? == 1, input.take(SHIFT_BITS)?);
                for ((target, old), slot) in cells {
                    let keeps_pace = is_foreseen && self.tracks[slot.index()].moved_at == base;
                    let code = if shift == ALL_ZERO {
                        0
                    } else {
                        input.take_rice(shift)?
                    };
                    *target = old.at
                        + unzigzag(code)
                        + if keeps_pace {
                            foresee(old.step, pace).into()
                        } else {
                            0
                        };
                }
            } else {
                let bits = input.take(WIDTH_BITS)?;
                for ((target, old), _) in cells {
                    let low = input.take(bits)?.cast_signed();
                    // The nearest number that ends in those bits.
                    let step = low
                        .wrapping_sub(old.at)
                        .unbounded_shl(32 - bits)
                        .unbounded_shr(32 - bits);
                    *target = old.at.wrapping_add(step);
                }
            }
        }
        input.is_finished().then_some(points)
    }
}

#[inline]
fn foresee(last_step: i16, pace: u32) -> i16 {
    (i32::from(last_step) * pace as i32 / PACE_UNIT).clamp(-(MAX_STEP as i32), MAX_STEP as i32)
        as i16
}

/// Takes each step with what is foreseen of it. Foresight helps what steers, and hurts what moves at random.
fn put_steps(lane: impl Iterator<Item = (i16, i16)> + Clone, is_steady: bool, out: &mut BitWriter) {
    let codes = |is_foreseen: bool| {
        let code = move |(step, foreseen): (i16, i16)| {
            zigzag(step - if is_foreseen { foreseen } else { 0 })
        };
        let codes = Vec::from_iter(lane.clone().map(code));
        let (bits, shift) = cheapest_shift(&codes);
        (bits, is_foreseen, shift, codes)
    };
    let plain = codes(false);
    let foreseen = is_steady.then(|| codes(true)).filter(|it| it.0 < plain.0);
    let (_, is_foreseen, shift, codes) = foreseen.unwrap_or(plain);
    out.put(is_foreseen.into(), 1);
    out.put(shift, SHIFT_BITS);
    if shift != ALL_ZERO {
        codes.into_iter().for_each(|code| out.put_rice(code, shift));
    }
}

/// With the bits that the codes then take. It is near the logarithm of their mean, or lower if a few are large.
fn cheapest_shift(codes: &[u16]) -> (u64, u32) {
    let sum: u64 = codes.iter().copied().map(u64::from).sum();
    if sum == 0 {
        return (0, ALL_ZERO);
    }
    let cost = |shift| {
        (
            codes
                .iter()
                .map(|&it| u64::from(rice_bits(it, shift)))
                .sum(),
            shift,
        )
    };
    let mut best = cost((sum / codes.len() as u64 + 1).ilog2().min(ALL_ZERO - 1));
    while let Some(lower) = best
        .1
        .checked_sub(1)
        .map(cost)
        .filter(|lower| lower.0 <= best.0)
    {
        best = lower;
    }
    best
}
