//! The game mode: a timed round, the score, and the coins.

use torchpass::prelude::*;

use super::{
    Door, Pawn,
    level::{self, Cell, Tile},
};

const LENGTH: Duration = Duration::from_secs(90);

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync]
    pub number: u32,
    /// On the shared clock, so it counts on through a migration.
    #[sync]
    pub ends: TimeUntil,
    #[sync]
    pub last_winner: Option<PlayerId>,
    /// Only `drop_coin` changes it, so it shows whether any request was lost or ran twice.
    #[sync]
    pub coins: u64,
    #[sync]
    pub players_seen: u32,
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_session_start(&mut self, cx: &mut Context) {
        cx.set_level(level::NAME.into());
        level::load(cx);
        self.start_next(cx);
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        self.players_seen += 1;
        if let Some(pawn) = cx.get_mut(Ref::<Pawn>::player(player)) {
            pawn.number = self.players_seen;
        }
    }

    fn on_host_update(&mut self, cx: &mut Context, _dt: Duration) {
        cx.each::<Pawn>(|pawn, cx| {
            if pawn.at.tile() == Tile::Home {
                pawn.score += Pawn::empty_bag(cx);
            }
        });
        if self.ends.is_due(cx.now()) {
            self.last_winner = leader(cx);
            self.start_next(cx);
        }
    }
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn drop_coin(&mut self, _cx: &mut Context) {
        self.coins += 1;
    }

    fn start_next(&mut self, cx: &mut Context) {
        self.number += 1;
        self.ends = TimeUntil::after(cx.now(), LENGTH);
        cx.each::<Door>(|door, _| door.is_open = false);
        cx.each::<Pawn>(|pawn, cx| {
            Pawn::empty_bag(cx);
            pawn.score = 0;
            pawn.at = Cell::default();
        });
    }
}

/// Whoever has the highest score, unless it is shared or nobody has scored.
fn leader(cx: &Context) -> Option<PlayerId> {
    let best = cx.iter::<Pawn>().map(|(_, pawn)| pawn.score).max()?;
    let mut leaders = cx.iter::<Pawn>().filter(|(_, pawn)| pawn.score == best);
    match (leaders.next(), leaders.next()) {
        (Some((pawn, _)), None) if best > 0 => pawn.id().player(),
        _ => None,
    }
}
