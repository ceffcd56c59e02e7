//! The two answers to a probe, and the lints' messages.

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

macro_rules! lints {
    ($($method:ident: $message:literal,)*) => {
        impl Warn {
            $(
                #[doc = $message]
                #[deprecated(note = $message)]
                pub fn $method(self) {}
            )*
        }

        impl Quiet {
            $(
                /// Says nothing.
                pub fn $method(self) {}
            )*
        }
    };
}

lints! {
    plain_field:
        "TP001: host-only code writes this plain field, so the next host will not have its value. \
         Mark the field `#[sync]` (or `#[sync(hidden)]`), or `#[local]` if it is meant to stay on \
         this machine.",
    plain_player:
        "TP002: this plain field holds a `PlayerId`, so the next host will not know which player \
         it named. Mark the field `#[sync]` (or `#[sync(hidden)]`), or `#[local]` if it is meant \
         to stay on this machine.",
    plain_timer:
        "TP003: host-only code uses this plain timer, which the next host will not have: there it \
         will fire at the wrong time. Mark the field `#[sync]` (or `#[sync(hidden)]`), or \
         `#[local]` if it is meant to stay on this machine.",
    host_invoke:
        "TP004: host-only code schedules this closure, which will never run if the host leaves \
         first. Use `cx.send_after`, or keep the deadline in a synced `TimeUntil`.",
    write_after_await:
        "TP005: this synced field is written after an `.await`, so the write is lost if this \
         machine leaves during the wait. Keep the deadline in a synced `TimeUntil` and write in \
         `on_host_update`, or use a `#[host_task]`.",
    host_await:
        "TP006: host-only code waits here, and what follows will never run if the host leaves \
         first. Use a `#[host_task]`, or keep the deadline in a synced `TimeUntil`.",
    host_spawn:
        "TP006: host-only code starts this async work, which will never finish if the host leaves \
         first. Use a `#[host_task]`, or start it again in `on_became_host`.",
    host_static:
        "TP007: host-only code writes this `static`, so the next host will not have its value. \
         Keep it in a `#[sync]` field of a system.",
}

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

    /// Lets a settled answer stand where a question is expected.
    pub fn torchpass_answer(self) -> Self {
        self
    }
}
