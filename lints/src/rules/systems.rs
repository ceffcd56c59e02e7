//! Bevy's systems: which of them are host-only or steps, and TP010.

use std::mem;

use proc_macro2::Ident;
use syn::{Expr, ExprMethodCall, Pat, PatType, Stmt, visit_mut::VisitMut};

use crate::{
    code::Allowed,
    fault::Fault,
    known,
    probe::Question,
    program::Step,
    syntax::{self, peel},
    walk::{Gate, Origin, Side, Walker},
};

/// The schedule that `add_systems` or `configure_sets` was given.
#[derive(Clone)]
pub(crate) struct Schedule {
    name: String,
    is_given_sets: bool,
}

/// A parameter that is written as a `Local`.
#[derive(Clone)]
pub(crate) struct Local {
    name: Ident,
    allowed: Allowed,
}

impl Local {
    /// One that `body` empties in each run is only there to save an allocation.
    pub(crate) fn declared_by(
        parameter: &PatType,
        body: &[Stmt],
        allowed: Allowed,
    ) -> Option<Self> {
        let Pat::Ident(name) = &*parameter.pat else {
            return None;
        };
        let empties = |call: &Expr| {
            matches!(call, Expr::MethodCall(call) if (call.method == "clear" || call.method == "drain")
                && syntax::variable(&call.receiver) == Some(&name.ident))
        };
        let is_scratch = body.iter().any(|statement| match statement {
            Stmt::Expr(Expr::ForLoop(each), _) => empties(&each.expr),
            Stmt::Expr(call, _) => empties(call) || syntax::arguments(call).any(empties),
            _ => false,
        });
        let is_local = matches!(*parameter.ty, syn::Type::Path(_))
            && syntax::type_name(&parameter.ty).is_some_and(|it| it == "Local");
        (is_local && !is_scratch).then(|| Self {
            name: name.ident.clone(),
            allowed,
        })
    }
}

