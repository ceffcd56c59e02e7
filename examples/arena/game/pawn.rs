//! Each player's own state. It waits for them if they drop out and rejoin.

use torchpass::prelude::*;

use super::{
    Door, Item, Pickup,
    level::{Cell, Direction, Tile},
};

#[derive(Migratable, Default)]
pub struct Pawn {
    /// Its player writes this, so walking needs no round trip. A write by the host wins.
    #[sync(owner)]
    pub at: Cell,
    /// 1 for the first player to join, and so on.
    #[sync]
    pub number: u32,
    #[sync]
    pub score: u32,
    #[sync]
    pub stings: u32,
}

/// Only its player and the host see it, so nobody knows how much a rival is bringing home.
#[derive(Migratable, Default)]
pub struct Inventory {
    #[sync(private)]
    pub bag: Vec<Item>,
    #[sync(private)]
    pub has_key: bool,
}

#[torchpass::methods]
impl Pawn {
    /// Whether the player whose RPC is running stands near `cell`.
    pub fn sender_can_reach(cx: &Context, cell: Cell) -> bool {
        cx.get(Ref::<Self>::player(cx.sender()))
            .is_some_and(|pawn| pawn.at.is_within_reach(cell))
    }

    /// Empties the player's bag, and says what it was worth.
    pub fn empty_bag(cx: &mut Context) -> u32 {
        let inventory = cx.get_mut(cx.this::<Inventory>());
        inventory.map_or(0, |inventory| {
            inventory.bag.drain(..).map(Item::points).sum()
        })
    }
}

#[torchpass::methods]
impl Inventory {
    pub const BAG_SIZE: usize = 5;

    pub fn has_room_for(&self, item: Item) -> bool {
        match item {
            Item::Key => !self.has_key,
            Item::Gem | Item::Star => self.bag.len() < Self::BAG_SIZE,
        }
    }

    pub fn add(&mut self, item: Item) -> Result<(), &'static str> {
        match (item, self.has_room_for(item)) {
            (Item::Key, true) => self.has_key = true,
            (Item::Key, false) => return Err("you have a key already"),
            (_, true) => self.bag.push(item),
            (_, false) => return Err("your bag is full: take it home"),
        }
        Ok(())
    }
}

/// Moves this player's pawn one step, and asks the host for whatever it walks into.
#[torchpass::check]
pub fn walk(cx: &mut Context, direction: Direction) {
    cx.with(Ref::<Pawn>::player(cx.me()), |pawn, cx| {
        let ahead = pawn.at.next(direction);
        match ahead.tile() {
            Tile::Wall => {}
            Tile::Floor | Tile::Home => pawn.at = ahead,
            Tile::Door => {
                let door: Ref<Door> = ahead.placed(cx);
                if cx.get(door).is_some_and(|door| door.is_open) {
                    pawn.at = ahead;
                } else {
                    cx.send(door, Door::unlock());
                }
            }
            Tile::Pickup(_) => {
                pawn.at = ahead;
                cx.send(ahead.placed(cx), Pickup::take());
            }
        }
    });
}
