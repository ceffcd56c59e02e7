//! This player's inputs, kept for a while whether or not they were confirmed: a new host may turn out
//! not to have run them.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::message::{InputBatch, InputRecord, SentInput};
use crate::{
    ids::{InputNumber, LocalTime},
    membership::{Delivery, Payload, Settings},
};

/// How far behind a dead host its heir may be, and still be sent every input that it lacks.
const ROLLBACK_MARGIN: Duration = Duration::from_secs(2);
const MAX_BATCHES: usize = 8;
/// What a batch takes beside its inputs, at most.
const BATCH_HEAD_BYTES: usize = 32;
const MIN_SEND_GAP: Duration = Duration::from_millis(4);

/// How much input a player keeps, and so the most that it can be owed.
pub(super) fn kept_span(settings: &Settings) -> Duration {
    settings.max_prediction + ROLLBACK_MARGIN
}

pub(super) fn steps_in(span: Duration, step: Duration) -> usize {
    span.as_micros().div_ceil(step.as_micros()) as usize
}

#[derive(Default)]
pub(crate) struct InputQueue {
    /// Numbered from `forgotten + 1`.
    kept: VecDeque<InputRecord>,
    forgotten: InputNumber,
    sent: InputNumber,
    sent_at: LocalTime,
}

impl InputQueue {
    pub(crate) fn newest(&self) -> InputNumber {
        InputNumber(self.forgotten.0 + self.kept.len() as u64)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// The last that a host with this cursor will not run.
    pub(crate) fn settled(&self, cursor: InputNumber) -> InputNumber {
        cursor.clamp(self.forgotten, self.newest())
    }

    pub(crate) fn oldest(&self) -> InputNumber {
        self.forgotten
    }

    pub(crate) fn get(&self, number: InputNumber) -> Option<&InputRecord> {
        self.kept.get(number.since(self.forgotten).checked_sub(1)?)
    }

    /// Whether this player may run one more step ahead of a host with this cursor.
    pub(crate) fn has_room(
        &self,
        cursor: InputNumber,
        step: Duration,
        settings: &Settings,
    ) -> bool {
        self.newest().since(self.settled(cursor)) < steps_in(settings.max_prediction, step)
    }

    pub(crate) fn push(
        &mut self,
        record: InputRecord,
        step: Duration,
        settings: &Settings,
    ) -> InputNumber {
        self.kept.push_back(record);
        while self.kept.len() > steps_in(kept_span(settings), step) {
            self.kept.pop_front();
            self.forgotten = self.forgotten.next();
        }
        self.newest()
    }

    /// Whether to send: for each new input, and once more between two, so that a lost datagram costs half a step.
    pub(crate) fn is_send_due(&self, now: LocalTime, step: Duration) -> bool {
        let waited = now - self.sent_at;
        waited >= MIN_SEND_GAP && (self.sent < self.newest() || waited >= step * 2 / 5)
    }

    /// All the inputs past `cursor`, oldest first, in messages that each fit a datagram.
    pub(crate) fn take_batches(&mut self, cursor: InputNumber, now: LocalTime) -> Vec<Arc<[u8]>> {
        (self.sent, self.sent_at) = (self.newest(), now);
        let mut last = self.settled(cursor);
        let mut batches = Vec::new();
        while last < self.newest() && batches.len() < MAX_BATCHES {
            let batch = self.batch_after(last);
            last = InputNumber(last.0 + batch.inputs.len() as u64);
            batches.push(batch.encode());
        }
        batches
    }

    fn batch_after(&self, last: InputNumber) -> InputBatch {
        let (mut inputs, mut bytes, mut before) = (Vec::new(), BATCH_HEAD_BYTES, None);
        for InputRecord { due, seen, values } in self.kept.range(last.since(self.forgotten)..) {
            let is_new = before.replace(values) != Some(values);
            let input = SentInput {
                due: *due,
                seen: *seen,
                values: is_new.then(|| values.to_vec()),
            };
            bytes +=
                postcard::experimental::serialized_size(&input).expect("an input is plain data");
            if bytes > Delivery::MAX_UNRELIABLE_BYTES && !inputs.is_empty() {
                break;
            }
            inputs.push(input);
        }
        InputBatch {
            forgotten: self.forgotten,
            first: last.next(),
            inputs,
        }
    }
}
