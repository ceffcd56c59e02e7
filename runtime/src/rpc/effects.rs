//! A player's `unreliable` calls. Each is sent once, soon, or not at all.

use std::{collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};

use super::message::RequestBody;
use crate::{
    codec::Limits,
    ids::LocalTime,
    membership::{Delivery, Payload, PayloadKind},
    replica::{Catalog, Invocation},
};

/// An unreliable call that has waited this long, at its sender or at the host, is dropped.
pub(super) const EFFECT_LIFE: Duration = Duration::from_millis(250);
/// How many may wait, at either. Past it the newest are dropped.
pub(super) const MAX_WAITING_EFFECTS: usize = 4096;
/// So that one fits a datagram, unless it names many players.
pub(crate) const MAX_EFFECT_BYTES: usize = 1000;

/// Each with a number that counts up. Its request's own number counts down from the top.
#[derive(Serialize, Deserialize)]
pub(crate) struct EffectBatch(pub(super) Vec<(u64, RequestBody)>);

impl Payload for EffectBatch {
    const KIND: PayloadKind = PayloadKind::Effects;
}

impl EffectBatch {
    pub(crate) fn is_well_formed(&self, catalog: &Catalog, limits: &Limits) -> bool {
        let is_effect = |call: &Invocation| {
            catalog.is_unreliable(call.ty, call.rpc) && call.args.size() <= MAX_EFFECT_BYTES
        };
        let fits = |body: &RequestBody| body.argument_bytes() <= limits.max_argument_bytes();
        self.0
            .iter()
            .all(|(_, body)| body.call().is_some_and(is_effect) && fits(body))
    }
}

#[derive(Default)]
pub(super) struct EffectQueue {
    /// Each with the time of the first update that saw it.
    waiting: VecDeque<(Option<LocalTime>, u64, RequestBody)>,
}

impl EffectQueue {
    pub(super) fn push(&mut self, number: u64, body: RequestBody) {
        if self.waiting.len() < MAX_WAITING_EFFECTS {
            self.waiting.push_back((None, number, body));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn drop_stale(&mut self, now: LocalTime) {
        self.waiting
            .retain_mut(|(since, ..)| now - *since.get_or_insert(now) < EFFECT_LIFE);
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = (u64, RequestBody)> {
        self.waiting
            .drain(..)
            .map(|(_, number, body)| (number, body))
    }

    /// As many as fit a datagram, and at least one.
    pub(super) fn poll_batch(&mut self) -> Option<EffectBatch> {
        let (mut batch, mut bytes) = (Vec::new(), size_of::<u32>());
        while let Some((_, number, body)) = self.waiting.pop_front_if(|(_, number, body)| {
            bytes += postcard::experimental::serialized_size(&(number, body))
                .expect("a call is plain data");
            bytes <= Delivery::MAX_UNRELIABLE_BYTES || batch.is_empty()
        }) {
            batch.push((number, body));
        }
        (!batch.is_empty()).then_some(EffectBatch(batch))
    }
}
