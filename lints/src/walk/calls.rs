//! What a survey learns of one function: whom it calls from where, and what its result says.

use proc_macro2::Span;
use syn::{Block, Expr, Signature, Stmt, parse_quote};

use super::{Facts, Implied, Side, Walker};
use crate::program::{Call, Callees, Machine, Role, Site, Step};

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) calls: Vec<Call>,
    /// Bevy's sets that it makes host-only, each after the name of its schedule.
    pub(crate) host_sets: Vec<(String, String)>,
    pub(crate) implied: Implied,
    /// What the values that it has returned so far say.
    returned: Option<Facts>,
}

/// Walks copies of a function's parts.
pub(crate) fn survey(site: Site<'_>, mut signature: Signature, mut body: Block) -> Survey {
    let function = site.function();
    let may_wrap =
        function.may_wrap_a_check && matches!(function.role, Role::Helper | Role::Exported);
    if may_wrap {
        return_from_block(&mut body);
    }
    let mut walker = Walker::new(site, None);
    walker.function(&mut signature, &mut body);
    let mut survey = walker.survey;
    survey.implied = survey
        .returned
        .take()
        .filter(|_| may_wrap)
        .unwrap_or_default()
        .into();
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
            _ if self.site.function().role == Role::Recovery => call.machine = Machine::Other,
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

    /// Notes that the function returns from here, with a value that says `facts`.
    pub(crate) fn note_return(&mut self, facts: Facts) {
        if !self.flow.ended && !self.scope.is_in_closure() {
            let facts = facts.on(&self.flow.side);
            let earlier = self.survey.returned.take();
            self.survey.returned = Some(earlier.into_iter().fold(facts, Facts::either));
        }
    }
}
