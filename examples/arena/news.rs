//! What has happened, in words, for the terminal and for the web page.

use std::collections::VecDeque;

use torchpass::{
    LinkPath, Migration, MigrationReason, Phase, RelayStatus, lobby::RoomEvent, prelude::*,
};

use crate::game::{Pawn, Round};

pub const LINES: u16 = 3;

pub struct News {
    lines: VecDeque<String>,
    round: Option<u32>,
    stings: Option<u32>,
    /// What this player could do, when it was last stranded.
    stranded: &'static str,
    /// The share that has come of a world that is on its way.
    download: Option<f64>,
}

impl Default for News {
    fn default() -> Self {
        let rules = [
            "Carry gems ◆ home to the middle to score, and keep clear of angry units ×",
            "A key ¶ opens a vault, where stars ★ are worth 3",
        ];
        Self {
            lines: rules.map(String::from).into(),
            round: None,
            stings: None,
            stranded: advice(true, true),
            download: None,
        }
    }
}

#[torchpass::check]
impl News {
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// What to tell a player who is stranded.
    pub fn stranded(&self) -> &'static str {
        self.stranded
    }

    pub fn download(&self) -> Option<f64> {
        self.download
    }

    /// Apart from [`follow`](Self::follow), since a joiner has no game yet.
    pub fn follow_download(&mut self, events: &[Event]) {
        for event in events {
            match *event {
                Event::Downloading {
                    received, total, ..
                } => self.download = Some(received as f64 / total as f64),
                Event::Ticked { .. } => self.download = None,
                _ => {}
            }
        }
    }

    pub fn add(&mut self, line: impl Into<String>) {
        let mut line = line.into();
        if let Some(first) = line.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        if self.lines.back() != Some(&line) {
            self.lines.push_back(line);
        }
        if self.lines.len() > LINES.into() {
            self.lines.pop_front();
        }
    }

    pub fn report(&mut self, outcome: anyhow::Result<()>) {
        if let Err(error) = outcome {
            self.add(format!("{error:#}"));
        }
    }

    pub fn follow_paths(&mut self, changes: &[(PlayerId, LinkPath)], cx: &Context) {
        for &(player, path) in changes {
            let way = if path == LinkPath::Direct {
                "directly"
            } else {
                "through the relay"
            };
            self.add(format!("{} is reached {way}", name(cx, player)));
        }
    }

    pub fn follow(&mut self, events: &[Event], cx: &Context) {
        // A joiner is told of everyone who is there, which is no news.
        if !events.contains(&Event::Joined) {
            for line in events.iter().filter_map(|event| describe(event, cx)) {
                self.add(line);
            }
        }
        for event in events {
            if let Event::Stranded {
                is_whole,
                can_play_on,
                ..
            } = *event
            {
                self.stranded = advice(is_whole, can_play_on);
            }
        }
        if let Some(round) = cx.get(Ref::<Round>::system())
            && has_risen(&mut self.round, round.number)
        {
            self.add(match round.last_winner {
                Some(winner) => format!("{} wins the round", name(cx, winner)),
                None => "The round is a draw".to_owned(),
            });
        }
        if let Some(pawn) = cx.get(Ref::<Pawn>::player(cx.me()))
            && has_risen(&mut self.stings, pawn.stings)
        {
            self.add("Stung! You are sent home with an empty bag");
        }
    }
}

/// What a failed join tried, a line for each player.
pub fn attempts(events: &[Event]) -> String {
    let lines = events.iter().filter_map(|event| match event {
        Event::Unreached { player, tried, .. } => Some(format!("\n  {player:.8}: {tried}")),
        _ => None,
    });
    lines.collect()
}

fn advice(is_whole: bool, can_play_on: bool) -> &'static str {
    if !can_play_on {
        "You hold only what is near you, so you cannot play on alone.\nWait for the others, or q leaves."
    } else if is_whole {
        "You have lost touch with the others. Nothing is lost while you wait.\np plays on without them."
    } else {
        "Nobody in reach has the whole game. Nothing is lost while you wait.\np plays on, with every bag emptied."
    }
}

fn has_risen(last: &mut Option<u32>, now: u32) -> bool {
    last.replace(now).is_some_and(|before| now > before)
}

fn describe(event: &Event, cx: &Context) -> Option<String> {
    let name = |player: &PlayerId| name(cx, *player);
    Some(match event {
        Event::PlayerJoined { player, .. } => format!("{} joins", name(player)),
        Event::PlayerRestored { player, .. } => format!("{} is back", name(player)),
        Event::PlayerLeft { player, reason, .. } => format!("{} {reason}", name(player)),
        Event::BecameHost { previous, .. } => format!("You take over from {}", name(previous)),
        Event::HostChanged { previous, new, .. } => {
            format!("{} takes over from {}", name(new), name(previous))
        }
        Event::Room(RoomEvent::Unavailable { error, .. }) => error.to_string(),
        Event::RelayChanged {
            status: RelayStatus::Failed(error),
            ..
        } => error.to_string(),
        Event::RelayChanged { .. } => "The relay is connected".to_owned(),
        Event::PlayDropped { .. } => "Another side's game goes on in place of this one".to_owned(),
        Event::SuccessionAtRisk { .. } => "If the host went now, the game would suffer".to_owned(),
        Event::SuccessionRiskOver => "The game can do without its host again".to_owned(),
        Event::BackupLate { heir, .. } => format!(
            "{}'s backup is late: a crash could undo some play",
            name(heir)
        ),
        Event::BackupCaughtUp { heir, .. } => format!("{}'s backup is no longer late", name(heir)),
        Event::HandoverFailed => "Nobody answered the handover".to_owned(),
        Event::RequestFailed { error, .. } => error.to_string(),
        _ => return None,
    })
}

/// "P2" or, once their state has gone, the start of their id.
pub fn name(cx: &Context, player: PlayerId) -> String {
    match cx.get(Ref::<Pawn>::player(player)) {
        Some(pawn) => format!("P{}", pawn.number),
        None => format!("{player:.4}"),
    }
}

pub fn state(phase: Phase) -> &'static str {
    match phase {
        Phase::Joining => "joining",
        Phase::Playing => "playing",
        Phase::HandingOver => "handing over",
        Phase::Electing => "choosing a host",
        Phase::Reconnecting => "reconnecting",
        Phase::Stranded => "stranded",
        Phase::Ended => "over",
        _ => "changing host",
    }
}

pub fn role(cx: &Context, player: PlayerId, heirs: &[PlayerId]) -> String {
    match heirs.iter().position(|&heir| heir == player) {
        Some(place) => format!("heir {}", place + 1),
        None if player == cx.host() => "host".to_owned(),
        None => String::new(),
    }
}

/// How it went, as labels and facts.
pub fn migration(cx: &Context, migration: &Migration) -> [(&'static str, String); 4] {
    let cause = match migration.reason {
        MigrationReason::HandedOver => "handed over",
        MigrationReason::HostLeft => "left",
        MigrationReason::HostStalled => "stalled",
        MigrationReason::Merged => "lost a merge",
        _ => "went silent",
    };
    let previous = name(cx, migration.previous_host);
    let seed = if migration.hidden_state_lost {
        ", the seed"
    } else {
        ""
    };
    let new = migration.elected.map(|new| name(cx, new));
    [
        ("Cause", format!("{previous} {cause}")),
        ("To", new.unwrap_or_default()),
        ("Pause", format!("{} ms", migration.pause.as_millis())),
        ("Lost", format!("{} ticks{seed}", migration.ticks_lost)),
    ]
}
