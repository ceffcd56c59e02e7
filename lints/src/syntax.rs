//! Small questions about syntax.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{
    Attribute, BinOp, Expr, Item, Macro, Member, Path, Type,
    visit::{self, Visit},
};

use crate::{code::is_allow, known};

/// The expression inside any parentheses, visible or left by a `macro_rules!`.
pub(crate) fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        _ => expr,
    }
}

pub(crate) fn variable(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The last name in a path.
pub(crate) fn last_name(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Path(path) => Some(&path.path.segments.last()?.ident),
        _ => None,
    }
}

/// The function or method that `expr` calls. A constructor such as `Some` is neither.
pub(crate) fn callee(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::MethodCall(call) => Some(&call.method),
        Expr::Call(call) => {
            last_name(&call.func).filter(|name| name.to_string().starts_with(char::is_lowercase))
        }
        _ => None,
    }
}

/// Whether `expr` makes a value of a type that it names, as `Pool(1)` and `Pool::new()` do.
pub(crate) fn constructs(expr: &Expr) -> bool {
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
pub(crate) fn is_conditional(attributes: &[Attribute]) -> bool {
    let mut paths = attributes.iter().map(Attribute::path);
    paths.any(|path| path.is_ident("cfg") || path.is_ident("cfg_attr"))
}

pub(crate) fn arguments(call: &Expr) -> impl Iterator<Item = &Expr> {
    let arguments = match call {
        Expr::MethodCall(call) => Some(&call.args),
        Expr::Call(call) => Some(&call.args),
        _ => None,
    };
    arguments.into_iter().flatten()
}

/// Every identifier in `tokens`, at any depth, but for those of lifetimes.
pub(crate) fn idents(tokens: TokenStream) -> Vec<Ident> {
    let (mut idents, mut is_lifetime) = (Vec::new(), false);
    for token in tokens {
        let is_tick = matches!(&token, TokenTree::Punct(it) if it.as_char() == '\'');
        match token {
            TokenTree::Ident(ident) if !is_lifetime => idents.push(ident),
            TokenTree::Group(group) => idents.extend(self::idents(group.stream())),
            _ => {}
        }
        is_lifetime = is_tick;
    }
    idents
}

/// The name in `expr`, if it is written like a `static`: in capitals, and not under a type.
pub(crate) fn static_name(expr: &Expr) -> Option<&Ident> {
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

pub(crate) fn is_compound_assignment(operator: BinOp) -> bool {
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

/// The names in a path, without their type arguments.
pub(crate) fn names(path: &Path) -> Vec<String> {
    path.segments
        .iter()
        .map(|it| it.ident.to_string())
        .collect()
}

/// Whether a name is written like that of a type or a variant.
pub(crate) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// The last name in a type's path, behind any references.
pub(crate) fn type_name(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Path(path) => Some(&path.path.segments.last()?.ident),
        Type::Reference(inner) => type_name(&inner.elem),
        Type::Paren(inner) => type_name(&inner.elem),
        Type::Group(inner) => type_name(&inner.elem),
        _ => None,
    }
}

pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// What a copy of an expression is good for, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Copying {
    /// It may define something, or hold what we cannot read.
    Unsafe,
    /// It builds, but its closures are of other types than the first ones.
    OtherTypes,
    /// It has the same types, in the same function or closure.
    SameTypes,
    /// It has the same types wherever its variables can be named.
    Portable,
}

impl Copying {
    pub(crate) fn of(expr: &Expr) -> Self {
        let mut worst = Self::Portable;
        worst.visit_expr(expr);
        worst
    }

    fn at_best(&mut self, limit: Self) {
        *self = limit.min(*self);
    }
}

impl Visit<'_> for Copying {
    fn visit_expr(&mut self, expr: &Expr) {
        self.at_best(match expr {
            Expr::Verbatim(_) => Self::Unsafe,
            Expr::Closure(_) => Self::OtherTypes,
            Expr::Await(_)
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::Match(_)
            | Expr::Return(_)
            | Expr::Try(_) => Self::SameTypes,
            _ => Self::Portable,
        });
        visit::visit_expr(self, expr);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.at_best(Self::OtherTypes);
        visit::visit_block(self, block);
    }

    fn visit_macro(&mut self, call: &Macro) {
        // A format string names variables that no search would find.
        self.at_best(Self::SameTypes);
        match known::macro_arguments(call) {
            Some(arguments) => arguments.iter().for_each(|it| self.visit_expr(it)),
            None => self.at_best(Self::Unsafe),
        }
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if is_allow(attribute) {
            self.at_best(Self::Unsafe);
        }
    }

    fn visit_item(&mut self, _: &Item) {
        self.at_best(Self::Unsafe);
    }
}

/// The names that a pattern may bind.
pub(crate) fn bound_names(pattern: &syn::Pat) -> Vec<&Ident> {
    bindings(pattern).into_iter().map(|it| &it.ident).collect()
}

pub(crate) fn bindings(pattern: &syn::Pat) -> Vec<&syn::PatIdent> {
    struct Search<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> Visit<'a> for Search<'a> {
        fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
            // `None` and `MAX` parse as bindings too.
            if !is_capitalised(&pattern.ident.to_string()) {
                self.0.push(pattern);
            }
            visit::visit_pat_ident(self, pattern);
        }
    }
    let mut search = Search(Vec::new());
    search.visit_pat(pattern);
    search.0
}

/// The single names that `expr` uses as values: variables, and perhaps functions.
pub(crate) fn variables(expr: &Expr) -> Vec<&Ident> {
    struct Search<'a>(Vec<&'a Ident>);
    impl<'a> Visit<'a> for Search<'a> {
        fn visit_expr_path(&mut self, path: &'a syn::ExprPath) {
            self.0.extend(path.path.get_ident());
        }
    }
    let mut search = Search(Vec::new());
    search.visit_expr(expr);
    search.0
}

/// Whether running `expr` may wait. Awaits inside closures and async blocks do not count.
pub(crate) fn awaits(expr: &Expr) -> bool {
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
pub(crate) fn leading_attributes(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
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
