//! Things to pick up, which come back on a timer that outlives the host who set it.

use serde::{Deserialize, Serialize};
use torchpass::prelude::*;

use super::{Inventory, Pawn, level::Cell, swarm::Point};

const RESPAWN_DELAY: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Item {
    #[default]
    Gem,
    Star,
    Key,
}

impl Item {
    pub fn points(self) -> u32 {
        match self {
            Self::Gem => 1,
            Self::Star => 3,
            Self::Key => 0,
        }
    }
}

#[derive(Migratable, Default)]
pub struct Pickup {
    #[sync]
    pub is_taken: bool,
    pub at: Cell,
    /// The same place, by which the host tells whose view it is in.
    #[sync(location)]
    location: Point,
    pub item: Item,
}

#[torchpass::methods]
impl Pickup {
    pub fn new(at: Cell, item: Item) -> Self {
        Self {
            is_taken: false,
            at,
            location: Point::middle_of(at),
            item,
        }
    }

    /// When two players reach for it at once, the first that the host hears from gets it.
    #[rpc(host)]
    pub fn take(&mut self, cx: &mut Context) -> Result<(), &'static str> {
        if self.is_taken || !Pawn::sender_can_reach(cx, self.at) {
            return Ok(());
        }
        if let Some(inventory) = cx.get_mut(Ref::<Inventory>::player(cx.sender())) {
            inventory.add(self.item)?;
            self.is_taken = true;
            cx.send_after(RESPAWN_DELAY, cx.this(), Self::respawn());
        }
        Ok(())
    }

    #[rpc(host, from_host)]
    fn respawn(&mut self, _cx: &mut Context) {
        self.is_taken = false;
    }
}
