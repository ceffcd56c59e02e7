//! The identities that a user has by default: for each game, one for each program that runs it at once.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::{Identity, IdentityError, NetError};
use crate::ids::PlayerId;

const MAX_KEYS: u32 = 256;
const MAX_NAME_CHARS: usize = 40;

/// The keys that this process has claimed.
static CLAIMED: Mutex<Vec<(PathBuf, Weak<File>)>> = Mutex::new(Vec::new());

/// Keeps other programs off a key until it is dropped, or its process ends.
pub(crate) struct KeyClaim(#[expect(dead_code, reason = "it holds the lock")] Arc<File>);

/// Where a built-in transport gets the player's key.
pub(crate) enum KeySource {
    Given(Identity),
    /// The user's own for `game`. If they have several, one of `players` is best.
    Kept {
        game: String,
        players: Vec<PlayerId>,
    },
}

impl KeySource {
    pub(super) fn claim(self) -> Result<(Identity, Option<KeyClaim>), NetError> {
        match self {
            Self::Given(identity) => Ok((identity, None)),
            Self::Kept { game, players } => claim_key(&game, &players)
                .map(|(identity, claim)| (identity, Some(claim)))
                .map_err(|error| NetError::DefaultIdentity(error.to_string())),
        }
    }
}

/// Claims the first free key for `game`. A host that is loading a save prefers one of its `players`.
fn claim_key(game: &str, players: &[PlayerId]) -> Result<(Identity, KeyClaim), IdentityError> {
    use etcetera::BaseStrategy;

    let user = etcetera::base_strategy::choose_native_strategy()
        .map_err(|_| IdentityError::NoDataFolder)?;
    claim_key_in(
        &user.data_dir().join("torchpass").join(folder_name(game)),
        players,
    )
}

/// Readable, legal on every system, and different for each name.
fn folder_name(game: &str) -> String {
    let plain = game
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(MAX_NAME_CHARS);
    format!(
        "{}-{}",
        String::from_iter(plain),
        &blake3::hash(game.as_bytes()).to_hex()[..8]
    )
}

fn claim_key_in(
    folder: &Path,
    players: &[PlayerId],
) -> Result<(Identity, KeyClaim), IdentityError> {
    let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
    claimed.retain(|(_, lock)| lock.strong_count() > 0);
    let paths = (1..=MAX_KEYS).map(|number| folder.join(format!("player-{number}.key")));

    for path in paths
        .clone()
        .filter(|path| !players.is_empty() && path.exists())
    {
        let identity = Identity::load_or_create(&path)?;
        if players.contains(&identity.player()) {
            // The session that made the save may still be alive, and about to be replaced.
            let ours = claimed.iter().find(|(held, _)| *held == path);
            let lock = match ours.and_then(|(_, lock)| lock.upgrade()) {
                None => try_lock(&path, &mut claimed)?,
                shared => shared,
            };
            if let Some(lock) = lock {
                return Ok((identity, KeyClaim(lock)));
            }
        }
    }
    for path in paths {
        if let Some(lock) = try_lock(&path, &mut claimed)? {
            return Ok((Identity::load_or_create(path)?, KeyClaim(lock)));
        }
    }
    Err(IdentityError::Create {
        path: folder.to_owned(),
        cause: io::Error::other("all of its keys are in use"),
    })
}

/// `None` if someone has it.
fn try_lock(
    key: &Path,
    claimed: &mut Vec<(PathBuf, Weak<File>)>,
) -> Result<Option<Arc<File>>, IdentityError> {
    let failed = |cause| IdentityError::Create {
        path: key.to_owned(),
        cause,
    };
    fs::create_dir_all(key.parent().unwrap_or(key)).map_err(failed)?;
    let lock = Arc::new(File::create(key.with_extension("lock")).map_err(failed)?);
    match lock.try_lock() {
        Ok(()) => {
            claimed.push((key.to_owned(), Arc::downgrade(&lock)));
            Ok(Some(lock))
        }
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
    }
}
