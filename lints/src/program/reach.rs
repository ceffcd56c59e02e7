//! Follows the calls, to say which machines run each function and why.
//!
//! A helper is host-only if host code reaches it and nothing else does. It is part of a step if any step
//! reaches it, since that one call is replayed whoever else calls it.

use std::collections::VecDeque;

use proc_macro2::Span;

use super::{Certainty, FunctionId, Program, Role};
use crate::code::{Allowed, Lint, Subject};

/// A call, or any other use of a function's name.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) caller: FunctionId,
    pub(crate) callee: FunctionId,
    pub(crate) span: Span,
    pub(crate) certainty: Certainty,
    pub(crate) machine: Machine,
    pub(crate) step: Step,
    pub(crate) allowed: Allowed,
    /// It adds one of Bevy's systems.
    pub(crate) adds_a_system: bool,
}

/// Which machines make a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Machine {
    /// Those that run its caller.
    Same,
    Host,
    /// Others too, whoever runs its caller.
    Other,
}

/// Whether some code runs each time that an input does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Step {
    /// If its function does.
    #[default]
    Same,
    Yes,
    No,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Runs {
    #[default]
    Anywhere,
    OnTheHost,
    InSteps,
}

/// What a function's callers make of it.
#[derive(Clone, Default)]
pub(super) struct Verdict {
    /// What they make it, and the call by which the shortest chain arrives.
    inferred: Option<(Runs, usize)>,
    /// A machine that is not the host may run it.
    is_shared: bool,
    /// What every one of them allows.
    allowed: Allowed,
}

/// The calls that make a helper host-only, or part of a step.
pub struct Chain {
    /// Which of the two it is.
    pub subject: Subject,
    /// Why the first call is.
    pub origin: &'static str,
    /// From there to the helper.
    pub links: Vec<Link>,
}

/// One call in a [`Chain`].
pub struct Link {
    /// The function that it is in.
    pub caller: String,
    /// The function that it calls.
    pub callee: String,
    /// Where it names that.
    pub span: Span,
}

impl Program {
    /// Who runs a function, and what is allowed in it.
    pub(crate) fn verdict(&self, id: FunctionId) -> (Runs, Allowed) {
        let function = self.function(id);
        let allowed = function
            .allowed
            .union(function.role.allows())
            .union(function.verdict.allowed);
        match function.verdict.inferred {
            // Its future was reported where it was made.
            Some((runs, _)) if function.is_async => (
                runs,
                allowed.with(&[Lint::AsyncWork, Lint::WriteAfterAwait]),
            ),
            Some((runs, _)) => (runs, allowed),
            None => (function.role.runs(), allowed),
        }
    }

    /// Whether code that is not host-only names this function, which for an RPC is to send it.
    pub(crate) fn is_named_by_players(&self, id: FunctionId) -> bool {
        let mut calls = self.calls.iter().filter(|call| call.callee == id);
        calls.any(|call| match call.machine {
            Machine::Same => self.verdict(call.caller).0 != Runs::OnTheHost,
            Machine::Host => false,
            Machine::Other => true,
        })
    }

    /// Takes back each host-only helper that a wider view shows clients to call.
    ///
    /// `wider` is asked only if there is one.
    pub fn consult(&mut self, wider: impl FnOnce() -> Option<Self>) {
        let is_inferred = |id: &FunctionId| {
            matches!(
                self.function(*id).verdict.inferred,
                Some((Runs::OnTheHost, _))
            )
        };
        let helpers = Vec::from_iter(self.ids().filter(is_inferred));
        let Some(wider) = (!helpers.is_empty()).then(wider).flatten() else {
            return;
        };
        for id in helpers {
            let helper = &mut self.functions[id.0];
            let mut twins = wider.named(&helper.name).map(|it| wider.function(it));
            if twins.any(|twin| twin.owner == helper.owner && twin.verdict.is_shared) {
                helper.verdict = Verdict::default();
            }
        }
    }

    /// Why a function is host-only or part of a step, unless its own attributes say so.
    pub fn chain(&self, id: FunctionId) -> Option<Chain> {
        let (runs, last) = self.function(id).verdict.inferred?;
        let mut calls = vec![&self.calls[last]];
        while !self.starts(runs, calls[0]) {
            calls.insert(
                0,
                &self.calls[self.function(calls[0].caller).verdict.inferred?.1],
            );
        }
        let role = self.function(calls[0].caller).role;
        let origin = match (role.description().filter(|_| role.runs() == runs), runs) {
            (Some(description), _) => description,
            (None, Runs::InSteps) => "adds this system to `InputStep`",
            (None, _) if calls[0].adds_a_system => "adds this system to run only on the host",
            (None, _) => "makes this call only on the host",
        };
        let link = |call: &Call| Link {
            caller: self.function(call.caller).title(),
            callee: self.function(call.callee).title(),
            span: call.span,
        };
        let subject = if runs == Runs::InSteps {
            Subject::Steps
        } else {
            Subject::HostOnlyCode
        };
        Some(Chain {
            subject,
            origin,
            links: calls.into_iter().map(link).collect(),
        })
    }

