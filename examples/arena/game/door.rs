//! Placed objects, and an RPC that can say no.

use torchpass::prelude::*;

use super::{Inventory, Pawn, level::Cell, swarm::Point};

/// The way into a vault. Once unlocked, it is open to all until the round ends.
#[derive(Migratable, Default)]
pub struct Door {
    #[sync]
    pub is_open: bool,
    /// A plain field: each machine takes it from the level.
    pub at: Cell,
    /// The same place, by which the host tells whose view it is in.
    #[sync(location)]
    location: Point,
}

#[torchpass::methods]
impl Door {
    pub fn new(at: Cell) -> Self {
        Self {
            is_open: false,
            at,
            location: Point::middle_of(at),
        }
    }

    /// The error goes back to the sender, as an `Event::RequestFailed`.
    #[rpc(host)]
    pub fn unlock(&mut self, cx: &mut Context) -> Result<(), &'static str> {
        if self.is_open || !Pawn::sender_can_reach(cx, self.at) {
            return Ok(());
        }
        let inventory = cx
            .get_mut(Ref::<Inventory>::player(cx.sender()))
            .filter(|inventory| inventory.has_key)
            .ok_or("the door is locked: find a key")?;
        inventory.has_key = false;
        self.is_open = true;
        Ok(())
    }
}
