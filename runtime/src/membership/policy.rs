//! The game's rule for ranking the next hosts.

use std::{fmt, sync::Arc, time::Duration};

use super::player::Player;
use crate::ids::PlayerId;

/// How the host ranks the players who may follow it.
///
/// Whatever the policy, players who are unfit, still joining, far behind or out of the others' reach come last, and a sitting
/// host is never replaced.
#[derive(Clone, Default)]
pub struct Election(Policy);

#[derive(Clone, Default)]
enum Policy {
    #[default]
    LongestConnected,
    LowestPing,
    ByKey(Arc<dyn Fn(Player<'_>) -> i64 + Send + Sync>),
}

impl Election {
    /// Whoever joined first. This is the default.
    pub fn longest_connected() -> Self {
        Self(Policy::LongestConnected)
    }

    /// Whoever has the shortest round trip to the host. To overtake, a player must be quicker by a
    /// fifth and by 5 ms, so that jitter does not reshuffle the heirs.
    pub fn lowest_ping() -> Self {
        Self(Policy::LowestPing)
    }

    /// Whoever has the lowest key, and then whoever joined first. It runs on the host, a few times
    /// a second.
    pub fn by_key(key: impl Fn(Player<'_>) -> i64 + Send + Sync + 'static) -> Self {
        Self(Policy::ByKey(Arc::new(key)))
    }

    /// Orders `players`, who come longest connected first.
    pub(super) fn sort(&self, players: &mut [Player<'_>], last_order: &[PlayerId]) {
        match &self.0 {
            Policy::LongestConnected => {}
            Policy::ByKey(key) => players.sort_by_cached_key(|&player| key(player)),
            Policy::LowestPing => {
                players.sort_by_cached_key(|player| {
                    last_order
                        .iter()
                        .position(|&id| id == player.id())
                        .unwrap_or(usize::MAX)
                });
                for index in 1..players.len() {
                    let overtaken = |other: &Player<'_>| is_clearly_quicker(&players[index], other);
                    if let Some(place) = players[..index].iter().position(overtaken) {
                        players[place..=index].rotate_right(1);
                    }
                }
            }
        }
    }
}

fn is_clearly_quicker(player: &Player<'_>, other: &Player<'_>) -> bool {
    let pings = player.ping().zip(other.ping());
    pings.is_some_and(|(ping, other)| ping * 5 / 4 + Duration::from_millis(5) < other)
}

impl fmt::Debug for Election {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Policy::LongestConnected => "longest_connected",
            Policy::LowestPing => "lowest_ping",
            Policy::ByKey(_) => "by_key",
        })
    }
}
