//! Bevy's systems: which of them are host-only or steps, by how they are added.

use std::mem;

use syn::{Expr, ExprMethodCall, visit_mut::VisitMut};

use crate::{
    fault::Fault,
    known,
    program::Step,
    syntax::{self, peel},
    walk::{Facts, Gate, Origin, Side, Walker},
};

/// The schedule that `add_systems` or `configure_sets` was given.
#[derive(Clone)]
pub(crate) struct Schedule {
    name: String,
    is_given_sets: bool,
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
                self.survey.uses_sets = true;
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

    /// Checks a use of a path, which may be a list of systems or a set.
    pub(crate) fn name_in_system(&mut self, path: &Expr) {
        self.note_set(path);
        for call in self
            .scope
            .origin(path)
            .map(|it| it.systems.clone())
            .unwrap_or_default()
        {
            self.make_call(call);
        }
    }

    /// Notes a value that `configure_sets` is given, if it is a set under a host check.
    pub(crate) fn note_set(&mut self, value: &Expr) {
        if let Some(Schedule {
            name,
            is_given_sets: true,
        }) = &self.schedule
            && matches!(&self.flow.side, Side::Host(gate) if gate.trusted)
        {
            self.survey
                .host_sets
                .extend(self.site.system_set(name, value));
        }
    }

    /// Which machines a run condition lets through.
    pub(crate) fn run_condition(&mut self, condition: &Expr) -> Side {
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
            Expr::Call(call)
                if call.args.len() == 1
                    && syntax::last_name(&call.func).is_some_and(|it| it == "into_system") =>
            {
                self.run_condition(&call.args[0])
            }
            Expr::Call(_) => {
                Facts::from(self.site.summary(&self.callees(condition)).implied).when_true
            }
            other => self.facts_of_function(other, &Origin::default()).when_true,
        }
    }

    fn side_of_set(&self, set: &Expr) -> Side {
        let set = self
            .schedule
            .as_ref()
            .and_then(|it| self.site.system_set(&it.name, set));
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
pub(crate) fn holds_systems(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Path(_) => true,
        Expr::Tuple(tuple) => tuple.elems.iter().all(holds_systems),
        Expr::MethodCall(call) => {
            known::configures_systems(&call.method) && holds_systems(&call.receiver)
        }
        _ => false,
    }
}

/// Tells a schedule from others, through whichever modules it is named.
fn label(expr: &Expr) -> String {
    let words = syntax::idents(quote::ToTokens::to_token_stream(expr))
        .into_iter()
        .map(|it| it.to_string());
    Vec::from_iter(words.filter(|it| syntax::is_capitalised(it))).join("::")
}
