//! The rules about writes: TP001, TP003, TP005, TP007 and TP014.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprField, ExprMethodCall, Member, spanned::Spanned};

use crate::{
    code::Lint,
    fault::Fault,
    known,
    probe::{self, Owner, Question},
    program::{Certainty, Keeping, Step},
    syntax,
    walk::{Side, Walker},
};

/// What is done with an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// It is a statement, whose value is thrown away.
    Dropped,
    /// A macro formats it, and asks nothing else of its type.
    Shown,
}

/// A field as the code names it, with a way to the struct that it is in.
pub(crate) struct FieldUse {
    pub(crate) member: Member,
    /// The field itself, or a reference to it, in a probe.
    pub(crate) place: TokenStream,
    pub(crate) owner: Owner,
    /// What a message calls it.
    pub(crate) name: String,
    pub(crate) span: Span,
}

impl FieldUse {
    fn is_marked(&self, lint: &TokenStream, code: Lint, owner: Owner) -> TokenStream {
        let mark = probe::watched(lint, &syntax::member_name(&self.member), code);
        owner.has(lint, &mark, &probe::subject())
    }

    fn is_plain_timer(&self, lint: &TokenStream) -> TokenStream {
        let (is_plain, place) = (
            self.is_marked(lint, Lint::PlainTimer, self.owner),
            &self.place,
        );
        quote!(#is_plain.and_holds::<#lint::Timers, _>(&raw const #place).torchpass_answer())
    }

    fn question(&self, lint: &TokenStream, answer: &TokenStream, fault: Fault) -> Question {
        Question::new(lint, answer, fault, &self.name, self.span)
    }
}

impl Walker<'_> {
    pub(crate) fn field(&mut self, field: &mut ExprField, access: Access) {
        let used = self.field_use(field);
        let mut questions = Vec::from_iter(self.read_question(&used));
        if access == Access::Write {
            questions.extend(self.write_questions(&used));
        }
        // A place as far from its variable as `rounds[0]` is asked about through a copy.
        let is_far = access == Access::Write
            && !questions.is_empty()
            && self.scope.place(&field.base).is_none()
            && syntax::variable(match syntax::peel(&field.base) {
                Expr::Unary(deref) => &deref.expr,
                other => root(other),
            })
            .is_some();
        if is_far && let Some(base) = self.scope.snippet(&field.base) {
            for question in questions.drain(..) {
                self.ask_from_anchor(Some(&base), &question);
            }
        }

        self.receiver(&mut field.base, access);
        for question in questions {
            self.ask_about(&mut field.base, &question);
        }
    }

    /// What a method call, used in this way, is known by its name to do with its receiver.
    pub(crate) fn access_of_receiver(&self, call: &ExprMethodCall, result: Access) -> Access {
        let only_reads = || {
            let callees = self.site.method(call, || self.types_of(&call.receiver));
            callees.certainty == Certainty::Certain
                && !callees.functions.is_empty()
                && !self.site.any_takes_mut(&callees)
        };
        let written_through = result == Access::Write && known::gives_access(&call.method);
        match written_through || (known::mutates(call, result == Access::Dropped) && !only_reads())
        {
            true => Access::Write,
            false => Access::Read,
        }
    }

