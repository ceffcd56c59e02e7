//! Puts a probe where it can ask its question, or leaves it out if there is no such place.

use proc_macro2::Span;
use syn::Expr;

use super::{
    flow::Walker,
    gate::{Gate, Side},
    probe::{self, Question},
    scope::Place,
    syntax,
};

impl Walker<'_> {
    /// Warns at `span` if this is host-only code.
    pub(super) fn warn_on_the_host(&mut self, message: &str, span: Span) {
        self.ask_from_anchor(None, &probe::warning(message, span));
    }

    /// Asks about a variable, one field of one, or the result of a call.
    pub(super) fn ask_about(&mut self, subject: &mut Expr, question: &Question) {
        if let Some(place) = self.scope.place(subject) {
            self.ask_from_anchor(Some(&place), question);
        } else if is_result(subject) {
            self.watch(subject, question);
        }
    }

    /// Asks about a copy of the statement that the walk has just entered.
    pub(super) fn ask_about_copy(&mut self, statement: &Expr, question: &Question) {
        let mut copy = statement.clone();
        if self.watch(&mut copy, question)
            && let Some(anchor) = self.scope.anchor_for(&[])
        {
            self.scope.attach(anchor, quote::quote!(let _ = #copy;));
        }
    }

    fn ask_from_anchor(&mut self, subject: Option<&Place>, question: &Question) {
        let Some(gate) = self.gate_for(question) else {
            return;
        };
        let anchor_with = |receiver: Option<&Place>| {
            let places: Vec<_> = subject.into_iter().chain(receiver).collect();
            self.scope.anchor_for(&places)
        };
        let receiver = gate.receiver.as_ref();
        let verified = receiver.and_then(|_| Some((anchor_with(receiver)?, receiver)));
        let trusted = || Some((anchor_with(None).filter(|_| gate.trusted)?, None));
        if let Some((anchor, receiver)) = verified.or_else(trusted) {
            let probe = probe::at_anchor(&self.checker.lint, subject, receiver, question);
            self.scope.attach(anchor, probe);
            self.probed = true;
        }
    }

    /// Asks about a value on its way past, and says whether it did.
    fn watch(&mut self, value: &mut Expr, question: &Question) -> bool {
        let Some(gate) = self.gate_for(question) else {
            return false;
        };
        let receiver = gate.receiver.filter(|it| self.scope.can_name_here(it));
        let believed = receiver.is_some() || gate.trusted;
        if believed {
            probe::watch(&self.checker.lint, value, receiver.as_ref(), question);
            self.probed = true;
        }
        believed
    }

    fn gate_for(&self, question: &Question) -> Option<Gate> {
        match &self.flow.side {
            _ if !question.needs_host => Some(Gate::DECLARED),
            Side::Host(gate) => Some(gate.clone()),
            Side::Any | Side::Client => None,
        }
    }
}

/// Whether `expr` is a call's result: a value, and not a place, so that passing it on changes nothing.
fn is_result(expr: &Expr) -> bool {
    match syntax::peel(expr) {
        Expr::Try(_) | Expr::Await(_) => true,
        other => syntax::callee(other).is_some(),
    }
}