impl Walker<'_> {
    /// Walks a call that adds or configures systems, and says whether it was one.
    pub(crate) fn configure_systems(&mut self, call: &mut ExprMethodCall) -> bool {
        let ExprMethodCall {
            receiver,
            method,
            args,
            ..
        } = call;
        match &mut Vec::from_iter(args)[..] {
            [schedule, systems] if method == "add_systems" || method == "configure_sets" => {
                self.receiver(receiver, super::Access::Read);
                self.visit_expr_mut(schedule);
                let name = label(schedule);
                let step = if name == "InputStep" {
                    Step::Yes
                } else {
                    Step::No
                };
                let outer = self.schedule.replace(Schedule {
                    name,
                    is_given_sets: method == "configure_sets",
                });
                self.branch(Side::Any, |walker| {
                    walker.flow.step = step;
                    walker.visit_expr_mut(systems);
                });
                self.schedule = outer;
            }
            [condition] if known::adds_a_condition(method) => {
                let (side, earlier) = (self.run_condition(condition), self.side_so_far(receiver));
                self.branch(side.clone().and(earlier), |walker| {
                    walker.check_condition(condition)
                });
                self.branch(side, |walker| {
                    walker.visit_expr_mut(receiver);
                });
                self.outside_schedule(|walker| walker.visit_expr_mut(condition));
            }
            [set] if method == "in_set" => {
                self.branch(self.side_of_set(set), |walker| {
                    walker.visit_expr_mut(receiver)
                });
            }
            // To order a system by another is not to run that one.
            [other]
                if known::orders_systems(method)
                    && holds_systems(other)
                    && (self.schedule.is_some() || holds_systems(receiver)) =>
            {
                self.visit_expr_mut(receiver);
            }
            _ => return false,
        }
        true
    }

    /// Walks the value of a `let` if it is a list of systems, which run as its later uses say.
    pub(crate) fn keep_systems(&mut self, value: &mut Expr, origin: &mut Origin) -> bool {
        let is_list = self.is_survey() && holds_systems(value);
        if is_list {
            let earlier = self.survey.calls.len();
            self.visit_expr_mut(value);
            origin.systems = self.survey.calls.split_off(earlier);
        }
        is_list
    }

    /// Checks a use of a path, which may be a `Local`, a list of systems or a set.
    pub(crate) fn name_in_system(&mut self, path: &Expr) {
        if let Some(Schedule {
            name,
            is_given_sets: true,
        }) = &self.schedule
            && matches!(&self.flow.side, Side::Host(gate) if gate.trusted)
        {
            self.survey.host_sets.push((name.clone(), label(path)));
        }
        let Some(origin) = self.scope.origin(path) else {
            return;
        };
        let local = origin.local.clone();
        for call in origin.systems.clone() {
            self.make_call(call);
        }
        if let Some(Local { name, allowed }) = local {
            for fault in [Fault::SystemLocal, Fault::StepLocal] {
                if let Some(lint) = self
                    .wants(fault.lint())
                    .filter(|_| !allowed.contains(fault.lint()))
                {
                    let place = self.scope.place(path).map(Into::into);
                    self.ask_from_anchor(
                        place.as_ref(),
                        &Question::marked(lint, "SystemLocal", fault, &name),
                    );
                    self.scope
                        .origin_mut(&name)
                        .into_iter()
                        .for_each(|it| it.local = None);
                }
            }
        }
    }

    /// Only the host is sent what players say, so only it gets into a loop over that.
    pub(crate) fn side_of_messages(&self, list: &Expr) -> Side {
        let reader = match peel(list) {
            Expr::MethodCall(call) if call.method == "read" => self.types_of(&call.receiver),
            _ => return Side::Any,
        };
        match reader.mentions("MessageReader") && reader.mentions("FromPlayer") {
            true => Side::Host(Gate::DECLARED),
            false => Side::Any,
        }
    }

    /// Which machines a run condition lets through.
    fn run_condition(&mut self, condition: &Expr) -> Side {
        match peel(condition) {
            Expr::MethodCall(both) if joins(both, "and") => self
                .run_condition(&both.receiver)
                .and(self.run_condition(&both.args[0])),
            Expr::MethodCall(any) if joins(any, "or") => self
                .run_condition(&any.receiver)
                .or(self.run_condition(&any.args[0])),
            Expr::Call(not)
                if not.args.len() == 1
                    && syntax::last_name(&not.func).is_some_and(|it| it == "not") =>
            {
                match syntax::last_name(&not.args[0]) {
                    Some(name) if name == "is_client" => Side::Host(Gate::DECLARED),
                    _ => {
                        self.facts_of_function(&not.args[0], &Origin::default())
                            .when_false
                    }
                }
            }
            other => self.facts_of_function(other, &Origin::default()).when_true,
        }
    }

    fn side_of_set(&self, set: &Expr) -> Side {
        let set = self
            .schedule
            .as_ref()
            .map(|it| (it.name.clone(), label(set)));
        match set.is_some_and(|set| self.site.program.is_host_set(&set)) {
            true => Side::Host(Gate::DECLARED),
            false => Side::Any,
        }
    }

    /// Which machines run all of these systems, by what they have been given so far.
    fn side_so_far(&mut self, systems: &Expr) -> Side {
        let Expr::MethodCall(call) = peel(systems) else {
            return Side::Any;
        };
        let own = match call.args.first() {
            Some(condition) if known::adds_a_condition(&call.method) => {
                self.run_condition(condition)
            }
            Some(set) if call.method == "in_set" => self.side_of_set(set),
            _ => Side::Any,
        };
        self.side_so_far(&call.receiver).and(own)
    }

    /// Warns of Bevy's conditions that keep state.
    fn check_condition(&mut self, condition: &Expr) {
        match peel(condition) {
            Expr::MethodCall(both) if joins(both, "and") => {
                self.check_condition(&both.receiver);
                self.check_condition(&both.args[0]);
            }
            Expr::Call(call) => {
                if let Some(name) =
                    syntax::last_name(&call.func).filter(|it| known::is_timed_condition(it))
                {
                    self.warn(Fault::TimedCondition, &name.to_string(), name.span());
                }
            }
            other => {
                if let Some(name) = syntax::last_name(other).filter(|&it| it == "run_once") {
                    self.warn(Fault::RunOnce, "run_once", name.span());
                }
            }
        }
    }

    fn outside_schedule(&mut self, walk: impl FnOnce(&mut Self)) {
        let (schedule, step) = (
            self.schedule.take(),
            mem::replace(&mut self.flow.step, Step::No),
        );
        walk(self);
        (self.schedule, self.flow.step) = (schedule, step);
    }
}

/// Whether this is `a.and(b)` or one of its kin, for `word` "and".
fn joins(call: &ExprMethodCall, word: &str) -> bool {
    call.args.len() == 1 && call.method.to_string().split('_').next() == Some(word)
}

/// Whether `expr` is made of nothing but names, and what configures Bevy's systems.
fn holds_systems(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Path(_) => true,
        Expr::Tuple(tuple) => tuple.elems.iter().all(holds_systems),
        Expr::MethodCall(call) => {
            known::configures_systems(&call.method) && holds_systems(&call.receiver)
        }
        _ => false,
    }
}

/// Tells a schedule or a set from others, through whichever modules it is named.
fn label(expr: &Expr) -> String {
    let words = syntax::idents(quote::ToTokens::to_token_stream(expr))
        .into_iter()
        .map(|it| it.to_string());
    Vec::from_iter(words.filter(|it| syntax::is_capitalised(it))).join("::")
}
