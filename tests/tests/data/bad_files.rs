//! Files that are damaged, foreign or forged.

use torchpass::{Snapshot, SnapshotError, prelude::*};

use crate::{
    golden::FORMAT_1,
    saved_games::game,
    support::{refusal, saved, try_load},
};

pub const HEADER_BYTES: usize = 52;

/// A file with a right header, made as the manual describes.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    let (format, len) = (1_u32.to_le_bytes(), (body.len() as u64).to_le_bytes());
    [
        b"\x89TPS\r\n\x1a\n",
        &format[..],
        &len,
        blake3::hash(body).as_bytes(),
        body,
    ]
    .concat()
}

fn open(bytes: &[u8]) -> Result<Snapshot, SnapshotError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Snapshot::open(&file)
}

#[test]
fn a_file_cut_off_anywhere_says_so() {
    for len in 0..FORMAT_1.len() {
        let opened = Snapshot::from_bytes(&FORMAT_1[..len]);
        assert!(matches!(opened, Err(SnapshotError::CutOff)), "at {len}");
    }
    assert!(matches!(open(&FORMAT_1[..100]), Err(SnapshotError::CutOff)));
}

#[test]
fn any_changed_byte_is_noticed() {
    for at in 0..FORMAT_1.len() {
        let mut bytes = FORMAT_1.to_vec();
        bytes[at] ^= 1;
        let error = Snapshot::from_bytes(bytes).unwrap_err();
        assert!(
            at < 20 || matches!(error, SnapshotError::Corrupt { .. }),
            "at {at}"
        );
    }
    let longer = open(&[FORMAT_1, b"\n"].concat());
    assert!(matches!(longer, Err(SnapshotError::Corrupt { .. })));
}

#[test]
fn other_kinds_of_file_are_not_saved_games() {
    let with_unix_line_ends = [&FORMAT_1[..4], &FORMAT_1[5..]].concat();
    for bytes in [b"{}", &b"\x89PNG\r\n\x1a\n"[..], &with_unix_line_ends] {
        assert!(matches!(open(bytes), Err(SnapshotError::NotASavedGame)));
    }
}

#[test]
fn a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = Snapshot::open(folder.path().join("slot 9")).unwrap_err();
    assert!(matches!(error, SnapshotError::Read { .. }));
    assert!(error.to_string().contains("slot 9"));
}

#[test]
fn a_newer_format_asks_for_an_update() {
    let mut bytes = FORMAT_1.to_vec();
    bytes[8] = 3;
    assert_eq!(
        open(&bytes).unwrap_err().to_string(),
        "the saved game has format 3, and this build reads up to 2: update the game"
    );
}

#[test]
fn a_header_that_claims_a_terabyte_is_refused_unread() {
    let mut bytes = FORMAT_1.to_vec();
    bytes[12..20].copy_from_slice(&(1_u64 << 40).to_le_bytes());
    assert!(matches!(open(&bytes), Err(SnapshotError::TooLarge { .. })));
}

#[test]
fn another_games_file_is_refused_by_its_name_without_control_codes() {
    let snapshot = saved(|| Game::new("chess\x1b[2J", "1"), |_| {});
    assert_eq!(
        refusal(game, &snapshot),
        "this was saved by another game, `chess\u{fffd}[2J`"
    );
}

#[test]
fn a_forged_file_is_refused_or_plays_but_never_panics() {
    let body = &FORMAT_1[HEADER_BYTES..];
    let rng = &mut fastrand::Rng::with_seed(1);
    let (mut played, mut refused) = (0, 0);
    for at in 0..body.len() {
        let mut forged = body.to_vec();
        forged[at] ^= 1 << rng.u8(..8);
        let snapshot = Snapshot::from_bytes(sealed(&forged)).ok();
        match snapshot.and_then(|it| try_load(crate::golden::game, Config::default(), &it).ok()) {
            Some((mut cluster, host)) => {
                cluster.run_for(Duration::from_millis(100));
                cluster.session(host).capture().unwrap();
                played += 1;
            }
            None => refused += 1,
        }
    }
    assert!(
        played > 100 && refused > 100,
        "{played} played, {refused} refused"
    );
}
