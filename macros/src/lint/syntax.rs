//! Small questions about syntax, and the names that the lints know.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{
    Attribute, BinOp, Expr, ExprMethodCall, Macro, Token,
    punctuated::Punctuated,
    visit::{self, Visit},
};

/// The expression inside any parentheses, visible or left by a `macro_rules!`.
pub(super) fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        _ => expr,
    }
}

pub(super) fn variable(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The last name in a path.
pub(super) fn last_name(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Path(path) => Some(&path.path.segments.last()?.ident),
        _ => None,
    }
}

/// The function or method that `expr` calls. A constructor such as `Some` is neither.
pub(super) fn callee(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::MethodCall(call) => Some(&call.method),
        Expr::Call(call) => {
            last_name(&call.func).filter(|name| name.to_string().starts_with(char::is_lowercase))
        }
        _ => None,
    }
}

/// Whether `expr` makes a value of a type that it names, as `Pool(1)` and `Pool::new()` do.
pub(super) fn constructs(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Struct(_) => true,
        Expr::Call(call) => matches!(peel(&call.func), Expr::Path(function) if {
            let mut names = function.path.segments.iter();
            names.any(|it| it.ident.to_string().starts_with(char::is_uppercase))
        }),
        _ => false,
    }
}

/// Whether the code under these attributes may be left out of the build.
pub(super) fn is_conditional(attributes: &[Attribute]) -> bool {
    let mut paths = attributes.iter().map(Attribute::path);
    paths.any(|path| path.is_ident("cfg") || path.is_ident("cfg_attr"))
}

pub(super) fn arguments(call: &Expr) -> impl Iterator<Item = &Expr> {
    let arguments = match call {
        Expr::MethodCall(call) => Some(&call.args),
        Expr::Call(call) => Some(&call.args),
        _ => None,
    };
    arguments.into_iter().flatten()
}

