//! Numbers in as many bits as they need, lowest bit first.

/// A Rice code's unary part ends here, and the whole number follows.
const ESCAPE: u32 = 12;
const ESCAPED_BITS: u32 = 16;

#[derive(Default)]
pub(crate) struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

impl BitWriter {
    /// The low `count` bits, up to 32.
    #[inline]
    pub(crate) fn put(&mut self, value: u32, count: u32) {
        self.pending |= low_bits(value.into(), count) << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            (self.pending, self.pending_bits) = (self.pending >> 8, self.pending_bits - 8);
        }
    }

    /// Numbers near `2^shift` are the shortest.
    #[inline]
    pub(crate) fn put_rice(&mut self, value: u16, shift: u32) {
        match u32::from(value) >> shift {
            high @ ..ESCAPE => {
                self.put(1 << high, high + 1);
                self.put(value.into(), shift);
            }
            _ => self.put(u32::from(value) << ESCAPE, ESCAPE + ESCAPED_BITS),
        }
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.put(0, 7);
        self.bytes
    }
}

/// What [`BitWriter::put_rice`] takes.
#[inline]
pub(crate) fn rice_bits(value: u16, shift: u32) -> u32 {
    match u32::from(value) >> shift {
        high @ ..ESCAPE => high + 1 + shift,
        _ => ESCAPE + ESCAPED_BITS,
    }
}

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            pending: 0,
            pending_bits: 0,
        }
    }

    #[inline]
    fn refill(&mut self, count: u32) {
        while self.pending_bits < count
            && let Some(&byte) = self.bytes.split_off_first()
        {
            self.pending |= u64::from(byte) << self.pending_bits;
            self.pending_bits += 8;
        }
    }

    /// `None` if the bytes have run out.
    #[inline]
    pub(crate) fn take(&mut self, count: u32) -> Option<u32> {
        self.refill(count);
        self.pending_bits = self.pending_bits.checked_sub(count)?;
        let value = low_bits(self.pending, count);
        self.pending >>= count;
        Some(value as u32)
    }

    #[inline]
    pub(crate) fn take_rice(&mut self, shift: u32) -> Option<u16> {
        self.refill(ESCAPE);
        let value = match self.pending.trailing_zeros() {
            high @ ..ESCAPE => self.take(high + 1).and(self.take(shift))? | high << shift,
            _ => self.take(ESCAPE + ESCAPED_BITS)? >> ESCAPE,
        };
        value.try_into().ok()
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.bytes.is_empty() && self.pending_bits < 8
    }
}
