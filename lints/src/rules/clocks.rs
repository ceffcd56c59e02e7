//! The rules about time: TP009, TP011, TP012 and TP013.

use quote::quote;
use syn::{Expr, ExprMethodCall, Member};

use super::{Access, state::stays_behind};
use crate::{
    code::Lint,
    fault::Fault,
    known,
    probe::{self, Owner, Question},
    program::Keeping,
    syntax,
    walk::Walker,
};

impl Walker<'_> {
    /// Checks a call whose operands have been walked.
    pub(crate) fn read_clock(&mut self, call: &mut Expr) {
        if let Expr::MethodCall(call) = call
            && known::reads_a_timer(&call.method)
        {
            self.part_access(&call.receiver, Access::Read);
        }
        match call {
            Expr::MethodCall(call) if known::gives_elapsed_time(call) => {
                self.ask_of_receiver(call, "OwnClock", Fault::OwnClock);
                self.ask_of_receiver(call, "Clock", Fault::StepClock);
            }
            Expr::MethodCall(call)
                if call.args.is_empty() && (call.method == "now" || call.method == "tick") =>
            {
                self.ask_of_receiver(call, "Authority", Fault::StepClock);
            }
            Expr::MethodCall(call) if call.args.len() == 1 && call.method == "tick" => {
                self.tick_timer(call)
            }
            Expr::Call(call) => {
                let Some((Expr::Path(path), last)) =
                    Some(&*call.func).zip(syntax::last_name(&call.func))
                else {
                    return;
                };
                let names = syntax::names(&path.path);
                if known::reads_a_clock(&names) {
                    self.warn(
                        Fault::StepClock,
                        &names[names.len() - 2..].join("::"),
                        last.span(),
                    );
                } else if known::rolls_dice(&names)
                    && self.callees(&call.func).functions.is_empty()
                    && self.scope.origin(&call.func).is_none()
                {
                    self.warn(Fault::StepDice, &names.join("::"), last.span());
                }
            }
            _ => {}
        }
    }

    /// Warns at a method's name if its receiver has a mark.
    pub(crate) fn ask_of_receiver(&mut self, call: &mut ExprMethodCall, mark: &str, fault: Fault) {
        if let Some(lint) = self.wants(fault.lint()) {
            self.ask_about(
                &mut call.receiver,
                &Question::marked(lint, mark, fault, &call.method),
            );
        }
    }

    /// Checks the call that `send_after` is given, before it is walked. Returns what to ask about it.
    pub(crate) fn timer_question(&self, call: &Expr) -> Option<Question> {
        let lint = self.wants(Lint::OpenTimer)?;
        // With a type in its path, the compiler knows by now whose call it makes.
        let name = syntax::callee(call).filter(|_| syntax::constructs(call))?;
        // `from_host` would break a game that does send it from a player.
        if self
            .callees(call)
            .functions
            .iter()
            .any(|&rpc| self.site.program.is_named_by_players(rpc))
        {
            return None;
        }
        let mark = probe::watched(lint, &name.to_string(), Lint::OpenTimer);
        let answer = Owner::Subject.has(lint, &mark, &probe::subject());
        Some(Question::new(
            lint,
            &answer,
            Fault::OpenTimer,
            &name.to_string(),
            name.span(),
        ))
    }

    /// A timer in a `Migratable` is a field like any other. This is about those in Bevy's other components.
    fn tick_timer(&mut self, call: &mut ExprMethodCall) {
        let mut faults = [Fault::LocalTimer, Fault::StepUnsynced].into_iter();
        let Some((fault, lint)) = faults.find_map(|it| Some((it, self.wants(it.lint())?))) else {
            return;
        };
        let keeping = self.site.keeping(
            &self.source_types(&call.receiver),
            Some(&["Timer", "Stopwatch"]),
        );
        let (mut holder, mut members) = (&mut *call.receiver, Vec::new());
        while let Expr::Field(field) = holder {
            members.insert(0, field.member.clone());
            holder = &mut field.base;
        }
        let variable = syntax::variable(holder).map_or("tick".to_owned(), ToString::to_string);
        let name = match members.last() {
            Some(Member::Named(name)) => name.to_string(),
            _ => Vec::from_iter(
                [variable]
                    .into_iter()
                    .chain(members.iter().map(syntax::member_name)),
            )
            .join("."),
        };

        // Where the timer came from is out of the compiler's sight, and a type's definition may be out of ours.
        let is_lost = match keeping {
            Some(Keeping::Local) => quote!(#lint::Warn),
            None if !self.scope.origin(holder).is_some_and(|it| it.is_new) => stays_behind(lint),
            _ => return,
        };
        let subject = probe::subject();
        let timer = quote!(#lint::place(&raw const (*#subject) #(.#members)*));
        let is_timer = Owner::Either.has(lint, &quote!(#lint::Countdown), &timer);
        self.ask_about(
            holder,
            &Question::new(
                lint,
                &quote!(#is_lost.and(#is_timer)),
                fault,
                &name,
                call.method.span(),
            ),
        );
    }
}
