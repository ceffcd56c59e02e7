//! What a survey learns of one function: whom it calls from where, and what its result says.

use proc_macro2::Span;
use syn::{Block, Expr, Signature, Stmt, parse_quote};

use super::{Facts, Implied, Side, Walker};
use crate::code::Allowed;
use crate::program::{Call, Callees, Gives, Machine, Role, Site, Step, SystemSet};

/// What a function's callers need to know of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub(crate) implied: Implied,
    /// It calls `session.update()`, so it is part of a main loop.
    pub(crate) updates_the_session: bool,
    /// The parameters, counted after `self`, that are code which it runs only on the host.
    pub(crate) gated: Positions,
}

/// Some of a function's parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Positions(u64);

impl Positions {
    pub(crate) fn contains(self, position: usize) -> bool {
        self.0 & Self::bit(position) != 0
    }

    fn insert(&mut self, position: usize) {
        self.0 |= Self::bit(position);
    }

    fn bit(position: usize) -> u64 {
        u32::try_from(position)
            .ok()
            .and_then(|it| 1_u64.checked_shl(it))
            .unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) calls: Vec<Call>,
    /// Those that it makes host-only.
    pub(crate) host_sets: Vec<SystemSet>,
    /// Whether it puts anything in a set.
    pub(crate) uses_sets: bool,
    pub(crate) summary: Summary,
    /// What the values that it has returned so far say.
    returned: Option<Facts>,
    /// The parameters that it has used outside a host check.
    ungated: Positions,
}

/// Walks copies of a function's parts.
pub(crate) fn survey(site: Site<'_>, mut signature: Signature, mut body: Block) -> Survey {
    // All that a host-only function does is under a check, but not under one of its own.
    let is_helper = matches!(site.function().role, Role::Helper | Role::Exported);
    let may_wrap = is_helper && site.function().gives != Gives::Other;
    if may_wrap {
        return_from_block(&mut body);
    }
    let mut walker = Walker::new(site, None);
    walker.function(&mut signature, &mut body);
    let mut survey = walker.survey;
    survey.summary.implied = survey
        .returned
        .take()
        .filter(|_| may_wrap)
        .unwrap_or_default()
        .into();
    survey.summary.gated.0 &= if is_helper { !survey.ungated.0 } else { 0 };
    survey
}

/// Writes out the `return` that a body's last expression stands for.
fn return_from_block(block: &mut Block) {
    if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() {
        return_from(value);
    } else if let Some(Stmt::Macro(call)) = block
        .stmts
        .pop_if(|it| matches!(it, Stmt::Macro(call) if call.semi_token.is_none()))
    {
        block.stmts.push(parse_quote!(return #call;));
    }
}

fn return_from(value: &mut Expr) {
    match value {
        Expr::Block(block) if block.label.is_none() => return_from_block(&mut block.block),
        Expr::Match(matching) => matching
            .arms
            .iter_mut()
            .for_each(|arm| return_from(&mut arm.body)),
        Expr::If(conditional) => {
            return_from_block(&mut conditional.then_branch);
            conditional
                .else_branch
                .iter_mut()
                .for_each(|(_, otherwise)| return_from(otherwise));
        }
        Expr::Return(_) => {}
        _ => {
            let expr = Some(Box::new(std::mem::replace(value, Expr::PLACEHOLDER)));
            *value = syn::ExprReturn {
                attrs: Vec::new(),
                return_token: Default::default(),
                expr,
            }
            .into();
        }
    }
}

impl Walker<'_> {
    pub(crate) fn is_survey(&self) -> bool {
        self.lint.is_none()
    }

    /// Notes a use of a function's name, at `span`.
    pub(crate) fn note_call(&mut self, span: Span, callees: impl FnOnce(&Self) -> Callees) {
        if !self.is_survey() {
            return;
        }
        let Callees {
            functions,
            certainty,
        } = callees(self);
        for callee in functions {
            let call = Call {
                caller: self.site.id,
                callee,
                span,
                certainty,
                machine: Machine::Same,
                step: Step::Same,
                allowed: self.allowed,
                adds_a_system: false,
            };
            self.make_call(call);
        }
    }

    /// Notes that a call is made from here, on top of what is known of it already.
    pub(crate) fn make_call(&mut self, mut call: Call) {
        match &self.flow.side {
            // As in `on_became_host`, which each host runs anew.
            _ if self.allowed == Allowed::ALL => call.machine = Machine::Other,
            Side::Host(gate) if gate.trusted => call.machine = Machine::Host,
            Side::Client => call.machine = Machine::Other,
            _ => {}
        }
        if call.step == Step::Same {
            call.step = self.flow.step();
        }
        call.adds_a_system |= self.schedule.is_some();
        self.survey.calls.push(call);
    }

    /// Notes a use of a parameter that may be a closure, or Bevy's systems.
    pub(crate) fn note_parameter(&mut self, position: usize) {
        match &self.flow.side {
            Side::Host(gate) if gate.trusted => self.survey.summary.gated.insert(position),
            _ => self.survey.ungated.insert(position),
        }
    }

    /// Notes that a session is updated here. The loop that does so runs on every machine, so its waits lose nothing.
    pub(crate) fn note_update(&mut self) {
        self.flow.awaited = false;
        self.survey.summary.updates_the_session = true;
    }

    /// What the function's result says, if it is `value`.
    pub(crate) fn facts_of_result(&mut self, value: &Expr) -> Facts {
        match self.site.function().gives {
            Gives::Outcome => self.facts(value),
            Gives::Condition => Facts::only_when_true(self.run_condition(value)),
            Gives::Other => Facts::default(),
        }
    }

    /// Notes that the function returns from here, with a value that says `facts`.
    pub(crate) fn note_return(&mut self, facts: Facts) {
        if !self.flow.ended && !self.scope.is_in_closure() {
            let facts = facts.on(&self.flow.side);
            let earlier = self.survey.returned.take();
            self.survey.returned = Some(earlier.into_iter().fold(facts, Facts::either));
        }
    }
}