/// Every identifier in `tokens`, at any depth.
pub(super) fn idents(tokens: TokenStream) -> Vec<Ident> {
    let inside = |token| match token {
        TokenTree::Ident(ident) => vec![ident],
        TokenTree::Group(group) => idents(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}

/// The name in `expr`, if it is written like a `static`: in capitals, and not under a type.
pub(super) fn static_name(expr: &Expr) -> Option<&Ident> {
    let Expr::Path(path) = peel(expr) else {
        return None;
    };
    let mut names = path.path.segments.iter().rev().map(|it| &it.ident);
    let name = names.next()?;
    let text = name.to_string();
    let capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    let under_type = names.any(|parent| parent.to_string().starts_with(char::is_uppercase));
    (capitals && !under_type && path.qself.is_none()).then_some(name)
}

pub(super) fn is_compound_assignment(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// Whether a word of `list` is `name`. A word may start or end with a `*`.
fn is_listed(name: &Ident, list: &str) -> bool {
    let name = name.to_string();
    list.split_whitespace().any(|word| {
        word == name
            || word
                .strip_suffix('*')
                .is_some_and(|it| name.starts_with(it))
            || word.strip_prefix('*').is_some_and(|it| name.ends_with(it))
    })
}

/// Whether a method is known by its name to change its receiver.
pub(super) fn mutates(call: &ExprMethodCall, result_is_dropped: bool) -> bool {
    const ALWAYS: &str = "*_mut append clear clone_from compare_exchange* copy_from_slice dedup* \
        drain entry extend_from_* fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub \
        fetch_update fetch_xor get_or_insert* insert pop pop_* push push_* remove retain shuffle \
        sort sort_* split_off swap_remove";
    const WITH_ARGUMENTS: &str = "set store swap";
    const WITHOUT_ARGUMENTS: &str = "take write";
    // These also name methods that return a changed copy, such as `str::replace`.
    const AS_A_STATEMENT: &str =
        "add extend fill replace reset resize reverse rotate_* set_* tick toggle truncate";

    let name = &call.method;
    is_listed(name, ALWAYS)
        || (result_is_dropped && is_listed(name, AS_A_STATEMENT))
        || match call.args.len() {
            0 => is_listed(name, WITHOUT_ARGUMENTS),
            _ => is_listed(name, WITH_ARGUMENTS),
        }
}

/// Whether writing to a method's result writes to its receiver.
pub(super) fn gives_access(method: &Ident) -> bool {
    is_listed(method, "expect get lock try_lock unwrap unwrap_or_else")
}

/// Whether a method is known by its name to hand on a value made elsewhere, or to give plain data.
pub(super) fn starts_no_work(method: &Ident) -> bool {
    const HANDS_ON: &str = "*_mut as_* clone expect into remove take unwrap*";
    const PLAIN: &str = "abs clamp cmp len max min now sender this to_owned to_string";
    is_listed(method, HANDS_ON) || is_listed(method, PLAIN)
}

/// Whether a function runs a future to its end, so that nothing is left waiting.
pub(super) fn blocks(function: &Ident) -> bool {
    is_listed(function, "block_on now_or_never poll_once")
}

/// Whether `call` is `tokio::spawn` or one of its kin, by its path.
pub(super) fn is_tokio_spawn(call: &Expr) -> bool {
    let Expr::Call(call) = call else { return false };
    let Expr::Path(function) = peel(&call.func) else {
        return false;
    };
    let mut names = function.path.segments.iter().map(|it| &it.ident);
    let kin = "spawn spawn_blocking spawn_local";
    names.next_back().is_some_and(|name| is_listed(name, kin))
        && names.next().is_some_and(|root| root == "tokio")
}

fn is_macro(call: &Macro, list: &str) -> bool {
    let name = call.path.segments.last();
    name.is_some_and(|name| is_listed(&name.ident, list))
}

pub(super) fn never_returns(call: &Macro) -> bool {
    is_macro(call, "bail panic todo unimplemented unreachable")
}

/// The arguments of a macro that is known to take plain expressions.
pub(super) fn macro_arguments(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    let known = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq debug_assert_ne \
        eprint eprintln format panic print println vec write writeln";
    is_macro(call, known)
        .then(|| call.parse_body_with(Punctuated::parse_terminated).ok())
        .flatten()
}

/// Whether a second copy of `expr` would have the same types as the first. A closure would not.
pub(super) fn can_repeat(expr: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Closure(_) | Expr::Verbatim(_) => self.0 = false,
                Expr::Macro(call) => {
                    let arguments = macro_arguments(&call.mac);
                    self.0 &= arguments.is_some_and(|all| all.iter().all(can_repeat));
                }
                _ => visit::visit_expr(self, expr),
            }
        }
        fn visit_block(&mut self, _: &syn::Block) {
            self.0 = false;
        }
    }
    let mut search = Search(true);
    search.visit_expr(expr);
    search.0
}

/// Whether running `expr` may wait. Awaits inside closures and async blocks do not count.
pub(super) fn awaits(expr: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Await(_) => self.0 = true,
                Expr::Async(_) | Expr::Closure(_) => {}
                _ => visit::visit_expr(self, expr),
            }
        }
        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}

/// The attributes written before `expr`. Those of `a = b` are parsed as part of `a`.
pub(super) fn leading_attributes(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                Expr::Assign(it) => if it.attrs.is_empty() {
                    leading_attributes(&mut it.left)
                } else {
                    Some(&mut it.attrs)
                },
                Expr::Binary(it) => if it.attrs.is_empty() {
                    leading_attributes(&mut it.left)
                } else {
                    Some(&mut it.attrs)
                },
                Expr::Cast(it) => leading_attributes(&mut it.expr),
                $(Expr::$variant(it) => Some(&mut it.attrs),)*
                _ => None,
            }
        };
    }
    of! {
        Array Async Await Block Break Call Closure Const Continue Field ForLoop Group If Index Infer
        Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct
        Try Tuple Unary Unsafe While
    }
}
