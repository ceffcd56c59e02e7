//! Sees that a method of any name takes its receiver by `&mut`, as `self.rng.next_u32()` does.
//!
//! A dead copy of the call is made on a *spy*, which `runtime/src/lint/spy.rs` explains. The copy's result
//! is given the type of the real one, so that the compiler can infer all that it could before.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall};

use super::{Access, reaches_static, state::root};
use crate::{
    code::Lint,
    fault::Fault,
    known,
    probe::{self, Question},
    syntax::{self, Copying},
    walk::{Place, Snippet, Walker},
};

/// A probe that is ready to go beside its call.
pub(crate) struct Spy {
    lint: TokenStream,
    /// The statements before the copy of the call, the copy, and the statements after it.
    parts: [TokenStream; 3],
    /// What it names, if it goes before the statement. Otherwise it goes around the call.
    names: Option<Vec<Place>>,
}

impl Walker<'_> {
    /// Prepares a probe for a call that has not been walked yet, if its receiver is worth asking about.
    pub(crate) fn spy_on(&self, call: &Expr, access: Access) -> Option<Spy> {
        let Expr::MethodCall(method) = call else {
            return None;
        };
        let lints = [Lint::PlainField, Lint::Static, Lint::StepWrite];
        let late = self.flow.awaited.then_some(Lint::WriteAfterAwait);
        let lint = lints
            .into_iter()
            .chain(late)
            .find_map(|code| self.wants(code))?;

        let mut names = match access {
            Access::Dropped => Some(Vec::new()),
            Access::Shown => Some(self.scope.snippet(call)?.names),
            Access::Read | Access::Write => None,
        };
        let is_statement = names.is_some();
        // Only a statement's copy can have a type of its own.
        let needed = if is_statement {
            Copying::OtherTypes
        } else {
            Copying::SameTypes
        };
        let is_known = known::only_reads(&method.method)
            || self.access_of_receiver(method, access) == Access::Write;
        let is_a_part = self
            .scope
            .origin(root(&method.receiver))
            .is_some_and(|it| it.part.is_some());
        if is_known
            || (is_a_part && access == Access::Shown)
            || Copying::of(call) < needed
            || (self.flow.is_borrowed && !is_statement)
        {
            return None;
        }

        let [start, key] =
            ["__torchpass_start", "__torchpass_key"].map(|it| Ident::new(it, Span::mixed_site()));
        let mut questions = Vec::new();
        let receiver = self.reroot(&method.receiver, &quote!((*#start)), &mut questions);
        let probes = Vec::from_iter(questions.iter().filter_map(|(subject, question)| {
            let checked = self.gate_here(question)?;
            let gate = question.gate(checked.as_ref());
            if let Some(names) = names.as_mut().filter(|_| access == Access::Shown) {
                names.extend(checked);
            }
            Some(question.about(
                subject.as_ref(),
                &quote!(#gate.and(#key.torchpass_answer())),
            ))
        }));
        let value = self
            .stand_in(root(&method.receiver))
            .filter(|_| !probes.is_empty())?;
        let ExprMethodCall {
            method,
            turbofish,
            args,
            ..
        } = method;
        let parts = [
            quote! {
                let #start = #lint::place(&raw const #value);
                let #key = #lint::key();
            },
            quote!(#lint::spy(&raw const #receiver)[#key].#method #turbofish(#args)),
            quote!(#(#probes)*),
        ];
        Some(Spy {
            lint: lint.clone(),
            parts,
            names,
        })
    }

    pub(crate) fn plant(&mut self, spy: Spy, call: &mut Expr) {
        let Spy {
            lint,
            parts: [before, copy, after],
            names,
        } = spy;
        if let Some(names) = names {
            self.put_before_statement(&names, quote!(#before let _ = #copy; #after));
        } else {
            let twin = probe::never_some(&lint, &before, &quote!(#lint::twin(#copy, { #after })));
            probe::pass_through(quote!(#lint::tie), call, [twin]);
            self.probed = true;
        }
    }

    /// Writes a place as if it began at `start`. Adds what to ask, and about what, if it is written to.
    fn reroot(
        &self,
        place: &Expr,
        start: &TokenStream,
        questions: &mut Vec<(Option<TokenStream>, Question)>,
    ) -> TokenStream {
        match syntax::peel(place) {
            Expr::Field(field) => {
                let (base, member) = (self.reroot(&field.base, start, questions), &field.member);
                let asked = self.write_questions(&self.field_use(field));
                questions.extend(asked.into_iter().map(|it| (Some(base.clone()), it)));
                quote!(#base.#member)
            }
            Expr::Index(index) => {
                let (base, position) = (self.reroot(&index.expr, start, questions), &index.index);
                quote!(#base[#position])
            }
            root => {
                let guarded = reaches_static(root).map(|name| (name.to_string(), name.span()));
                let is_guard = self.scope.origin(root).is_some();
                if let Some((lint, (name, span))) = self
                    .wants(Lint::Static)
                    .zip(guarded.or_else(|| self.static_behind(root).filter(|_| is_guard)))
                {
                    questions.push((None, Question::plain(lint, Fault::Static, &name, span)));
                }
                if let Some((part, name)) = self
                    .scope
                    .origin(root)
                    .and_then(|it| it.part.as_ref())
                    .zip(syntax::variable(root))
                    && part.is_unchecked()
                    && part
                        .whole
                        .names
                        .iter()
                        .all(|it| self.scope.can_name_here(it))
                {
                    let asked = self.write_questions(&part.used_at(name.span()));
                    questions.extend(
                        asked
                            .into_iter()
                            .map(|it| (Some(part.whole.tokens.clone()), it)),
                    );
                }
                start.clone()
            }
        }
    }

    /// A place with the type of `root`, which a closure can name without capturing any more than it did.
    fn stand_in(&self, root: &Expr) -> Option<TokenStream> {
        let Some((place, origin)) = self.scope.place(root).zip(self.scope.origin(root)) else {
            let is_result = matches!(root, Expr::Try(_)) || syntax::callee(root).is_some();
            return (is_result && !syntax::constructs(root)).then(|| quote!(*&#root));
        };
        match &origin.written {
            // Its type arguments may still be open.
            _ if origin.is_new => None,
            _ if self.scope.can_name_here(&place) => Some(place.to_token_stream()),
            written => written
                .as_ref()
                .map(|ty| Snippet::of_type(ty).tokens)
                .map(|value| quote!(*&#value)),
        }
    }
}
