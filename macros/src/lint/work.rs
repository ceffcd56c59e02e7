//! The rules about work that outlasts a call: TP004 and TP006.

use std::{collections::HashSet, mem};

use proc_macro2::Span;
use quote::ToTokens;
use syn::{
    Block, Expr, ExprAsync, ExprAwait, ExprMethodCall,
    visit::{self, Visit},
    visit_mut::VisitMut,
};

use super::{code::Lint, flow::Walker, gate::Side, probe, state::Access, syntax};

/// The work that an `on_became_host` starts again, and that no migration can lose.
#[derive(Default)]
pub(super) struct Restarted(HashSet<String>);

impl Restarted {
    pub(super) fn by(on_became_host: &Block) -> Self {
        let mut restarted = Self::default();
        restarted.visit_block(on_became_host);
        restarted
    }

    fn includes(&self, call: &Expr) -> bool {
        Self::describe(call).is_some_and(|work| self.0.contains(&work))
    }

    /// A helper is known by its name, and a scheduler by what it is given to run.
    fn describe(call: &Expr) -> Option<String> {
        let name = syntax::callee(call)?.to_string();
        if name == "invoke" || name.starts_with("spawn") {
            let work = syntax::arguments(call).last()?;
            let work = Self::describe(work).unwrap_or_else(|| work.to_token_stream().to_string());
            Some(format!("{name} {work}"))
        } else {
            Some(name)
        }
    }
}

impl Visit<'_> for Restarted {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.extend(Self::describe(expr));
        visit::visit_expr(self, expr);
    }
}

impl Walker<'_> {
    pub(super) fn call(&mut self, call: &mut Expr, access: Access) {
        let Some(name) = syntax::callee(call).cloned() else {
            return self.operands(call, access);
        };
        let scheduler = match call {
            Expr::MethodCall(_) if name == "invoke" => Some((Lint::Invoke, "host_invoke")),
            Expr::MethodCall(_) if name == "spawn_task" => Some((Lint::AsyncWork, "host_spawn")),
            _ => None,
        };
        let spawns = scheduler.is_some() || syntax::is_tokio_spawn(call);

        if spawns && self.checker.restarted.includes(call) {
            let allowed = self.allowed.with(Lint::WriteAfterAwait);
            self.with_allowed(allowed, |it| it.elsewhere(|it| it.operands(call, access)));
        } else if let (Some((lint, message)), Expr::MethodCall(method)) = (scheduler, &mut *call) {
            self.schedule(method, lint, message);
        } else if spawns {
            self.warn_of_work("host_spawn", name.span());
            self.elsewhere(|walker| walker.operands(call, access));
        } else if syntax::blocks(&name) {
            let allowed = self.allowed.with(Lint::WriteAfterAwait);
            let allowed = allowed.with(Lint::AsyncWork);
            self.with_allowed(allowed, |walker| walker.operands(call, access));
        } else {
            self.operands(call, access);
        }
    }

    /// Walks a method call that schedules work if its receiver turns out to be our `Context`.
    fn schedule(&mut self, call: &mut ExprMethodCall, lint: Lint, message: &str) {
        self.receiver(&mut call.receiver, Access::Read);
        if !self.allowed.contains(lint) {
            let question = probe::scheduler(&self.checker.lint, message, call.method.span());
            self.ask_about(&mut call.receiver, &question);
        }
        for argument in &mut call.args {
            self.elsewhere(|walker| walker.visit_expr_mut(argument));
        }
    }

    pub(super) fn wait(&mut self, wait: &mut ExprAwait) {
        self.without_futures(|walker| walker.visit_expr_mut(&mut wait.base));
        self.warn_of_work("host_await", wait.await_token.span);
        self.flow.awaited = true;
    }

    pub(super) fn async_block(&mut self, work: &mut ExprAsync) {
        let reported = matches!(self.flow.side, Side::Host(_));
        self.warn_of_work("host_spawn", work.async_token.span);
        self.deferred(|walker| match reported {
            true => walker.without_futures(|walker| walker.block(&mut work.block)),
            false => walker.block(&mut work.block),
        });
    }

    /// Walks a value that is bound, assigned or passed on, and asks in place whether it is a future.
    pub(super) fn kept(&mut self, value: &mut Expr) {
        let suspect = self.suspect(value);
        self.visit_expr_mut(value);
        if let Some(span) = suspect {
            self.ask_about(value, &probe::future(&self.checker.lint, span));
        }
    }

    /// Walks a statement, and asks whether its value is a future. That is asked of a dead copy, so
    /// that the compiler still sees the value as unused and warns of a `#[must_use]`.
    pub(super) fn dropped(&mut self, value: &mut Expr) {
        let suspect = self.suspect(value).filter(|_| syntax::can_repeat(value));
        self.expression(value, Access::Dropped);
        // The copy has the same probes, so that rustc takes its messages for repeats and drops them.
        if let Some(span) = suspect {
            self.ask_about_copy(value, &probe::future(&self.checker.lint, span));
        }
    }

    /// Walks what a `&` borrows. It may be a constant that is promoted, which a probe would undo.
    pub(super) fn borrowed(&mut self, value: &mut Expr) {
        if syntax::callee(value).is_some() {
            self.visit_expr_mut(value);
        } else {
            self.without_futures(|walker| walker.visit_expr_mut(value));
        }
    }

    /// Where to warn if `value` turns out to be a future, unless another rule deals with it.
    fn suspect(&self, value: &mut Expr) -> Option<Span> {
        let has_attributes = syntax::leading_attributes(value).is_some_and(|it| !it.is_empty());
        let value = &*value;
        let name = syntax::callee(value)?;
        let wraps_future = |argument: &Expr| match argument {
            Expr::Async(_) => true,
            _ => syntax::callee(argument).is_some() && (name == "spawn" || name == "pin"),
        };
        let dealt_with = name == "spawn_task"
            || syntax::is_tokio_spawn(value)
            || syntax::arguments(value).any(wraps_future)
            || (matches!(value, Expr::MethodCall(_)) && syntax::starts_no_work(name))
            || self.checker.restarted.includes(value);
        let wanted = !self.allowed.contains(Lint::AsyncWork);
        (wanted && !dealt_with && !has_attributes).then(|| name.span())
    }

    fn warn_of_work(&mut self, message: &str, span: Span) {
        if !self.allowed.contains(Lint::AsyncWork) {
            self.warn_on_the_host(message, span);
        }
    }

    fn without_futures(&mut self, walk: impl FnOnce(&mut Self)) {
        self.with_allowed(self.allowed.with(Lint::AsyncWork), walk);
    }

    /// Walks work that was reported as a whole, so that one mistake gives one warning.
    fn elsewhere(&mut self, walk: impl FnOnce(&mut Self)) {
        let side = mem::take(&mut self.flow.side);
        walk(self);
        self.flow.side = side;
    }
}
