//! A game with one of everything that must survive. Its hooks report to the journal.

mod bank;
mod forest;
mod hooks;
mod meadow;
mod purse;
mod rider;
mod spark;
mod stir;
mod vase;

use torchpass::prelude::*;

pub(super) use bank::Bank;
pub(super) use forest::{Forest, Outlook, Scout, Wolf};
pub(super) use meadow::{Meadow, Saddlebag};
pub(super) use purse::{Purse, Tag};
pub(super) use rider::{Ride, Rider};
pub(super) use vase::{Vase, level_number, load_level};

use super::{journal, secrets};

pub(super) const COINS: u32 = 1000;
pub(super) const BEAT: Duration = Duration::from_millis(400);

pub(super) fn game() -> Game {
    let game = Game::new("campaign", "1")
        .system::<Bank>()
        .system::<Meadow>()
        .component::<meadow::Sheep>()
        .player::<Saddlebag>()
        .player::<Purse>()
        .component::<Tag>()
        .component::<spark::Spark>()
        .component::<Vase>();
    let game = if has_views() {
        game.system::<Forest>()
            .player::<Scout>()
            .component::<Wolf>()
    } else {
        game
    };
    if has_riders() {
        game.system::<rider::Stable>()
            .player::<Rider>()
            .component::<rider::Dart>()
    } else {
        game
    }
}

pub(super) fn has_riders() -> bool {
    journal::with(|journal| journal.has_riders)
}

pub(super) fn has_views() -> bool {
    journal::with(|journal| journal.pack.is_some())
}

/// A new secret for `holder`, with its serial.
fn deal(holder: ObjectId) -> (String, u32) {
    journal::with(|journal| {
        let serial = journal.secret_holders.len() as u32;
        journal.secret_holders.push(holder);
        (secrets::text(serial), serial)
    })
}

/// Whether the hooks that run now are no part of the story.
fn is_off_the_record() -> bool {
    journal::with(|journal| journal.is_closed)
}
