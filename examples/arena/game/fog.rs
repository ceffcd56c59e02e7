//! Fog of war: each player is sent only the units, doors and pickups near their pawn.

use torchpass::prelude::*;

use super::{
    Pawn,
    level::Cell,
    swarm::{Point, STEPS_PER_CELL},
};

/// How many cells a player sees in each direction.
const SIGHT: i16 = 8;
/// A little more is sent, since a player walks ahead of what the host knows.
const VIEW_RADIUS: i16 = (SIGHT + 2) * STEPS_PER_CELL;

/// The mode is state, as the views are, so the next host and a saved game both have it.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Fog {
    #[sync]
    is_down: bool,
}

/// The middle of a player's view. The pawn cannot be that: it counts in cells, and all locations
/// need the same scale.
#[derive(Migratable, Default)]
pub struct Lantern {
    #[sync(location)]
    at: Point,
}

#[torchpass::check]
impl MigratableHooks for Fog {
    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        if self.is_down {
            cx.set_view(player, view_of(player));
        }
    }

    fn on_host_update(&mut self, cx: &mut Context, _dt: Duration) {
        if self.is_down {
            cx.each::<Lantern>(|lantern, cx| {
                if let Some(pawn) = cx.get(cx.this::<Pawn>()) {
                    lantern.at = Point::middle_of(pawn.at);
                }
            });
        }
    }
}

#[torchpass::methods]
impl Fog {
    pub fn descend(&mut self, cx: &mut Context) {
        self.is_down = true;
        let players: Vec<PlayerId> = cx.players().map(|player| player.id()).collect();
        for player in players {
            cx.set_view(player, view_of(player));
        }
    }

    pub fn is_down(cx: &Context) -> bool {
        cx.get(Ref::<Self>::system()).is_some_and(|fog| fog.is_down)
    }

    /// Whether `cell` is too far from `eye` to be seen in a fog.
    pub fn hides(eye: Cell, cell: Cell) -> bool {
        let right = f32::from(cell.x) - f32::from(eye.x);
        let down = f32::from(cell.y) - f32::from(eye.y);
        // The half makes a rounder circle.
        right * right + down * down > (f32::from(SIGHT) + 0.5).powi(2)
    }
}

fn view_of(player: PlayerId) -> View {
    View::around(Ref::<Lantern>::player(player), VIEW_RADIUS)
}

/// What to draw. A host holds the whole world, and must draw no more of it than it would be sent.
pub fn in_view<'a, T: Migratable>(cx: &'a Context) -> impl Iterator<Item = &'a T> {
    let seen = cx.iter::<T>().filter(|&(object, _)| cx.is_in_view(object));
    seen.map(|(_, value)| value)
}
