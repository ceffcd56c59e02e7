//! The host's ranking of who should host next.

use std::time::Duration;

use super::{
    handover::{Handoff, Handover},
    peers::Peers,
    player::Player,
    reach::Gaps,
};
use crate::{
    ids::PlayerId,
    replica::{Risk, Succession},
};

/// A player who is this far behind the best is ranked last, since a takeover would lose that much.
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
    // On a full uplink everyone is behind, and to rank them by that would only churn the heirs.
    let best = peers
        .subscribers()
        .filter(|it| peers.answering(it.player).is_some());
    let best = best.filter_map(|it| lag(it.player)).min().unwrap_or(0);
    let is_quiet =
        |&player: &PlayerId| player != me && lag(player).is_none_or(|lag| lag > best + limit);
    let gaps = Gaps::gather(peers, |player| {
        player != me && session.is_present(player) && !is_quiet(&player)
    });
    let mut order = rank(peers, is_quiet, &gaps);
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
    if handover.is_none() && session.filter().is_some() {
        spread_heirs(
            &mut order,
            heir_count,
            |player| {
                !is_quiet(&player)
                    && Player::find(session, player).is_some_and(|it| it.is_fit_to_host())
            },
            peers,
        );
    }
    let first = order.first().filter(|_| session.current_rules().migrate);
    let risk = first.map(|&first| Risk {
        cut_off: gaps.cut_off_from(first).collect(),
        is_behind: first != me && lag(first).is_some_and(|lag| lag > limit),
    });
    Succession {
        risk: risk.filter(|risk| risk.is_behind || !risk.cut_off.is_empty()),
        order,
        heir_count,
        quiet,
    }
}

/// One cut in the power or the line must not take every copy of the world. So if all the heirs are in the host's
/// home, the last gives its place to a sound player who is not.
fn spread_heirs(
    order: &mut [PlayerId],
    heir_count: usize,
    is_sound: impl Fn(PlayerId) -> bool,
    peers: Peers<'_>,
) {
    let is_far = |&player: &PlayerId| {
        is_sound(player) && peers.links.peer(player).is_some_and(|peer| !peer.is_nearby)
    };
    if let Some(place) = order
        .iter()
        .position(is_far)
        .filter(|&place| heir_count > 1 && place >= heir_count)
    {
        order[heir_count - 1..=place].rotate_right(1);
    }
}

/// Ranks everyone present, this host included.
fn rank(peers: Peers<'_>, is_quiet: impl Fn(&PlayerId) -> bool, gaps: &Gaps) -> Vec<PlayerId> {
    let Peers {
        settings, session, ..
    } = peers;
    let mut players = Player::all(session);
    settings.election.sort(&mut players, session.next_hosts());
    players.sort_by_cached_key(|player| {
        (
            !player.is_fit_to_host(),
            is_quiet(&player.id()),
            gaps.blame(player.id()),
        )
    });
    players.iter().map(Player::id).collect()
}