    pub(crate) fn field_use(&self, field: &ExprField) -> FieldUse {
        let mut base = syntax::peel(&field.base);
        while let Expr::Index(index) = base {
            base = syntax::peel(&index.expr);
        }
        let owner = match base {
            // A struct held in a field is part of that field, whatever it says of its own fields.
            Expr::Field(_) => Owner::Target,
            _ if self.scope.origin(base).is_some_and(|it| it.is_new) => Owner::Subject,
            _ if syntax::constructs(base) => Owner::Subject,
            _ => Owner::Either,
        };
        let name = match (&field.member, syntax::variable(&field.base)) {
            (Member::Unnamed(position), Some(variable)) => format!("{variable}.{}", position.index),
            (member, _) => syntax::member_name(member),
        };
        let (subject, member) = (probe::subject(), &field.member);
        FieldUse {
            member: member.clone(),
            place: quote!((*#subject).#member),
            owner,
            name,
            span: field.member.to_token_stream().span(),
        }
    }

    pub(crate) fn read_question(&self, field: &FieldUse) -> Option<Question> {
        let lint = self.wants(Lint::PlainTimer)?;
        Some(field.question(lint, &field.is_plain_timer(lint), Fault::PlainTimer))
    }

    /// A timer that is written gets only the warning of a read.
    pub(crate) fn write_questions(&self, field: &FieldUse) -> Vec<Question> {
        let mut questions = Vec::new();
        if let Some(lint) = self.wants(Lint::PlainField) {
            let (is_plain, is_timer) = (
                field.is_marked(lint, Lint::PlainField, field.owner),
                field.is_plain_timer(lint),
            );
            questions.push(field.question(
                lint,
                &quote!(#is_plain.and(#is_timer.opposite())),
                Fault::PlainField,
            ));
        }
        let in_game = field.owner != Owner::Subject;
        for (fault, applies) in [
            (Fault::WriteAfterAwait, self.flow.awaited),
            (Fault::StepWrite, true),
        ] {
            if let Some(lint) = self.wants(fault.lint()).filter(|_| applies && in_game) {
                questions.push(field.question(
                    lint,
                    &field.is_marked(lint, fault.lint(), Owner::Target),
                    fault,
                ));
            }
        }
        // Outside a replay, too, the player's machine undoes it.
        let is_once =
            in_game && self.flow.step == Step::Yes && matches!(self.flow.side, Side::Once);
        if let Some(lint) = self
            .lint_unless_allowed(Lint::StepWrite)
            .filter(|_| is_once)
        {
            let [is_synced, is_unpredicted] = [Lint::WriteAfterAwait, Lint::StepWrite]
                .map(|it| field.is_marked(lint, it, Owner::Target));
            questions.push(field.question(
                lint,
                &quote!(#is_synced.and(#is_unpredicted)),
                Fault::StepWrite,
            ));
        }
        questions
    }

    /// Checks an `a += b`, which each replay would repeat on one of Bevy's components that is not synced.
    pub(crate) fn accumulate(&mut self, place: &Expr) {
        let (Some(lint), Expr::Field(field)) = (self.wants(Lint::StepWrite), syntax::peel(place))
        else {
            return;
        };
        let (holder, field) = (root(place), self.field_use(field));
        if self.scope.origin(holder).is_some_and(|it| !it.is_new)
            && self.site.keeping(&self.source_types(holder), None) != Some(Keeping::Synced)
        {
            self.ask_about(
                &mut holder.clone(),
                &field.question(lint, &stays_behind(lint), Fault::StepUnsynced),
            );
        }
    }

    /// Checks a use of a path, which may name a `static`, a guard of one, or a field that a pattern bound.
    pub(crate) fn name_access(&mut self, path: &Expr, access: Access) {
        if access == Access::Write {
            if let Some((name, span)) = self.static_behind(path) {
                self.warn(Fault::Static, &name, span);
                self.warn(Fault::StepUnsynced, &name, span);
            }
            self.part_access(path, access);
        }
    }

    /// The name of the `static` that a path stands for, and where to point at it.
    pub(crate) fn static_behind(&self, path: &Expr) -> Option<(String, Span)> {
        let guarded = self
            .scope
            .origin(path)
            .and_then(|it| it.reaches_static.clone());
        let name = guarded.or_else(|| syntax::static_name(path).cloned())?;
        Some((name.to_string(), syntax::last_name(path)?.span()))
    }
}

/// The answer to whether the subject is a component or a resource of Bevy's that cannot be synced.
pub(crate) fn stays_behind(lint: &TokenStream) -> TokenStream {
    let has = |mark| Owner::Either.has(lint, &quote!(#lint::#mark), &probe::subject());
    let [is_stored, is_migratable, is_serde] =
        [quote!(Stored), quote!(Migrates), quote!(StoredAsSerde)].map(has);
    quote!(#is_stored.and(#is_migratable.opposite()).and(#is_serde.opposite()))
}

/// What a chain of fields and indices starts from.
pub(crate) fn root(place: &Expr) -> &Expr {
    match syntax::peel(place) {
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        other => other,
    }
}

/// The `static` that `value` is the guard of, as `SCORES.lock().unwrap()` is.
pub(crate) fn reaches_static(value: &Expr) -> Option<&proc_macro2::Ident> {
    match syntax::peel(value) {
        Expr::MethodCall(call) if call.method == "lock" || call.method == "try_lock" => {
            syntax::static_name(&call.receiver)
        }
        Expr::MethodCall(call) if call.method != "get" && known::gives_access(&call.method) => {
            reaches_static(&call.receiver)
        }
        Expr::Try(attempt) => reaches_static(&attempt.expr),
        _ => None,
    }
}
