//! The tests that every provider should pass.

mod bench;
mod rules;

use std::time::Duration;

pub use self::bench::ConformanceError;
use self::{bench::Bench, rules::RULES};
use super::Lobby;
use crate::ids::PlayerId;

/// Checks that a provider keeps the promises of [`Lobby`], for the capabilities that it declares.
///
/// `connect` makes a connection to one and the same service, and says which player it has logged in
/// as. No more than four are open at once, and those must be different players. `patience` is the
/// longest that anything may take, including noticing a crash. This blocks, so call it from a test.
///
/// # Errors
///
/// The first rule that the provider broke.
pub fn check_conformance<L: Lobby>(
    mut connect: impl FnMut() -> (PlayerId, L),
    patience: Duration,
) -> Result<(), ConformanceError> {
    let mut bench = Bench {
        connect: &mut || {
            let (player, lobby) = connect();
            (player, Box::new(lobby))
        },
        patience,
        rule: "",
    };
    RULES.into_iter().try_for_each(|(rule, check)| {
        bench.rule = rule;
        check(&mut bench)
    })
}
