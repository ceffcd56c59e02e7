//! The host's ranking of who should host next.

use std::time::Duration;

use super::{
    handover::{Handoff, Handover},
    peers::Peers,
    player::Player,
};
use crate::{ids::PlayerId, replica::Succession};

/// A player who is this far behind is ranked last, since a takeover would lose that much.
const LAG_LIMIT: Duration = Duration::from_millis(1500);

/// The succession for the open tick. `lag` gives the ticks that a player is behind.
pub(crate) fn succession(
    peers: Peers<'_>,
    handover: Option<&Handover>,
    handoff: Option<Handoff>,
    lag: impl Fn(PlayerId) -> Option<u64>,
) -> Succession {
    let Peers {
        me,
        settings,
        session,
        ..
    } = peers;
    let limit = settings.ticks_in(LAG_LIMIT).max(2);
    let is_quiet = |&player: &PlayerId| player != me && lag(player).is_none_or(|lag| lag > limit);
    let mut order = rank(peers, is_quiet);
    let quiet = order.iter().copied().filter(is_quiet).collect();
    let heir_count = match handover {
        Some(handover) => handover.rerank(&mut order, handoff.map(|to| to.successor), peers),
        None => {
            order.retain(|&player| player != me);
            // With migration off nobody will need the secrets, so nobody is sent them.
            if session.current_rules().migrate {
                settings.heirs
            } else {
                0
            }
        }
    };
    Succession {
        order,
        heir_count,
        quiet,
    }
}

/// Ranks everyone present, this host included.
fn rank(peers: Peers<'_>, is_quiet: impl Fn(&PlayerId) -> bool) -> Vec<PlayerId> {
    let Peers {
        settings, session, ..
    } = peers;
    let mut players = Player::all(session);
    settings.election.sort(&mut players, session.next_hosts());
    players.sort_by_cached_key(|player| (!player.is_fit_to_host(), is_quiet(&player.id())));
    players.iter().map(Player::id).collect()
}
