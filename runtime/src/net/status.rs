//! What a game can see of how its players are connected.

/// The way that a link's messages take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkPath {
    /// Straight to the other player.
    Direct,
    /// Through a relay.
    Relayed,
}

/// How this player stands with its [relay](crate::Config::relays).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelayStatus {
    /// Others can reach this player through the relay at this URL.
    Connected(String),
    /// Only direct paths work. The transport keeps trying.
    Failed(RelayError),
}

impl RelayStatus {
    pub(crate) fn url(&self) -> &str {
        match self {
            Self::Connected(url)
            | Self::Failed(
                RelayError::Unreachable { url, .. }
                | RelayError::Certificate { url, .. }
                | RelayError::Refused { url, .. },
            ) => url,
        }
    }
}

/// What is wrong with a relay. The messages are fit to show to a player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RelayError {
    /// It is down, or cannot be reached from here.
    #[error("cannot reach the relay {url}: {cause}")]
    Unreachable {
        /// The relay.
        url: String,
        /// What went wrong.
        cause: String,
    },
    /// Its certificate is expired, for another name, or from an authority that is neither public nor in
    /// [`Config::relay_root_certificates`](crate::Config::relay_root_certificates).
    #[error("the certificate of the relay {url} is not trusted: {cause}")]
    Certificate {
        /// The relay.
        url: String,
        /// What is wrong with it.
        cause: String,
    },
    /// It does not take this player, as when [`Config::relay_token`](crate::Config::relay_token) is wrong.
    #[error("the relay {url} refused this player, so check its token: {cause}")]
    Refused {
        /// The relay.
        url: String,
        /// What it said.
        cause: String,
    },
}
