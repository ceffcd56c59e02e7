//! What players and chests hold.

use serde::{Deserialize, Serialize};
use torchpass::{Handle, prelude::*};

use super::{bank::Bank, deal, is_off_the_record};
use crate::campaign::{audit, ensure, journal};

/// Each player has one, and so does each chest.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Purse {
    #[sync]
    pub(crate) coins: u32,
    /// A float that moves a little travels as a step from the tick before.
    #[sync]
    pub(crate) height: f32,
    #[sync(owner)]
    pub(crate) steps: u32,
    #[sync(private)]
    pub(crate) hand: String,
    #[sync]
    pub(crate) hand_serial: u32,
    #[sync]
    pub(crate) friend: Ref<Purse>,
    #[sync(refs)]
    pub(crate) rival: Option<Sprite>,
    /// The same once more, where only serde finds it.
    #[sync]
    pub(crate) grudge: Grudge,
    /// From its spawn hook.
    #[local]
    pub(crate) sprite: Option<Sprite>,
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
pub(crate) struct Grudge {
    pub(crate) against: Option<Sprite>,
}

/// Comes and goes on purses, and is each machine's local object.
#[derive(Migratable, Default)]
pub(crate) struct Tag {
    #[sync]
    pub(crate) number: u32,
}

/// A handle. No two machines have the same one for a purse.
#[derive(RewriteRefs, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub(crate) struct Sprite(u64);

impl Handle for Sprite {
    fn null() -> Self {
        Self(0)
    }

    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[torchpass::methods]
impl Purse {
    #[rpc(owner, anyone)]
    pub(crate) fn nudge(&mut self, cx: &mut Context, sender: usize, number: usize) {
        check_owner(cx);
        audit::note_call(cx.me(), sender, number, false);
    }

    /// From a timer.
    #[rpc(owner, from_host)]
    pub(super) fn take_gift(&mut self, cx: &mut Context, deed: usize) {
        check_owner(cx);
        audit::note_deed(cx.me(), deed);
    }
}

fn check_owner(cx: &Context) {
    let is_ours = cx.this::<Purse>() == Ref::player(cx.me());
    ensure!(3, is_ours, "{:.8} ran a call for another owner", cx.me());
}

#[torchpass::check]
impl MigratableHooks for Purse {
    fn on_spawn(&mut self, cx: &mut Context) {
        let object = cx.this::<Self>().id();
        let sprite = journal::with(|journal| {
            journal.sprites_made += 1;
            Sprite(journal.sprites_made)
        });
        self.sprite = Some(sprite);
        cx.bind_handle(object, sprite);
        if is_off_the_record() {
            return;
        }
        if cx.is_host() {
            (self.hand, self.hand_serial) = deal(object);
        }
        journal::with(|journal| {
            let process = journal.process(cx.me());
            ensure!(
                5,
                process.objects.insert(object),
                "{object} was spawned again"
            );
            // A player's own object is made afresh if they come back after being forgotten.
            process.has_rolled_back |=
                process.despawned.remove(&object) && object.player().is_none();
        });
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        if is_off_the_record() {
            return;
        }
        let object = cx.this::<Self>().id();
        if cx.is_host() {
            cx.get_mut(Ref::<Bank>::system())
                .expect("systems stay")
                .coins += self.coins;
        }
        journal::with(|journal| {
            let process = journal.process(cx.me());
            ensure!(
                5,
                process.objects.remove(&object),
                "{object} was despawned again"
            );
            process.despawned.insert(object);
        });
    }
}
