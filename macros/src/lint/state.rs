//! The rules about state: TP001, TP003, TP005 and TP007.

use syn::{Expr, ExprField, ExprMethodCall};

use super::{
    code::Lint,
    flow::Walker,
    probe::{self, Owner},
    syntax,
};

/// What is done with an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// It is a statement, whose value is thrown away.
    Dropped,
}

impl Access {
    /// What a method call, used in this way, does with its receiver.
    pub(super) fn of_receiver(call: &ExprMethodCall, result: Self) -> Self {
        let written_through = result == Self::Write && syntax::gives_access(&call.method);
        if written_through || syntax::mutates(call, result == Self::Dropped) {
            Self::Write
        } else {
            Self::Read
        }
    }
}

impl Walker<'_> {
    pub(super) fn field(&mut self, field: &mut ExprField, access: Access) {
        self.receiver(&mut field.base, access);

        let written = access == Access::Write;
        let applies = |lint| !self.allowed.contains(lint);
        let lint = &self.checker.lint;
        let owner = match syntax::peel(&field.base) {
            // A struct held in a field is part of that field, whatever it says of its own fields.
            Expr::Field(_) => Owner::Target,
            base if self.scope.origin(base).is_some_and(|it| it.is_new) => Owner::Subject,
            base if syntax::constructs(base) => Owner::Subject,
            _ => Owner::Either,
        };
        let plain = probe::plain_field(
            lint,
            &field.member,
            owner,
            written && applies(Lint::PlainField),
            applies(Lint::PlainTimer),
        );
        let in_game = owner != Owner::Subject;
        let late = (written && in_game && self.flow.awaited && applies(Lint::WriteAfterAwait))
            .then(|| probe::synced_field(lint, &field.member));

        for question in plain.into_iter().chain(late) {
            self.ask_about(&mut field.base, &question);
        }
    }

    /// Checks a use of a path, which may name a `static` or a guard of one.
    pub(super) fn static_access(&mut self, path: &Expr, access: Access) {
        let is_guard = self.scope.origin(path).is_some_and(|it| it.reaches_static);
        let guard = syntax::variable(path).filter(|_| is_guard);
        if access == Access::Write
            && !self.allowed.contains(Lint::Static)
            && let Some(name) = syntax::static_name(path).or(guard)
        {
            self.warn_on_the_host("host_static", name.span());
        }
    }
}

/// Whether `value` is the guard of a `static`, as `SCORES.lock().unwrap()` is.
pub(super) fn reaches_static(value: &Expr) -> bool {
    match syntax::peel(value) {
        Expr::MethodCall(call) if call.method == "lock" || call.method == "try_lock" => {
            syntax::static_name(&call.receiver).is_some()
        }
        Expr::MethodCall(call) => {
            call.method != "get"
                && syntax::gives_access(&call.method)
                && reaches_static(&call.receiver)
        }
        Expr::Try(attempt) => reaches_static(&attempt.expr),
        _ => false,
    }
}
