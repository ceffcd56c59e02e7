use std::{fs, thread};

use tempfile::tempdir;
use torchpass::{Identity, IdentityError, PlayerId};

const GOLDEN: &str = include_str!("../../golden/identity-1.key");
const GOLDEN_PLAYER: &str = "53ff53cb-4b01-8006-954e-e7a0485f1e3f";

/// Loads a file with these contents, and checks that loading left them alone.
fn load(contents: impl AsRef<[u8]>) -> Result<PlayerId, IdentityError> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("player.key");
    fs::write(&path, &contents).unwrap();
    let loaded = Identity::load_or_create(&path);
    assert_eq!(fs::read(&path).unwrap(), contents.as_ref());
    loaded.map(|identity| identity.player())
}

#[test]
fn a_file_of_version_1_names_the_same_player_however_it_was_saved() {
    let utf16 = format!("\u{feff}{GOLDEN}");
    for contents in [
        GOLDEN.into(),
        GOLDEN.trim().into(),
        format!("\u{feff}{}", GOLDEN.replace('\n', "\r\n")).into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(load(contents).unwrap().to_string(), GOLDEN_PLAYER);
    }
}

#[test]
fn programs_that_create_the_file_at_once_become_the_same_player() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("new/player.key");
    let create = || Identity::load_or_create(&path).unwrap().player();
    let players = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(create))
            .map(|t| t.join().unwrap())
    });

    assert_eq!(players, [create(); 8]);
    assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_a_new_file() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempdir().unwrap();
    let path = folder.path().join("player.key");
    Identity::load_or_create(&path).unwrap();
    assert_eq!(
        fs::metadata(path).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_bad_file_is_explained_and_left_alone() {
    let cut = &GOLDEN[..GOLDEN.len() - 20];
    let altered = format!("{cut}{}", "z".repeat(19));
    assert!(matches!(load(""), Err(IdentityError::Empty { .. })));
    assert!(matches!(load(cut), Err(IdentityError::Damaged { .. })));
    assert!(matches!(load(altered), Err(IdentityError::Damaged { .. })));
    assert!(matches!(
        load([0x89, b'P', b'N', b'G']),
        Err(IdentityError::NotAnIdentity { .. })
    ));
}

#[test]
fn a_path_that_cannot_hold_a_file_is_named() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    for path in [folder.path(), &file.join("player.key")] {
        let error = Identity::load_or_create(path).unwrap_err().to_string();
        assert!(error.contains(path.to_str().unwrap()), "{error}");
    }
}
