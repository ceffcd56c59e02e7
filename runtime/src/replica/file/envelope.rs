//! The header of a saved game: magic, format, length and checksum.

use super::{
    SnapshotError,
    format::{FORMAT, MAX_BODY_BYTES},
};

/// Like PNG's, it shows up a transfer that changed line endings or dropped the eighth bit.
const MAGIC: [u8; 8] = *b"\x89TPS\r\n\x1a\n";
pub(super) const HEADER_BYTES: usize = MAGIC.len() + 4 + 8 + blake3::OUT_LEN;

pub(super) fn seal(body: &[u8]) -> Result<Vec<u8>, SnapshotError> {
    let len = body.len() as u64;
    allowed_len(len)?;
    let checksum = blake3::hash(body);
    let (format, len) = (FORMAT.to_le_bytes(), len.to_le_bytes());
    Ok([&MAGIC[..], &format, &len, checksum.as_bytes(), body].concat())
}

/// The checked body of a whole file.
pub(super) fn open(file: &[u8]) -> Result<&[u8], SnapshotError> {
    let (len, checksum, body) = parse(file)?;
    if body.len() < len {
        Err(SnapshotError::CutOff)
    } else if body.len() > len {
        Err(SnapshotError::corrupt("it goes on past its end"))
    } else if blake3::hash(body) != checksum {
        Err(SnapshotError::corrupt("its checksum does not match"))
    } else {
        Ok(body)
    }
}

/// The length that a header gives for its body.
pub(super) fn body_len(header: &[u8]) -> Result<usize, SnapshotError> {
    parse(header).map(|(len, ..)| len)
}

fn parse(mut file: &[u8]) -> Result<(usize, [u8; blake3::OUT_LEN], &[u8]), SnapshotError> {
    if !file.iter().zip(&MAGIC).all(|(found, magic)| found == magic) {
        return Err(SnapshotError::NotASavedGame);
    }
    take::<{ MAGIC.len() }>(&mut file)?;
    match u32::from_le_bytes(take(&mut file)?) {
        1..=FORMAT => {}
        0 => return Err(SnapshotError::corrupt("it names no format")),
        format => return Err(SnapshotError::NewerFormat { format }),
    }
    let len = allowed_len(u64::from_le_bytes(take(&mut file)?))?;
    Ok((len, take(&mut file)?, file))
}

fn take<const N: usize>(file: &mut &[u8]) -> Result<[u8; N], SnapshotError> {
    let (bytes, rest) = file.split_first_chunk().ok_or(SnapshotError::CutOff)?;
    *file = rest;
    Ok(*bytes)
}

fn allowed_len(bytes: u64) -> Result<usize, SnapshotError> {
    let len = usize::try_from(bytes).ok();
    len.filter(|&len| len <= MAX_BODY_BYTES)
        .ok_or(SnapshotError::TooLarge { bytes })
}
