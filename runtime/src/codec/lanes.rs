//! Small integers in rows of equal width, packed so that reading them takes no branches.
//!
//! Each lane, such as every `x`, starts with how many bytes its numbers get, and then has that many
//! low bytes of each. A list of corrections for the few numbers that need more comes last.

use super::{CodecError, DecodeBudget, from_postcard};

const SIZES: [u8; 3] = [0, 1, 2];

/// What a correction usually takes.
const CORRECTION_BYTES: usize = 3;

/// How many numbers to pass over, and the high bytes of the next.
type Correction = (u32, i32);

/// The number that the low bytes of this one stand for.
#[inline]
fn shortened(number: i32, size: u8) -> i32 {
    match size {
        0 => 0,
        1 => (number as i8).into(),
        _ => (number as i16).into(),
    }
}

fn best_size(lane: &[i32]) -> u8 {
    let cost = |&size: &u8| {
        let long = lane.iter().filter(|&&it| shortened(it, size) != it);
        lane.len() * usize::from(size) + long.count() * CORRECTION_BYTES
    };
    SIZES.into_iter().min_by_key(cost).expect("there are sizes")
}

pub(super) fn pack(numbers: &[i32], width: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(numbers.len() * 3);
    let (mut corrections, mut passed) = (Vec::<Correction>::new(), 0);
    for first in 0..width {
        let lane: Vec<i32> = numbers.chunks_exact(width).map(|row| row[first]).collect();
        let size = best_size(&lane);
        bytes.push(size);
        match size {
            0 => {}
            1 => bytes.extend(lane.iter().map(|&it| it as u8)),
            _ => bytes.extend(lane.iter().flat_map(|&it| (it as u16).to_le_bytes())),
        }
        for number in lane {
            match number.wrapping_sub(shortened(number, size)) >> (8 * size) {
                0 => passed += 1,
                high => corrections.push((std::mem::take(&mut passed), high)),
            }
        }
    }
    postcard::to_extend(&corrections, bytes).ok()
}

/// Exactly `rows` rows.
pub(super) fn unpack(
    mut bytes: &[u8],
    rows: usize,
    width: usize,
    budget: &mut DecodeBudget,
) -> Result<Vec<i32>, CodecError> {
    let mismatch = || CodecError::new("its steps do not match the values that they start from");
    budget.spend(rows.saturating_mul(width * size_of::<i32>()))?;
    let mut numbers = vec![0_i32; rows * width];
    let mut sizes = Vec::with_capacity(width);
    for first in 0..width {
        let size = bytes.split_off_first().filter(|size| SIZES.contains(size));
        let size = *size.ok_or_else(mismatch)?;
        let low = bytes.split_off(..rows * usize::from(size));
        let low = low.ok_or_else(mismatch)?;
        let lane = numbers.chunks_exact_mut(width).map(|row| &mut row[first]);
        match size {
            0 => {}
            1 => lane
                .zip(low)
                .for_each(|(it, &low)| *it = (low as i8).into()),
            _ => (lane.zip(low.as_chunks().0))
                .for_each(|(it, &low)| *it = i16::from_le_bytes(low).into()),
        }
        sizes.push(size);
    }
    let (mut first, mut row) = (0, 0usize);
    for (passed, high) in from_postcard::<Vec<Correction>>(bytes, budget)? {
        row = row.saturating_add(passed as usize);
        while row >= rows && first < width {
            (first, row) = (first + 1, row - rows);
        }
        let size = sizes.get(first).ok_or_else(mismatch)?;
        let number = &mut numbers[row * width + first];
        *number = number.wrapping_add(high << (8 * size));
        row += 1;
    }
    Ok(numbers)
}
