//! The rules about time: TP009, TP011, TP012 and TP013.

use quote::quote;
use syn::{Expr, ExprMethodCall, Member};

use super::state::root;
use crate::{
    code::Lint,
    fault::Fault,
    known,
    probe::{self, Owner, Question},
    syntax,
    walk::Walker,
};

impl Walker<'_> {
    /// Checks a call whose operands have been walked.
    pub(crate) fn read_clock(&mut self, call: &mut Expr) {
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
                } else if known::rolls_dice(&names) {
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
        let Some(lint) = self.wants(Lint::LocalTimer) else {
            return;
        };
        let (mut holder, mut members) = (&mut *call.receiver, Vec::new());
        while let Expr::Field(field) = holder {
            members.insert(0, field.member.clone());
            holder = &mut field.base;
        }
        let variable = syntax::variable(root(holder)).map(ToString::to_string);
        let path = variable
            .into_iter()
            .chain(members.iter().map(syntax::member_name));
        let name = match members.last() {
            Some(Member::Named(name)) => name.to_string(),
            _ => Vec::from_iter(path).join("."),
        };

        let subject = probe::subject();
        let has = |mark| Owner::Either.has(lint, &quote!(#lint::#mark), &subject);
        let (is_stored, is_migratable, is_serde) = (
            has(quote!(Stored)),
            has(quote!(Migrates)),
            has(quote!(StoredAsSerde)),
        );
        let timer = quote!(#lint::place(&raw const (*#subject) #(.#members)*));
        let is_timer = Owner::Either.has(lint, &quote!(#lint::Countdown), &timer);
        let answer = quote!(#is_stored.and(#is_migratable.opposite()).and(#is_serde.opposite()).and(#is_timer));
        if !self.scope.origin(holder).is_some_and(|it| it.is_new) {
            self.ask_about(
                holder,
                &Question::new(lint, &answer, Fault::LocalTimer, &name, call.method.span()),
            );
        }
    }
}
