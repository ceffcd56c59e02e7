use std::{mem, sync::Arc};

/// Puts one player's slices back together.
#[derive(Default)]
pub(crate) struct Inflow {
    message: Vec<u8>,
    unreported_slices: u32,
}

impl Inflow {
    pub(super) fn bytes(&self) -> usize {
        self.message.len()
    }

    /// Returns the message, if this is its last slice.
    pub(crate) fn push(&mut self, bytes: &[u8], is_last: bool) -> Option<Arc<[u8]>> {
        self.message.extend_from_slice(bytes);
        self.unreported_slices = self.unreported_slices.saturating_add(1);
        is_last.then(|| mem::take(&mut self.message).into())
    }

    pub(super) fn poll_receipt(&mut self) -> Option<u32> {
        Some(mem::take(&mut self.unreported_slices)).filter(|&count| count > 0)
    }
}
