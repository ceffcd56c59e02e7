//! The simulation campaign. One seed picks a game's players, settings and faults. Each promise is
//! checked as it plays, and then the network heals and the game must come back together.

mod absence;
mod accounts;
mod audit;
mod departures;
mod faults;
mod game;
mod journal;
mod plan;
mod players;
mod recovery;
mod saves;
mod secrets;
mod sightings;
mod tally;
mod trial;
mod view;

use std::panic::{self, AssertUnwindSafe};

pub use tally::{Failure, Tally};

/// Plays one seed.
pub fn run(seed: u64) -> Tally {
    play(seed, false).0
}

/// Plays one seed, and also tells its story: each fault, and what each player made of it.
pub fn replay(seed: u64) -> (Tally, Vec<String>) {
    play(seed, true)
}

fn play(seed: u64, tells_story: bool) -> (Tally, Vec<String>) {
    journal::start(seed, tells_story);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| trial::Trial::new(seed).play()));
    let tally = outcome.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let message = text.or(panic.downcast_ref::<&str>().copied());
        Tally::failed(seed, message.unwrap_or("it panicked"))
    });
    (
        tally,
        journal::with(|journal| journal.story.take().unwrap_or_default()),
    )
}

/// Fails the seed unless a condition holds, and names the promise at stake.
macro_rules! ensure {
    ($promise:literal, $holds:expr, $($message:tt)+) => {
        assert!($holds, "promise {}: {}", $promise, format_args!($($message)+))
    };
}
use ensure;
