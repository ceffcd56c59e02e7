//! The map. Every machine has it, so walls are never sent.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

use super::{Door, Item, Pickup};

pub const NAME: &str = "courtyard";
pub const WIDTH: i16 = 48;
pub const HEIGHT: i16 = 28;
static ROWS: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("courtyard.txt").lines().collect());

/// A square of the map. The default is where pawns start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub x: i16,
    pub y: i16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tile {
    Floor,
    Wall,
    /// Where gems are scored, and nobody is stung.
    Home,
    Door,
    Pickup(Item),
}

impl Default for Cell {
    fn default() -> Self {
        Self {
            x: WIDTH / 2,
            y: HEIGHT / 2,
        }
    }
}

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| Self { x, y }))
    }

    pub fn tile(self) -> Tile {
        let row = ROWS.get(self.y as usize).unwrap_or(&"");
        match row.as_bytes().get(self.x as usize) {
            Some(b' ') => Tile::Floor,
            Some(b':') => Tile::Home,
            Some(b'+') => Tile::Door,
            Some(b'o') => Tile::Pickup(Item::Gem),
            Some(b'*') => Tile::Pickup(Item::Star),
            Some(b'k') => Tile::Pickup(Item::Key),
            _ => Tile::Wall,
        }
    }

    pub fn next(self, direction: Direction) -> Self {
        let (right, down) = match direction {
            Direction::Up => (0, -1),
            Direction::Down => (0, 1),
            Direction::Left => (-1, 0),
            Direction::Right => (1, 0),
        };
        Self {
            x: self.x.saturating_add(right),
            y: self.y.saturating_add(down),
        }
    }

    /// With some slack, since a pawn may take another step before the host hears of the last.
    pub fn is_within_reach(self, other: Self) -> bool {
        self.x.abs_diff(other.x) <= 2 && self.y.abs_diff(other.y) <= 2
    }

    /// The door or pickup that the level puts here.
    pub fn placed<T>(self, cx: &Context) -> Ref<T> {
        cx.placed(&self.name())
    }

    fn name(self) -> String {
        format!("{},{}", self.x, self.y)
    }
}

/// Places the doors and pickups. They are matched by name, so a player who joins late finds open
/// doors open.
#[torchpass::check]
pub fn load(cx: &mut Context) {
    for cell in Cell::all() {
        match cell.tile() {
            Tile::Door => _ = cx.place(&cell.name(), Door::new(cell)),
            Tile::Pickup(item) => _ = cx.place(&cell.name(), Pickup::new(cell, item)),
            Tile::Floor | Tile::Wall | Tile::Home => {}
        }
    }
}
