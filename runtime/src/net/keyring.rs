//! The identities that a user has by default: for each game, one for each program or tab that runs it at once.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::{Identity, IdentityError, NetError};
use crate::{
    ids::PlayerId,
    platform::key_store::{self, Lock},
};

const MAX_KEYS: u32 = 256;
const MAX_NAME_CHARS: usize = 40;

/// The keys that this process has claimed.
static CLAIMED: Mutex<Vec<(PathBuf, Weak<Lock>)>> = Mutex::new(Vec::new());

/// Keeps other programs off a key until it is dropped, or its process ends.
pub(crate) struct KeyClaim(
    #[cfg_attr(not(feature = "quic"), expect(dead_code, reason = "it holds the lock"))] Arc<Lock>,
);

#[cfg(feature = "quic")]
impl KeyClaim {
    pub(super) fn is_lost(&self) -> bool {
        self.0.is_lost()
    }
}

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
            Self::Kept { game, players } => match claim_key(&game, &players) {
                Ok((identity, claim)) => Ok((identity, Some(claim))),
                // A game in another site's frame is often denied storage, and its player can do nothing about that.
                Err(IdentityError::Read { cause, .. } | IdentityError::Create { cause, .. })
                    if cfg!(target_family = "wasm")
                        && cause.kind() == io::ErrorKind::PermissionDenied =>
                {
                    tracing::warn!(
                        "this player will be a new one after a reload, since the browser refuses storage: {cause}"
                    );
                    Ok((Identity::generate(), None))
                }
                Err(error) => Err(NetError::DefaultIdentity(error.to_string())),
            },
        }
    }
}

/// Claims the first free key for `game`. A host that is loading a save prefers one of its `players`.
fn claim_key(game: &str, players: &[PlayerId]) -> Result<(Identity, KeyClaim), IdentityError> {
    let data = key_store::data_folder().ok_or(IdentityError::NoDataFolder)?;
    claim_key_in(&data.join("torchpass").join(folder_name(game)), players)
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

    for path in paths.clone().filter(|_| !players.is_empty()) {
        if let Some(identity) = Identity::load(&path)?
            && players.contains(&identity.player())
        {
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
    for path in key_store::last_locked(folder).into_iter().chain(paths) {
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
    claimed: &mut Vec<(PathBuf, Weak<Lock>)>,
) -> Result<Option<Arc<Lock>>, IdentityError> {
    let lock = Lock::try_new(key).map_err(|cause| IdentityError::Create {
        path: key.to_owned(),
        cause,
    })?;
    Ok(lock
        .map(Arc::new)
        .inspect(|lock| claimed.push((key.to_owned(), Arc::downgrade(lock)))))
}
