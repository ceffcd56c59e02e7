//! How a bot plays: it walks to the nearest thing that it can carry, and home when its bag is full.

use std::collections::{HashSet, VecDeque};

use torchpass::prelude::*;

use crate::game::{
    self, Door, Fog, Inventory, Item, Pawn, Pickup,
    level::{Cell, Direction, Tile},
};

/// Slower than a person, who can also dodge.
const STEP_TIME: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Autopilot {
    next_step: TimeUntil,
}

#[torchpass::check]
impl Autopilot {
    pub fn play(&mut self, cx: &mut Context) {
        if self.next_step.is_due(cx.now()) {
            self.next_step = TimeUntil::after(cx.now(), STEP_TIME);
            if let Some(direction) = choose_direction(cx) {
                game::walk(cx, direction);
            }
        }
    }
}

#[torchpass::check]
fn choose_direction(cx: &Context) -> Option<Direction> {
    let start = cx.get(Ref::<Pawn>::player(cx.me()))?.at;
    let inventory = cx.get(Ref::<Inventory>::player(cx.me()))?;
    // What the fog hides is worth a look. A host could peek, and does not.
    let is_in_fog = Fog::is_down(cx);
    let is_hidden = |cell: Cell| is_in_fog && !cx.is_in_view(cell.placed::<Pickup>(cx));
    let is_wanted = |cell: Cell| match cell.tile() {
        Tile::Home => !inventory.has_room_for(Item::Gem),
        Tile::Pickup(item) if is_hidden(cell) => inventory.has_room_for(item),
        Tile::Pickup(item) => {
            let pickup = cx.get::<Pickup>(cell.placed(cx));
            inventory.has_room_for(item) && pickup.is_some_and(|pickup| !pickup.is_taken)
        }
        _ => false,
    };
    let is_passable = |cell: Cell| match cell.tile() {
        Tile::Wall => false,
        Tile::Door => {
            let door: Ref<Door> = cell.placed(cx);
            let door = cx.get(door).filter(|_| cx.is_in_view(door));
            inventory.has_key || door.is_some_and(|door| door.is_open)
        }
        _ => true,
    };
    first_step(start, is_wanted, is_passable)
}

/// Searches breadth first for the nearest wanted cell.
fn first_step(
    start: Cell,
    is_wanted: impl Fn(Cell) -> bool,
    is_passable: impl Fn(Cell) -> bool,
) -> Option<Direction> {
    use Direction::{Down, Left, Right, Up};
    let mut directions = [Up, Down, Left, Right];
    // Or bots that start together would walk in step.
    fastrand::shuffle(&mut directions);

    let mut seen = HashSet::from([start]);
    let mut frontier = VecDeque::from(directions.map(|first| (start.next(first), first)));
    while let Some((cell, first)) = frontier.pop_front() {
        if seen.insert(cell) && is_passable(cell) {
            if is_wanted(cell) {
                return Some(first);
            }
            frontier.extend(directions.map(|direction| (cell.next(direction), first)));
        }
    }
    None
}
