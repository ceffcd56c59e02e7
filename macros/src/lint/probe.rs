//! The tokens of probes. `runtime/src/lint` explains how they become warnings.
//!
//! `lint` is always the path of that module. A question is a few statements that may name two
//! variables: a reference to the subject, and the answer to "is this host-only code?".

use std::mem;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{
    Attribute, Expr, Member, Meta, Stmt, Type, ext::IdentExt, parse_quote, spanned::Spanned,
};

use super::{code::Lint, scope::Place};

/// What a probe asks.
pub(super) struct Question {
    statements: TokenStream,
    pub(super) needs_host: bool,
}

impl Question {
    fn on_the_host(statements: TokenStream) -> Self {
        Self {
            statements,
            needs_host: true,
        }
    }
}

fn subject() -> Ident {
    Ident::new("__torchpass_subject", Span::mixed_site())
}

fn on_host() -> Ident {
    Ident::new("__torchpass_on_host", Span::mixed_site())
}

/// The mark that says that `code` applies to a struct's field.
pub(super) fn watched(lint: &TokenStream, field: &Member, code: Lint) -> TokenStream {
    let name = match field {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    };
    // FNV-1a, since a string cannot be a const parameter.
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    let number = code as u8;
    quote!(#lint::Watched<#hash, #number>)
}

/// The call that warns. The compiler underlines its name, so that gets the user's span.
fn say(message: &str, span: Span) -> TokenStream {
    let method = Ident::new(message, span);
    quote!(.#method();)
}

fn span_of(field: &Member) -> Span {
    match field {
        Member::Named(name) => name.span(),
        Member::Unnamed(position) => position.span,
    }
}

/// Warns if the code is host-only.
pub(super) fn warning(message: &str, span: Span) -> Question {
    let (on_host, say) = (on_host(), say(message, span));
    Question::on_the_host(quote!(#on_host #say))
}

/// Where to look for the struct that a field belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Subject,
    /// What the subject points to.
    Target,
    Either,
}

/// TP001 and TP003, as far as they are wanted. A timer that is written gets only the second.
pub(super) fn plain_field(
    lint: &TokenStream,
    field: &Member,
    owner: Owner,
    as_written: bool,
    as_timer: bool,
) -> Option<Question> {
    let (subject, on_host) = (subject(), on_host());
    let ask = match owner {
        Owner::Subject => quote!(itself_has),
        Owner::Target => quote!(points_to),
        Owner::Either => quote!(has),
    };
    let applies = |code| {
        let mark = watched(lint, field, code);
        quote!(#on_host.and(#lint::#ask::<#mark, _>(#subject).torchpass_answer()))
    };
    let is_plain_timer = applies(Lint::PlainTimer);
    let is_plain_timer = quote! {
        #is_plain_timer.and_holds::<#lint::Timers, _>(&raw const (*#subject).#field).torchpass_answer()
    };
    let timer = as_timer.then(|| {
        let say = say("plain_timer", span_of(field));
        quote!(#is_plain_timer #say)
    });
    let written = as_written.then(|| {
        let (is_plain, say) = (
            applies(Lint::PlainField),
            say("plain_field", span_of(field)),
        );
        quote!(#is_plain.and(#is_plain_timer.opposite()) #say)
    });
    (as_timer || as_written).then(|| Question::on_the_host(quote!(#timer #written)))
}

/// TP002.
pub(super) fn plain_player(lint: &TokenStream, field: &Member, ty: &Type) -> TokenStream {
    let span = match field {
        Member::Named(name) => name.span(),
        Member::Unnamed(_) => ty.span(),
    };
    let say = say("plain_player", span);
    quote!(#lint::holds::<#lint::Players, #ty>().torchpass_answer() #say)
}

/// TP005.
pub(super) fn synced_field(lint: &TokenStream, field: &Member) -> Question {
    let (subject, say) = (subject(), say("write_after_await", span_of(field)));
    let mark = watched(lint, field, Lint::WriteAfterAwait);
    Question {
        statements: quote!(#lint::points_to::<#mark, _>(#subject).torchpass_answer() #say),
        needs_host: false,
    }
}

/// Warns if the subject is our `Context`, and not some other type with a method of the same name.
pub(super) fn scheduler(lint: &TokenStream, message: &str, span: Span) -> Question {
    let (subject, on_host, say) = (subject(), on_host(), say(message, span));
    let is_ours = quote!(#lint::has::<#lint::Scheduler, _>(#subject).torchpass_answer());
    Question::on_the_host(quote!(#on_host.and(#is_ours) #say))
}

/// Warns if the subject is a future.
pub(super) fn future(lint: &TokenStream, span: Span) -> Question {
    let (subject, on_host) = (subject(), on_host());
    let coin = Ident::new("__torchpass_coin", Span::mixed_site());
    // The compiler underlines this whole statement, from its first token to its last.
    let at_user = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    let judge: TokenStream = lint.clone().into_iter().map(at_user).collect();
    let closure = quote!(|| #coin.spend());
    let verdict = quote_spanned!(span=> #judge::judge(#closure););
    Question::on_the_host(quote! {
        let #coin = #on_host.and_future(#subject);
        #[allow(unused_results)]
        #verdict
    })
}

/// Whether the receiver of a host check speaks for this machine.
fn is_authority(lint: &TokenStream, receiver: &Place) -> TokenStream {
    quote!(#lint::has::<#lint::Authority, _>(#lint::place(&raw const #receiver)).torchpass_answer())
}

/// A probe for [`dead_code`].
pub(super) fn at_anchor(
    lint: &TokenStream,
    place: Option<&Place>,
    receiver: Option<&Place>,
    question: &Question,
) -> TokenStream {
    let (subject, on_host, statements) = (subject(), on_host(), &question.statements);
    let place = place.iter();
    let answer = receiver.map_or(quote!(#lint::Warn), |it| is_authority(lint, it));
    quote! {
        #(let #subject = #lint::place(&raw const #place);)*
        let #on_host = #answer;
        #statements
    }
}

/// Passes `value` through a function that returns it, and gives its type to the question.
pub(super) fn watch(
    lint: &TokenStream,
    value: &mut Expr,
    receiver: Option<&Place>,
    question: &Question,
) {
    let (subject, on_host, statements) = (subject(), on_host(), &question.statements);
    let answer = match receiver.map(|receiver| is_authority(lint, receiver)) {
        None => quote!(::core::option::Option::Some(#lint::Warn)),
        Some(answer) => quote! {
            if false {
                #lint::never();
                #[allow(unreachable_code)]
                let #on_host = #answer;
                ::core::option::Option::Some(#on_host)
            } else {
                ::core::option::Option::None
            }
        },
    };
    let mut watch: syn::ExprCall = parse_quote!(#lint::watch());
    watch.args.extend([
        mem::replace(value, Expr::PLACEHOLDER),
        Expr::Verbatim(answer),
        Expr::Verbatim(quote!(|#subject, #on_host| { #statements })),
    ]);
    *value = watch.into();
}

/// A statement that holds `probes` and never runs them. `attributes` are the next statement's.
pub(super) fn dead_code(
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
pub(super) fn excuses() -> Attribute {
    parse_quote! {
        #[allow(
            clippy::branches_sharing_code,
            clippy::option_if_let_else,
            clippy::or_fun_call,
            clippy::single_match_else
        )]
    }
}

/// Turns `expr` into a block that starts with `statement`.
pub(super) fn prepend(statement: Stmt, expr: &mut Expr) {
    let mut block: syn::ExprBlock = parse_quote!({});
    let tail = Stmt::Expr(mem::replace(expr, Expr::PLACEHOLDER), None);
    block.block.stmts = vec![statement, tail];
    *expr = block.into();
}
