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
    let mut order = rank(peers, lag);
    if let Some(handover) = handover {
        return handover.succession(order, handoff.map(|to| to.successor), peers);
    }
    order.retain(|&player| player != peers.me);
    // With migration off nobody will need the secrets, so nobody is sent them.
    let migrates = peers.session.current_rules().migrate;
    Succession {
        order,
        heir_count: if migrates { peers.settings.heirs } else { 0 },
    }
}

/// Ranks everyone present, this host included.
fn rank(peers: Peers<'_>, lag: impl Fn(PlayerId) -> Option<u64>) -> Vec<PlayerId> {
    let Peers {
        settings, session, ..
    } = peers;
    let mut players = Player::all(session);
    settings.election.sort(&mut players, session.next_hosts());
    let limit = settings.ticks_in(LAG_LIMIT).max(2);
    players.sort_by_cached_key(|player| {
        let is_behind = player.id() != peers.me && lag(player.id()).is_none_or(|lag| lag > limit);
        (!player.is_fit_to_host(), is_behind)
    });
    players.iter().map(Player::id).collect()
}
