//! The tests that every [`Transport`] should pass.

mod bench;
mod rules;

use std::time::Duration;

use self::bench::Bench;
use crate::net::Transport;

/// The first rule of [`Transport`] that an implementation was seen to break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the transport breaks the rule that {rule}: {flaw}")]
pub struct ConformanceError {
    rule: &'static str,
    flaw: String,
}

/// Checks that a transport keeps the rules of [`Transport`], for the capabilities that it declares.
///
/// `open` starts the transport of player 0, 1 or 2. Each has its own key, and the same one every time, as a
/// program has that restarts. `wait` lets time pass: [`std::thread::sleep`], or
/// [`Network::advance`](super::Network::advance). Nothing is given more than half a minute.
///
/// It cannot check that keys are proved, or that no method blocks.
///
/// # Errors
///
/// The first rule that the transport broke.
pub fn check_transport<T: Transport>(
    mut open: impl FnMut(usize) -> T,
    mut wait: impl FnMut(Duration),
) -> Result<(), ConformanceError> {
    rules::ALL.into_iter().try_for_each(|(rule, check)| {
        let mut open = |player| Box::new(open(player)) as Box<dyn Transport>;
        check(&mut Bench::new(&mut open, &mut wait)).map_err(|flaw| ConformanceError { rule, flaw })
    })
}