    /// Takes every call, and gives each function its verdict.
    pub(crate) fn follow(&mut self, mut calls: Vec<Call>) {
        calls.retain(|call| {
            self.function(call.callee).is_test || !self.function(call.caller).is_test
        });
        // Of two chains that are as short, the surer is shown.
        calls.sort_by_key(|call| std::cmp::Reverse(call.certainty));
        self.calls = calls;
        let mut outgoing = vec![Vec::new(); self.functions.len()];
        let mut is_called = vec![false; self.functions.len()];
        for (index, call) in self.calls.iter().enumerate() {
            outgoing[call.caller.0].push(index);
            is_called[call.callee.0] |=
                call.certainty >= Certainty::Likely && call.caller != call.callee;
        }
        // With its `add_systems` out of sight, a system is taken at its word.
        for (function, _) in self
            .functions
            .iter_mut()
            .zip(&is_called)
            .filter(|(_, is_called)| !**is_called)
        {
            if function.takes_a_step && matches!(function.role, Role::Helper | Role::Exported) {
                function.role = Role::Step;
            }
        }
        let is_root = Vec::from_iter(
            self.ids()
                .map(|id| self.function(id).role != Role::Helper || !is_called[id.0]),
        );
        self.spread_sharing(&is_root, &outgoing);
        self.spread(Runs::OnTheHost, &outgoing);
        self.spread(Runs::InSteps, &outgoing);
        self.spread_allowances(&is_root);
    }

    fn spread_sharing(&mut self, is_root: &[bool], outgoing: &[Vec<usize>]) {
        let roots = self.ids().filter(|id| is_root[id.0]);
        let elsewhere = self
            .calls
            .iter()
            .filter(|call| call.machine == Machine::Other);
        let mut pending = Vec::from_iter(roots.chain(elsewhere.map(|call| call.callee)));
        while let Some(id) = pending.pop() {
            let function = &mut self.functions[id.0];
            if function.role.runs() != Runs::OnTheHost && !function.verdict.is_shared {
                function.verdict.is_shared = true;
                let calls = outgoing[id.0].iter().map(|&index| &self.calls[index]);
                pending.extend(
                    calls
                        .filter(|call| call.machine == Machine::Same)
                        .map(|call| call.callee),
                );
            }
        }
    }

    fn spread(&mut self, runs: Runs, outgoing: &[Vec<usize>]) {
        let first = (0..self.calls.len()).filter(|&index| self.starts(runs, &self.calls[index]));
        let mut pending = VecDeque::from_iter(first);
        while let Some(index) = pending.pop_front() {
            let call = &self.calls[index];
            let callee = &mut self.functions[call.callee.0];
            let is_reached = match runs {
                Runs::OnTheHost => {
                    callee.role == Role::Helper
                        && !callee.verdict.is_shared
                        && call.certainty >= Certainty::Likely
                }
                _ => {
                    matches!(callee.role, Role::Helper | Role::Exported)
                        && call.certainty == Certainty::Certain
                }
            };
            if is_reached && callee.verdict.inferred.is_none() {
                callee.verdict.inferred = Some((runs, index));
                let passes_on = |&&index: &&usize| {
                    runs == Runs::OnTheHost || self.calls[index].step == Step::Same
                };
                pending.extend(outgoing[call.callee.0].iter().filter(passes_on));
            }
        }
    }

    fn spread_allowances(&mut self, is_root: &[bool]) {
        for id in self.ids().filter(|id| !is_root[id.0]) {
            self.functions[id.0].verdict.allowed = Allowed::ALL;
        }
        // Each round but the last takes a lint from a function, so this ends.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for call in &self.calls {
                let by_caller = call
                    .allowed
                    .union(self.functions[call.caller.0].verdict.allowed);
                let allowed = &mut self.functions[call.callee.0].verdict.allowed;
                has_changed |= allowed.intersection(by_caller) != *allowed;
                *allowed = allowed.intersection(by_caller);
            }
        }
    }

    /// Whether a call is the first of a chain.
    fn starts(&self, runs: Runs, call: &Call) -> bool {
        match (runs, call.step) {
            (Runs::OnTheHost, _) => call.machine == Machine::Host,
            (Runs::InSteps, Step::Same) => self.function(call.caller).role == Role::Step,
            (Runs::InSteps, step) => step == Step::Yes,
            (Runs::Anywhere, _) => false,
        }
    }
}
