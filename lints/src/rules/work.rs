//! The rules about work that outlasts a call: TP004 and TP006.

use std::{collections::HashSet, mem};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{
    Block, Expr, ExprAsync, ExprAwait, ExprMethodCall,
    visit::{self, Visit},
    visit_mut::VisitMut,
};

use super::Access;
use crate::{
    code::Lint,
    fault::Fault,
    known,
    probe::Question,
    program::{Machine, Step},
    syntax::{self, Copying},
    walk::{Side, Walker},
};

/// The work that an `on_became_host` starts again, and that no migration can lose.
#[derive(Clone, Default)]
pub(crate) struct Restarted(HashSet<String>);

impl Restarted {
    pub(crate) fn by(on_became_host: &Block) -> Self {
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
    /// Walks a call, which may start work that outlasts it.
    pub(crate) fn start_work(&mut self, call: &mut Expr, access: Access) {
        let Some(name) = syntax::callee(call).cloned() else {
            return self.operands(call, access);
        };
        let scheduled = match call {
            Expr::MethodCall(_) if name == "invoke" => Some(Fault::Invoke),
            Expr::MethodCall(_) if name == "spawn_task" => Some(Fault::Task),
            _ => None,
        };
        let spawned = match call {
            _ if known::is_tokio_spawn(call) => Some(Fault::Task),
            _ if known::is_thread_spawn(call) => Some(Fault::Thread),
            _ => None,
        };
        let may_be_thread = is_bare_spawn(call);

        if (scheduled.or(spawned).is_some() || may_be_thread)
            && self.site.function().restarted.includes(call)
        {
            let allowed = self.allowed.with(&[Lint::WriteAfterAwait]);
            self.with_allowed(allowed, |it| it.elsewhere(|it| it.operands(call, access)));
        } else if let (Some(fault), Expr::MethodCall(method)) = (scheduled, &mut *call) {
            self.schedule(method, fault);
        } else if let Some(fault) = spawned {
            if !(matches!(fault, Fault::Thread) && self.site.function().joins_a_thread) {
                self.warn(fault, "", name.span());
            }
            self.elsewhere(|walker| walker.operands(call, access));
        } else if let Expr::MethodCall(method) = call
            && name == "delayed"
            && self.types_of(&method.receiver).mentions("Commands")
        {
            self.warn(Fault::Delayed, "delayed", name.span());
            self.operands(call, access);
        } else if may_be_thread {
            self.bare_spawn(call, &name, access);
        } else if let Expr::MethodCall(method) = call
            && name == "send_after"
            && method.args.len() == 3
        {
            self.set_timer(method);
        } else if known::blocks(&name) {
            let allowed = self.allowed.with(&[Lint::WriteAfterAwait, Lint::AsyncWork]);
            self.with_allowed(allowed, |walker| walker.operands(call, access));
        } else {
            self.operands(call, access);
        }
    }

    /// Walks a method call that schedules work if its receiver turns out to be our `Context`.
    fn schedule(&mut self, call: &mut ExprMethodCall, fault: Fault) {
        self.receiver(&mut call.receiver, Access::Read);
        self.ask_of_receiver(call, "Scheduler", fault);
        for argument in &mut call.args {
            self.elsewhere(|walker| walker.visit_expr_mut(argument));
        }
    }

    /// Walks a `spawn(|| ..)`, which starts a thread if it turns out to return a thread's handle.
    fn bare_spawn(&mut self, call: &mut Expr, name: &Ident, access: Access) {
        self.elsewhere(|walker| walker.operands(call, access));
        if let Some(lint) = self
            .wants(Lint::AsyncWork)
            .filter(|_| !self.site.function().joins_a_thread)
        {
            self.ask_about(call, &Question::marked(lint, "Thread", Fault::Thread, name));
        }
    }

    /// Walks a `send_after`.
    fn set_timer(&mut self, call: &mut ExprMethodCall) {
        self.receiver(&mut call.receiver, Access::Read);
        let question = self.timer_question(&call.args[2]);
        let (rpcs, earlier) = (
            self.callees(&call.args[2]).functions,
            self.survey.calls.len(),
        );
        call.args
            .iter_mut()
            .for_each(|argument| self.visit_expr_mut(argument));
        // Only the host sets timers, whether or not we can see that.
        for named in self.survey.calls[earlier..]
            .iter_mut()
            .filter(|it| rpcs.contains(&it.callee))
        {
            named.machine = Machine::Host;
        }
        if let Some(question) = question {
            self.ask_about(&mut call.args[2], &question);
        }
    }

    pub(crate) fn wait(&mut self, wait: &mut ExprAwait) {
        self.without_futures(|walker| walker.visit_expr_mut(&mut wait.base));
        self.warn(Fault::Await, "", wait.await_token.span);
        self.note_wait();
    }

    pub(crate) fn async_block(&mut self, work: &mut ExprAsync) {
        let reported = matches!(self.flow.side, Side::Host(_));
        self.warn(Fault::Task, "", work.async_token.span);
        self.deferred(|walker| match reported {
            true => walker.without_futures(|walker| walker.block(&mut work.block)),
            false => walker.block(&mut work.block),
        });
    }

    /// Walks a value that is bound, assigned or passed on, and asks in place whether it is a future.
    pub(crate) fn kept(&mut self, value: &mut Expr) {
        let suspect = self.suspect(value);
        self.visit_expr_mut(value);
        if let Some(question) = suspect {
            self.ask_about(value, &question);
        }
    }

    /// Walks a statement, and asks whether its value is a future. That is asked of a dead copy, so
    /// that the compiler still sees the value as unused and warns of a `#[must_use]`.
    pub(crate) fn dropped(&mut self, value: &mut Expr) {
        let suspect = self
            .suspect(value)
            .filter(|_| Copying::of(value) >= Copying::SameTypes);
        self.expression(value, Access::Dropped);
        // The copy has the same probes, so that rustc takes its messages for repeats and drops them.
        if let Some(question) = suspect {
            self.ask_about_copy(value, &question);
        }
    }

    /// Walks what a `&` borrows. It may be a constant that is promoted, which a probe would undo.
    pub(crate) fn borrowed(&mut self, value: &mut Expr) {
        if syntax::callee(value).is_some() {
            self.visit_expr_mut(value);
        } else {
            self.without_futures(|walker| walker.visit_expr_mut(value));
        }
    }

    /// Asks whether `value` is a future, unless another rule deals with it.
    fn suspect(&self, value: &mut Expr) -> Option<Question> {
        let lint = self.wants(Lint::AsyncWork)?;
        let has_attributes = syntax::leading_attributes(value).is_some_and(|it| !it.is_empty());
        let value = &*value;
        let name = syntax::callee(value)?;
        let wraps_future = |argument: &Expr| match argument {
            Expr::Async(_) => true,
            _ => syntax::callee(argument).is_some() && (name == "spawn" || name == "pin"),
        };
        let dealt_with = name == "spawn_task"
            || known::is_tokio_spawn(value)
            || known::is_thread_spawn(value)
            || syntax::arguments(value).any(wraps_future)
            || (matches!(value, Expr::MethodCall(_)) && known::starts_no_work(name))
            || self.site.function().restarted.includes(value);
        (!dealt_with && !has_attributes).then(|| Question::future(lint, name))
    }

    fn without_futures(&mut self, walk: impl FnOnce(&mut Self)) {
        self.with_allowed(self.allowed.with(&[Lint::AsyncWork]), walk);
    }

    /// Walks work that was reported as a whole, so that one mistake gives one warning.
    fn elsewhere(&mut self, walk: impl FnOnce(&mut Self)) {
        let side = mem::replace(&mut self.flow.side, Side::Client);
        let step = mem::replace(&mut self.flow.step, Step::No);
        walk(self);
        (self.flow.side, self.flow.step) = (side, step);
    }
}

fn is_bare_spawn(call: &Expr) -> bool {
    matches!(call, Expr::Call(call) if syntax::variable(&call.func).is_some_and(|it| it == "spawn")
        && matches!(&Vec::from_iter(&call.args)[..], [Expr::Closure(work)] if work.inputs.is_empty()))
}
