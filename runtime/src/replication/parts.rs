//! Frames as short reliable messages, so that a large one can be paced and shows its progress.

use std::sync::Arc;

use miniz_oxide::{
    deflate::compress_to_vec,
    inflate::{TINFLStatus, decompress_to_vec_with_limit},
};

use super::piece::{FrameId, Part, Piece};
use crate::{
    codec::{CodecError, Limits},
    membership::Payload,
};

pub(super) const PART_BYTES: usize = 4000;

/// The quickest, since the game waits for it.
const LEVEL: u8 = 1;
/// This many slices from all over a frame show whether it is worth deflating.
const SAMPLES: usize = 16;
const SAMPLE_BYTES: usize = 256;

/// `None` unless that saves about a third. Columns are packed already, so many worlds do not.
fn deflate(frame: &[u8]) -> Option<Vec<u8>> {
    if frame.len() <= SAMPLES * SAMPLE_BYTES {
        return None;
    }
    let slices = frame.chunks_exact(frame.len() / SAMPLES);
    let sample = Vec::from_iter(slices.map(|slice| &slice[..SAMPLE_BYTES])).concat();
    let is_promising = compress_to_vec(&sample, LEVEL).len() <= sample.len() * 2 / 3;
    let deflated = is_promising.then(|| compress_to_vec(frame, LEVEL))?;
    (deflated.len() < frame.len()).then_some(deflated)
}

pub(super) fn split(id: FrameId, frame: &[u8]) -> Vec<Arc<[u8]>> {
    let deflated = deflate(frame);
    let all = deflated.as_deref().unwrap_or(frame);
    let parts = all.chunks(PART_BYTES).zip(0..).map(|(bytes, index)| Part {
        frame: id,
        index,
        total_bytes: all.len() as u64,
        is_deflated: deflated.is_some(),
        bytes,
    });
    parts.map(|part| Piece::Part(part).encode()).collect()
}

/// How much of a streamed frame has arrived.
#[derive(Clone, Copy)]
pub(crate) struct DownloadProgress {
    pub(crate) received: u64,
    pub(crate) total: u64,
}

/// The parts of one frame that have arrived.
#[derive(Default)]
pub(super) struct Download {
    /// The part that comes next, unless another frame begins.
    next: Option<(FrameId, u32)>,
    /// It grows with what arrives, not with what a part claims.
    bytes: Vec<u8>,
    progress: Option<DownloadProgress>,
}

impl Download {
    /// Returns the frame, if this is its last part. The rest of one whose start was missed is ignored.
    pub(super) fn insert(
        &mut self,
        part: &Part<'_>,
        limits: &Limits,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        let limit = limits.max_message_bytes;
        let too_large = || {
            CodecError::new(format_args!(
                "a frame is over `Limits::max_message_bytes`, which is {limit}"
            ))
        };
        if part.index == 0 {
            self.bytes = Vec::new();
        } else if self.next != Some((part.frame, part.index)) {
            return Ok(None);
        }
        let (received, total) = (
            (self.bytes.len() + part.bytes.len()) as u64,
            part.total_bytes,
        );
        if total > limit as u64 {
            return Err(too_large());
        } else if received > total || received < total && part.bytes.len() != PART_BYTES {
            return Err(CodecError::new("a part does not fit its frame"));
        }
        self.bytes.extend_from_slice(part.bytes);
        self.progress = Some(DownloadProgress { received, total });
        self.next = (received < total).then_some((part.frame, part.index + 1));
        if self.next.is_some() {
            return Ok(None);
        }
        let bytes = std::mem::take(&mut self.bytes);
        if !part.is_deflated {
            return Ok(Some(bytes));
        }
        match decompress_to_vec_with_limit(&bytes, limit) {
            Ok(frame) => Ok(Some(frame)),
            Err(error) if error.status == TINFLStatus::HasMoreOutput => Err(too_large()),
            Err(error) => Err(CodecError::new(format_args!(
                "a frame does not inflate: {error}"
            ))),
        }
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.next.is_some()
    }

    /// Once for each part that was taken.
    pub(super) fn take_progress(&mut self) -> Option<DownloadProgress> {
        self.progress.take()
    }
}
