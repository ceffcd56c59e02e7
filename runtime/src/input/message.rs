//! Inputs as they travel.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::kind::{InputKind, InputValues, MAX_INPUT_BYTES};
use crate::{
    codec::{CodecError, Limits},
    ids::{GameTime, InputNumber, LocalTime},
    membership::{Payload, PayloadKind},
    schema::{Handles, Packed},
};

/// What a player did in one step.
#[derive(Clone)]
pub(crate) struct InputRecord {
    /// When the step begins, by that player's clock.
    pub(crate) due: LocalTime,
    /// The time that was on their screen, unless that is too long ago to look at.
    pub(crate) seen: Option<GameTime>,
    /// One for each kind of input. An empty one stands for the default.
    pub(super) values: Arc<[Packed]>,
}

impl InputRecord {
    pub(crate) fn unpack(
        &self,
        kinds: &[InputKind],
        handles: &Handles,
        limits: &Limits,
    ) -> Result<InputValues, CodecError> {
        kinds
            .iter()
            .zip(self.values.iter())
            .map(|(kind, packed)| kind.unpack(packed, handles, limits))
            .collect()
    }
}

/// Some of the inputs that the host has yet to confirm. Each is sent until it does.
#[derive(Serialize, Deserialize)]
pub(crate) struct InputBatch {
    /// The sender has none up to this one, so none is worth waiting for.
    pub(super) forgotten: InputNumber,
    /// The number of the first. The rest count on from it.
    pub(super) first: InputNumber,
    pub(super) inputs: Vec<SentInput>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SentInput {
    pub(super) due: LocalTime,
    pub(super) seen: Option<GameTime>,
    /// `None` if they are as in the one before.
    pub(super) values: Option<Vec<Packed>>,
}

impl InputBatch {
    pub(crate) fn is_well_formed(&self, kinds: &[InputKind]) -> bool {
        let fits = |values: &Vec<Packed>| {
            values.len() == kinds.len() && values.iter().all(|it| it.size() <= MAX_INPUT_BYTES)
        };
        !kinds.is_empty()
            && self.inputs.first().is_some_and(|it| it.values.is_some())
            && self.inputs.iter().flat_map(|it| &it.values).all(fits)
    }
}

impl Payload for InputBatch {
    const KIND: PayloadKind = PayloadKind::Inputs;
}
