//! What a bot prints. Scripts depend on these names.

use serde::{Deserialize, Serialize};
use torchpass::{LinkPath, RelayStatus, lobby::RoomEvent, prelude::*};

use crate::game::{self, Round, Unit};

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Line {
    Ticket { ticket: String },
    Room { code: String },
    LobbyUnavailable { reason: String },
    RelayConnected { url: String },
    RelayFailed { reason: String },
    Unreached { player: PlayerId, tried: String },
    Link { player: PlayerId, path: String },
    Tick(TickLine),
    BecameHost { previous: PlayerId },
    HostChanged { previous: PlayerId, new: PlayerId },
    LostHost,
    Stranded { is_whole: bool, can_play_on: bool },
    BackupLate { heir: PlayerId },
    BackupCaughtUp { heir: PlayerId },
    PlayDropped,
    HiddenStateLost,
    PlayerJoined { player: PlayerId },
    PlayerRestored { player: PlayerId },
    PlayerLeft { player: PlayerId, reason: String },
    RequestFailed { reason: String },
    Refused { reason: String },
    Ended { reason: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TickLine {
    pub me: PlayerId,
    pub host: PlayerId,
    pub epoch: u32,
    pub tick: u64,
    pub time: f64,
    pub players: usize,
    pub units: usize,
    pub coins: u64,
    pub digest: String,
}

#[torchpass::check]
impl Line {
    /// The lines for one update: its events in order, and then its last tick, if it had any.
    pub fn all_for(events: &[Event], session: &mut Session) -> Vec<Self> {
        let lines = events.iter().filter_map(Self::of);
        let mut lines: Vec<Self> = lines.collect();
        if events.iter().any(|e| matches!(e, Event::Ticked { .. })) {
            lines.extend(session.cx().and_then(|cx| Self::tick(&cx)));
        }
        lines
    }

    pub fn link(player: PlayerId, path: LinkPath) -> Self {
        let path = if path == LinkPath::Direct {
            "direct"
        } else {
            "relayed"
        };
        Self::Link {
            player,
            path: path.to_owned(),
        }
    }

    fn of(event: &Event) -> Option<Self> {
        Some(match *event {
            Event::TicketChanged { ref ticket, .. } => Self::Ticket {
                ticket: ticket.to_string(),
            },
            Event::BecameHost { previous, .. } => Self::BecameHost { previous },
            Event::HostChanged { previous, new, .. } => Self::HostChanged { previous, new },
            Event::Room(RoomEvent::Entered { ref code, .. }) => Self::Room {
                code: code.to_string(),
            },
            Event::Room(RoomEvent::Unavailable { ref error, .. }) => Self::LobbyUnavailable {
                reason: error.to_string(),
            },
            Event::RelayChanged {
                status: RelayStatus::Connected(ref url),
                ..
            } => Self::RelayConnected { url: url.clone() },
            Event::RelayChanged {
                status: RelayStatus::Failed(ref error),
                ..
            } => Self::RelayFailed {
                reason: error.to_string(),
            },
            Event::Unreached {
                player, ref tried, ..
            } => Self::Unreached {
                player,
                tried: tried.clone(),
            },
            Event::LostHost => Self::LostHost,
            Event::Stranded {
                is_whole,
                can_play_on,
                ..
            } => Self::Stranded {
                is_whole,
                can_play_on,
            },
            Event::BackupLate { heir, .. } => Self::BackupLate { heir },
            Event::BackupCaughtUp { heir, .. } => Self::BackupCaughtUp { heir },
            Event::PlayDropped { .. } => Self::PlayDropped,
            Event::HiddenStateLost => Self::HiddenStateLost,
            Event::PlayerJoined { player, .. } => Self::PlayerJoined { player },
            Event::PlayerRestored { player, .. } => Self::PlayerRestored { player },
            Event::PlayerLeft {
                player, ref reason, ..
            } => Self::PlayerLeft {
                player,
                reason: reason.to_string(),
            },
            Event::RequestFailed { ref error, .. } => Self::RequestFailed {
                reason: error.to_string(),
            },
            Event::HandoverFailed => Self::Refused {
                reason: "nobody answered the handover".to_owned(),
            },
            _ => return None,
        })
    }

    fn tick(cx: &Context) -> Option<Self> {
        Some(Self::Tick(TickLine {
            me: cx.me(),
            host: cx.host(),
            epoch: cx.epoch().get(),
            tick: cx.tick().get(),
            time: cx.now().as_secs_f64(),
            players: cx.players().len(),
            units: cx.iter::<Unit>().count(),
            coins: cx.get(Ref::<Round>::system())?.coins,
            digest: format!("{:016x}", game::digest(cx)),
        }))
    }
}
