//! The tokens of probes. `runtime/src/lint` explains how they become warnings.
//!
//! `lint` is always the path of that module. An *answer* is an expression whose type says yes or no.

use std::mem;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Expr, Meta, Stmt, parse_quote};

use crate::{
    code::{Lint, Subject},
    fault::Fault,
    walk::Place,
};

/// The variable in which a question finds a reference to what it is about.
pub(crate) fn subject() -> Ident {
    Ident::new("__torchpass_subject", Span::mixed_site())
}

/// The variable in which it finds the answer to "does the lint apply to this code?".
fn applies() -> Ident {
    Ident::new("__torchpass_applies", Span::mixed_site())
}

/// The mark that says that `code` applies to a type's field or RPC of this name.
pub(crate) fn watched(lint: &TokenStream, name: &str, code: Lint) -> TokenStream {
    // FNV-1a, since a string cannot be a const parameter.
    let hash = name
        .trim_start_matches("r#")
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
    let number = code as u8;
    quote!(#lint::Watched<#hash, #number>)
}

/// Where to look for a mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Subject,
    /// What the subject points to.
    Target,
    Either,
}

impl Owner {
    /// The answer to whether `reference`, taken in this way, has a mark.
    pub(crate) fn has(
        self,
        lint: &TokenStream,
        mark: &TokenStream,
        reference: &impl ToTokens,
    ) -> TokenStream {
        let ask = match self {
            Self::Subject => quote!(itself_has),
            Self::Target => quote!(points_to),
            Self::Either => quote!(has),
        };
        quote!(#lint::#ask::<#mark, _>(#reference).torchpass_answer())
    }
}

/// What a probe asks: a few statements that may name [`subject`].
pub(crate) struct Question {
    lint: TokenStream,
    /// The type `Torchpass`, which carries the message.
    message: TokenStream,
    statements: TokenStream,
    pub(crate) subject: Subject,
}

impl Question {
    /// Warns of a fault if `answer` is yes.
    pub(crate) fn new(
        lint: &TokenStream,
        answer: &TokenStream,
        fault: Fault,
        name: &str,
        span: Span,
    ) -> Self {
        // The compiler underlines the name of the method, so that gets the user's span.
        let (applies, note, method) = (
            applies(),
            fault.about(name).to_string(),
            Ident::new("lint", span),
        );
        let message = quote! {
            struct Torchpass;
            impl Torchpass {
                #[deprecated(note = #note)]
                fn lint(self) {}
            }
        };
        Self {
            lint: lint.clone(),
            message,
            statements: quote!(#applies.and(#answer).and(Torchpass).#method();),
            subject: fault.lint().subject(),
        }
    }

    /// Warns of a fault.
    pub(crate) fn plain(lint: &TokenStream, fault: Fault, name: &str, span: Span) -> Self {
        Self::new(lint, &quote!(#lint::Warn), fault, name, span)
    }

    /// Warns of a fault at `name` if the subject, or what it points to, has the mark called `mark`.
    pub(crate) fn marked(lint: &TokenStream, mark: &str, fault: Fault, name: &Ident) -> Self {
        let mark = Ident::new(mark, Span::call_site());
        let answer = Owner::Either.has(lint, &quote!(#lint::#mark), &subject());
        Self::new(lint, &answer, fault, &name.to_string(), name.span())
    }

    /// Warns if the subject, which `function` returned, is a future.
    pub(crate) fn future(lint: &TokenStream, function: &Ident) -> Self {
        let (subject, applies, span) = (subject(), applies(), function.span());
        let coin = Ident::new("__torchpass_coin", Span::mixed_site());
        let note = Fault::Future.about(&function.to_string()).to_string();
        // The compiler underlines this whole statement, from its first token to its last.

        let judge = spanned(lint, span);
        let arguments = quote!(Torchpass, || #coin.spend());
        let verdict = quote_spanned!(span=> #judge::judge(#arguments););
        let message = quote! {
            #[must_use = #note]
            struct Torchpass;
            impl #lint::Loud for Torchpass {}
        };
        let statements = quote! {
            let #coin = #applies.and_future(#subject);
            #[allow(unused_results)]
            #verdict
        };
        Self {
            lint: lint.clone(),
            message,
            statements,
            subject: Subject::HostOnlyCode,
        }
    }

    /// The answer to whether a host check on `receiver` speaks for this machine. With none, it is yes.
    pub(crate) fn gate(&self, receiver: Option<&Place>) -> TokenStream {
        let lint = &self.lint;
        let is_authority = |it| {
            Owner::Either.has(
                lint,
                &quote!(#lint::Authority),
                &quote!(#lint::place(&raw const #it)),
            )
        };
        receiver.map_or(quote!(#lint::Warn), is_authority)
    }

    /// The probe, for [`dead_code`]. It warns only if `gate` answers yes.
    pub(crate) fn about(&self, place: Option<&TokenStream>, gate: &TokenStream) -> TokenStream {
        let Self {
            lint,
            message,
            statements,
            ..
        } = self;
        let (subject, applies, place) = (subject(), applies(), place.into_iter());
        quote!({
            #message
            #(let #subject = #lint::place(&raw const #place);)*
            let #applies = #gate;
            #statements
        })
    }
}

/// Passes `value` through a function that returns it, and gives its type to the question.
pub(crate) fn watch(value: &mut Expr, receiver: Option<&Place>, question: &Question) {
    let Question {
        lint,
        message,
        statements,
        ..
    } = question;
    let (subject, applies, gate) = (subject(), applies(), question.gate(receiver));
    let answer = match receiver {
        None => quote!(::core::option::Option::Some(#gate)),
        Some(_) => never_some(lint, &quote!(), &gate),
    };
    // Outside the closure, the message has the same path in a copy of this code.
    let probe = quote!({ #message |#subject, #applies| { #statements } });
    pass_through(quote!(#lint::watch), value, [answer, probe]);
}

/// A `None` that has the type of `Some(value)`, after `statements` that never run.
pub(crate) fn never_some(
    lint: &TokenStream,
    statements: &TokenStream,
    value: &TokenStream,
) -> TokenStream {
    quote! {
        if false {
            #lint::never();
            #[allow(unreachable_code)]
            {
                #statements
                ::core::option::Option::Some(#value)
            }
        } else {
            ::core::option::Option::None
        }
    }
}

/// Makes `value` the first argument of a call that covers the same text, so that Clippy quotes it rightly.
pub(crate) fn pass_through(
    function: TokenStream,
    value: &mut Expr,
    others: impl IntoIterator<Item = TokenStream>,
) {
    let mut spans = value.to_token_stream().into_iter().map(|it| it.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    let function = spanned(&function, first);
    let mut call: syn::ExprCall = parse_quote!(#function());
    call.paren_token = syn::token::Paren(spans.last().unwrap_or(first));
    call.args.push(mem::replace(value, Expr::PLACEHOLDER));
    call.args.extend(others.into_iter().map(Expr::Verbatim));
    *value = call.into();
}

fn spanned(path: &TokenStream, span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        // Its span is what tells `$crate` which crate it is.
        if token.to_string() != "$crate" {
            token.set_span(span);
        }
        token
    };
    path.clone().into_iter().map(moved).collect()
}

/// A statement that holds `probes` and never runs them. `attributes` are the next statement's.
pub(crate) fn dead_code(
    lint: &TokenStream,
    probes: &[TokenStream],
    attributes: &[Attribute],
) -> Option<Stmt> {
    let inherited = attributes.iter().filter_map(|it| match &it.meta {
        Meta::List(list) if list.path.is_ident("cfg") => Some(quote!(#[#list])),
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            let lints = &list.tokens;
            Some(quote!(#[allow(#lints)]))
        }
        _ => None,
    });
    let statement = quote! {
        #(#inherited)*
        #[allow(unreachable_code, clippy::diverging_sub_expression)]
        if false {
            #lint::never();
            #(#probes)*
        }
    };
    (!probes.is_empty()).then(|| Stmt::Expr(Expr::Verbatim(statement), None))
}

/// Allows the style lints that would judge a function by the shape that its probes give it.
pub(crate) fn excuses() -> Attribute {
    parse_quote! {
        #[allow(
            clippy::branches_sharing_code,
            clippy::option_if_let_else,
            clippy::or_fun_call,
            clippy::single_match_else,
            clippy::unit_arg
        )]
    }
}

/// Turns `expr` into a block that starts with `statement`.
pub(crate) fn prepend(statement: Stmt, expr: &mut Expr) {
    let mut block: syn::ExprBlock = parse_quote!({});
    let tail = Stmt::Expr(mem::replace(expr, Expr::PLACEHOLDER), None);
    block.block.stmts = vec![statement, tail];
    *expr = block.into();
}
