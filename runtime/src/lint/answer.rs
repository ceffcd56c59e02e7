//! The two answers to a probe.

use super::{
    future::{Coin, NotAFuture},
    never,
};

/// The answer yes.
#[derive(Clone, Copy)]
pub struct Warn;

/// The answer no.
#[derive(Clone, Copy)]
pub struct Quiet;

impl Warn {
    /// Yes if both are.
    pub fn and<Answer>(self, other: Answer) -> Answer {
        other
    }

    /// The other answer.
    pub fn opposite(self) -> Quiet {
        Quiet
    }

    /// Asks whether the value is a future.
    pub fn and_future<T>(self, _: &T) -> Coin<T> {
        never()
    }
}

impl Quiet {
    /// No.
    pub fn and<Answer>(self, _: Answer) -> Self {
        self
    }

    /// The other answer.
    pub fn opposite(self) -> Warn {
        Warn
    }

    /// No.
    pub fn and_future<T>(self, _: &T) -> Coin<NotAFuture> {
        never()
    }

    /// Says nothing, in place of a message.
    pub fn lint(self) {}

    /// Lets a settled answer stand where a question is expected.
    pub fn torchpass_answer(self) -> Self {
        self
    }
}
