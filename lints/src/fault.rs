//! What the lints say.

use std::fmt;

use crate::code::Lint;

/// Something to warn of. A message names the field, variable or function at fault.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    PlainField,
    PlainPlayer,
    PlainTimer,
    Invoke,
    Delayed,
    WriteAfterAwait,
    Await,
    Task,
    Future,
    Thread,
    Static,
    UncheckedHooks,
    OpenTimer,
    SystemLocal,
    RunOnce,
    LocalTimer,
    TimedCondition,
    OwnClock,
    StepClock,
    StepDice,
    StepWrite,
    StepUnsynced,
    StepLocal,
}

const SYNC_IT: &str = "Mark the field `#[sync]` (or `#[sync(hidden)]`), or `#[local]` if it is meant to stay on this machine.";
const RESTART_IT: &str = "Use a `#[host_task]`, or start it again in `on_became_host`.";
const SYNC_A_DEADLINE: &str =
    "Keep the deadline in a synced `TimeUntil`, and ask it `is_due(session.now())`.";
const SYNC_A_RESOURCE: &str = "Keep it in a `#[sync]` field of a synced resource.";

impl Fault {
    pub(crate) fn lint(self) -> Lint {
        self.text().0
    }

    pub(crate) fn about(self, name: &str) -> Message {
        let (lint, problem, fix) = self.text();
        Message {
            lint,
            problem: problem.replace("{}", name.trim_start_matches("r#")),
            fix: fix.replace("{}", name),
        }
    }

    /// The problem is one sentence. `{}` stands for the name.
    fn text(self) -> (Lint, &'static str, &'static str) {
        match self {
            Self::PlainField => (
                Lint::PlainField,
                "host-only code writes the plain field `{}`, so the next host will not have its value",
                SYNC_IT,
            ),
            Self::PlainPlayer => (
                Lint::PlainPlayer,
                "the plain field `{}` holds a `PlayerId`, so the next host will not know which player it named",
                SYNC_IT,
            ),
            Self::PlainTimer => (
                Lint::PlainTimer,
                "host-only code uses the plain timer `{}`, which will fire at the wrong time on the next host",
                SYNC_IT,
            ),
            Self::Invoke => (
                Lint::Invoke,
                "host-only code gives `{}` a closure, which will never run if the host leaves first",
                "Use `cx.send_after`, or keep the deadline in a synced `TimeUntil`.",
            ),
            Self::Delayed => (
                Lint::Invoke,
                "host-only code queues `{}` commands, which will never run if the host leaves first",
                SYNC_A_DEADLINE,
            ),
            Self::WriteAfterAwait => (
                Lint::WriteAfterAwait,
                "the synced field `{}` is written after an `.await`, so the write is lost if this machine leaves during the wait",
                "Keep the deadline in a synced `TimeUntil` and write in `on_host_update`, or use a `#[host_task]`.",
            ),
            Self::Await => (
                Lint::AsyncWork,
                "host-only code waits here, and what follows will never run if the host leaves first",
                "Use a `#[host_task]`, or keep the deadline in a synced `TimeUntil`.",
            ),
            Self::Task => (
                Lint::AsyncWork,
                "host-only code starts this async work, which will never finish if the host leaves first",
                RESTART_IT,
            ),
            Self::Future => (
                Lint::AsyncWork,
                "`{}` returns a future in host-only code, and its work will never finish if the host leaves first",
                RESTART_IT,
            ),
            Self::Thread => (
                Lint::AsyncWork,
                "host-only code starts this thread, and its result is lost if the host leaves first",
                "Start it in a `#[host_task]` that waits for the result, or start it again in `on_became_host`.",
            ),
            Self::Static => (
                Lint::Static,
                "host-only code writes the static `{}`, so the next host will not have its value",
                "Keep it in a `#[sync]` field of a system.",
            ),
            Self::UncheckedHooks => (
                Lint::UncheckedHooks,
                "the lints do not check the hooks of `{}`",
                "Put `#[torchpass::check]` on `impl MigratableHooks for {}`.",
            ),
            Self::OpenTimer => (
                Lint::OpenTimer,
                "`{}` is a timer's RPC, yet a player may call it at any time",
                "Add `from_host` to its `#[rpc(..)]`, or `#[torchpass(allow(TP009))]` above that if players are meant to call it.",
            ),
            Self::SystemLocal => (
                Lint::SystemLocal,
                "host-only code relies on the `Local` `{}`, which starts afresh on the next host",
                SYNC_A_RESOURCE,
            ),
            Self::RunOnce => (
                Lint::SystemLocal,
                "`{}` remembers on this machine alone whether this host-only system has run",
                SYNC_A_RESOURCE,
            ),
            Self::LocalTimer => (
                Lint::LocalTimer,
                "host-only code ticks the timer `{}`, which is not synced, so it starts afresh on the next host",
                SYNC_A_DEADLINE,
            ),
            Self::TimedCondition => (
                Lint::LocalTimer,
                "`{}` times this host-only system by this machine's clock, so the next host will run it at the wrong time",
                SYNC_A_DEADLINE,
            ),
            Self::OwnClock => (
                Lint::OwnClock,
                "host-only code reads `{}`, which counts from the start of this program and will jump on the next host",
                "Read `Res<Time<Shared>>` or `session.now()`.",
            ),
            Self::StepClock => (
                Lint::StepClock,
                "a step reads the clock with `{}`, which gives another time on the host and in each replay",
                "Count steps in a `#[sync(predicted)]` field, or read it under `is_host()` or `!is_replay()`.",
            ),
            Self::StepDice => (
                Lint::StepClock,
                "a step rolls dice with `{}`, which fall differently on the host and in each replay",
                "Keep a seed in a `#[sync(predicted)]` field, or roll under `is_host()` or `!is_replay()`.",
            ),
            Self::StepWrite => (
                Lint::StepWrite,
                "a step writes the field `{}`, which is not predicted, so its player's machine undoes the write or repeats it",
                "Mark the field `#[sync(predicted)]` if it is on what is stepped, or else write it under `is_host()`.",
            ),
            Self::StepUnsynced => (
                Lint::StepWrite,
                "a step changes `{}`, which is not synced, so each replay changes it again",
                "Keep it in a `#[sync(predicted)]` field of what is stepped, or change it under `!is_replay()` if it is only an effect.",
            ),
            Self::StepLocal => (
                Lint::StepWrite,
                "a step relies on the `Local` `{}`, which all players' steps share and no replay rolls back",
                "Keep it in a `#[sync(predicted)]` field of what is stepped.",
            ),
        }
    }
}

/// A warning's text. It is shown as the note that the compiler is given to print.
#[derive(Clone, Debug)]
pub struct Message {
    /// Whose it is.
    pub lint: Lint,
    /// What is wrong, with no full stop.
    pub problem: String,
    /// What to do about it, in whole sentences.
    pub fix: String,
}

impl Message {
    /// Reads one back from a message of the compiler's that ends with it.
    pub fn within(text: &str) -> Option<Self> {
        Lint::ALL.into_iter().find_map(|lint| {
            let (_, note) = text.split_once(&format!("{lint}: "))?;
            let (problem, fix) = note.split_once(". ")?;
            Some(Self {
                lint,
                problem: problem.to_owned(),
                fix: fix.to_owned(),
            })
        })
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}. {}", self.lint, self.problem, self.fix)
    }
}
