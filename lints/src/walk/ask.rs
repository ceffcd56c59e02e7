//! Puts a probe where it can ask its question, or leaves it out if there is no such place.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Expr;

use super::{Gate, Place, Side, Snippet, Walker};
use crate::{
    code::Subject,
    fault::Fault,
    probe::{self, Question},
    syntax,
};

impl Walker<'_> {
    /// Warns at `span`, if this is code that the fault applies to.
    pub(crate) fn warn(&mut self, fault: Fault, name: &str, span: Span) {
        if let Some(lint) = self.wants(fault.lint()) {
            self.ask_from_anchor(None, &Question::plain(lint, fault, name, span));
        }
    }

    /// Asks about a variable, one field of one, or the result of a call.
    pub(crate) fn ask_about(&mut self, subject: &mut Expr, question: &Question) {
        if let Some(place) = self.scope.place(subject) {
            self.ask_from_anchor(Some(&place.into()), question);
        } else if is_result(subject) {
            self.watch(subject, question);
        }
    }

    /// Asks about a copy of the statement that the walk has just entered.
    pub(crate) fn ask_about_copy(&mut self, statement: &Expr, question: &Question) {
        let mut copy = statement.clone();
        if self.watch(&mut copy, question) {
            self.put_before_statement(&[], quote!(let _ = #copy;));
        }
    }

    pub(crate) fn put_before_statement(&mut self, names: &[Place], probe: TokenStream) {
        if let Some(anchor) = self.scope.anchor_for(names) {
            self.scope.attach(anchor, probe);
            self.probed = true;
        }
    }

    /// Asks from the nearest spot that can name the subject.
    pub(crate) fn ask_from_anchor(&mut self, subject: Option<&Snippet>, question: &Question) {
        let Some(gate) = self.gate_for(question) else {
            return;
        };
        let anchor_with = |receiver: Option<&Place>| {
            let names = subject.into_iter().flat_map(|it| &it.names);
            self.scope
                .anchor_for(&Vec::from_iter(names.chain(receiver).cloned()))
        };
        let receiver = gate.receiver.as_ref();
        let verified = receiver.and_then(|_| Some((anchor_with(receiver)?, receiver)));
        let trusted = || Some((anchor_with(None).filter(|_| gate.trusted)?, None));
        if let Some((anchor, receiver)) = verified.or_else(trusted) {
            let probe = question.about(subject.map(|it| &it.tokens), &question.gate(receiver));
            self.scope.attach(anchor, probe);
            self.probed = true;
        }
    }

    /// The receiver that a probe right here should ask about the host, or `None` if it cannot tell.
    pub(crate) fn gate_here(&self, question: &Question) -> Option<Option<Place>> {
        let gate = self.gate_for(question)?;
        let receiver = gate.receiver.filter(|it| self.scope.can_name_here(it));
        (receiver.is_some() || gate.trusted).then_some(receiver)
    }

    /// Asks about a value on its way past, and says whether it did.
    fn watch(&mut self, value: &mut Expr, question: &Question) -> bool {
        let Some(receiver) = self.gate_here(question) else {
            return false;
        };
        probe::watch(value, receiver.as_ref(), question);
        self.probed = true;
        true
    }

    fn gate_for(&self, question: &Question) -> Option<Gate> {
        match (question.subject, &self.flow.side) {
            (Subject::HostOnlyCode, Side::Host(gate)) => Some(gate.clone()),
            (Subject::HostOnlyCode, _) => None,
            (Subject::Steps | Subject::AnyCode, _) => Some(Gate::DECLARED),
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
