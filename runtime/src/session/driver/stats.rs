use std::time::Duration;

use super::{Driver, side::Side};
use crate::{ids::PlayerId, net::LinkPath};

/// What a session has cost this machine so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// How long the last tick took to make or to apply, the game's hooks included.
    pub tick_time: Duration,
    /// Bytes given to the transport, without its headers.
    pub bytes_sent: u64,
    /// Bytes taken from the transport, without its headers.
    pub bytes_received: u64,
    /// How often this player's own objects were not where it had predicted.
    pub corrections: u64,
    /// The time that is being drawn, on a clock that counts through pauses. It never goes back, and is zero in a game with no smooth field.
    pub drawing_clock: Duration,
    /// Every synced field, the costliest first.
    pub fields: Vec<FieldStats>,
    /// Every other player.
    pub players: Vec<PlayerStats>,
}

/// What one synced field has cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldStats {
    /// Its type's stable name.
    pub component: String,
    /// Its stable name.
    pub field: String,
    /// Bytes received or, as host, encoded. Players who share a frame count once.
    pub bytes: u64,
}

/// How another player is keeping up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerStats {
    /// Who.
    pub player: PlayerId,
    /// From this machine, if it has a link to them.
    pub round_trip: Option<Duration>,
    /// Whether that link is direct or relayed, if the transport says.
    pub path: Option<LinkPath>,
    /// On the host, the ticks that they have yet to acknowledge.
    pub lag_ticks: Option<u64>,
    /// On the host, the share of the datagrams to them that have lately been lost, from 0 to 0.2.
    pub loss: Option<f64>,
}

impl Driver {
    /// What the session has cost so far.
    pub fn stats(&self) -> Stats {
        let (node, replica) = (&self.node, &self.state.replica);
        let catalog = self.types.catalog();
        let fields = catalog.all_fields().map(|key| FieldStats {
            component: catalog.type_info(key.ty).name.clone(),
            field: catalog.field(key).name.clone(),
            bytes: replica.table(key.ty).traffic(key.index()),
        });
        let mut fields: Vec<FieldStats> = fields.collect();
        fields.sort_by_key(|field| std::cmp::Reverse(field.bytes));
        let others = replica
            .session
            .present()
            .filter(|&(player, _)| player != node.me());
        let sender = match &self.side {
            Side::Host(host) => Some(host.sender()),
            Side::Client(_) => None,
        };
        let players = others.map(|(player, _)| PlayerStats {
            player,
            round_trip: node.links().round_trip(player),
            path: self.lanes.transport().path(player),
            lag_ticks: sender.and_then(|sender| sender.lag(player, replica)),
            loss: sender.and_then(|sender| sender.loss(player)),
        });
        Stats {
            tick_time: self.counters.tick_time,
            bytes_sent: self.counters.bytes_sent,
            bytes_received: self.counters.bytes_received,
            corrections: self.state.predictor.corrections(),
            drawing_clock: self.state.objects.history.now().as_duration(),
            fields,
            players: players.collect(),
        }
    }
}
