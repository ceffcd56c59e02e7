//! Guesses what a value is, from the types that are written near it. Only the compiler knows.

use quote::ToTokens;
use syn::{Expr, Member, Pat, PatType, Stmt, Type};

use super::{Facts, Origin, Walker};
use crate::{
    known,
    program::{Callees, Types},
    rules::{self, Local},
    syntax::{self, peel},
};

impl Walker<'_> {
    /// Brings a pattern's variables into scope.
    pub(crate) fn bind(&mut self, pattern: &Pat, mut origin: Origin) {
        let mut whole = pattern;
        if let Pat::Type(typed) = pattern {
            let written = self.typed(&typed.ty);
            origin.ours |= written.ours;
            (origin.typed, origin.written, origin.types) =
                (written.typed, written.written, written.types);
            whole = &typed.pat;
        }
        let source = origin
            .source
            .take()
            .or_else(|| origin.written.as_ref().map(super::Snippet::of_type));
        if !matches!(whole, Pat::Ident(name) if name.mutability.is_none()) {
            origin.facts = Facts::default();
        }
        if !matches!(whole, Pat::Ident(_)) {
            origin.written = None;
            origin.types = origin.types.contents();
        }
        for name in syntax::bound_names(whole) {
            let mut origin = origin.clone();
            if let Some(part) = rules::Binding::find(whole, name) {
                origin.types = self.site.field(
                    Types::union([self.site.written(part.owner), origin.types]),
                    &part.field,
                );
                origin.part = source.as_ref().and_then(|source| part.of(source));
            }
            self.scope.bind_name(name.clone(), origin);
        }
    }

    /// Brings in a parameter of a closure that has this body, or the one at `position` of the function.
    pub(crate) fn parameter(
        &mut self,
        parameter: &mut PatType,
        body: &[Stmt],
        position: Option<usize>,
    ) {
        let allowed = self
            .allowed
            .and_take(&mut parameter.attrs, &mut self.errors);
        let types = self.site.expand(self.site.written(&parameter.ty));
        let may_be_code = ["Fn", "FnMut", "FnOnce", "fn", "IntoScheduleConfigs"]
            .iter()
            .any(|it| types.mentions(it));
        let origin = Origin {
            local: Local::declared_by(parameter, &types, body, allowed),
            position: position.filter(|_| may_be_code),
            ..Origin::default()
        };
        self.bind(&Pat::Type(parameter.clone()), origin);
    }

    /// What is known of a variable of this type.
    pub(crate) fn typed(&self, ty: &Type) -> Origin {
        let words = syntax::idents(ty.to_token_stream());
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        Origin {
            typed: !has("_"),
            written: (!has("_") && !has("impl")).then(|| ty.clone()),
            ours: has("Context") || has("Session"),
            types: self.site.written(ty),
            ..Origin::default()
        }
    }

    /// What is known of variables that are bound to `value`.
    pub(crate) fn origin_of(&mut self, value: &Expr) -> Origin {
        Origin {
            is_new: syntax::constructs(value),
            reaches_static: rules::reaches_static(value).cloned(),
            facts: self.facts(value),
            source: self
                .lint
                .and_then(|lint| self.scope.snippet_of_value(value, lint)),
            ..self.contents_of(value)
        }
    }

    /// What is known of something that comes out of `value`, as a closure's argument may.
    pub(crate) fn contents_of(&self, value: &Expr) -> Origin {
        Origin {
            ours: self.is_ours(value),
            types: self.types_of(value),
            came_from: Some(self.source_types(value)),
            ..Origin::default()
        }
    }

    /// The types of the parameter that `expr` comes out of, through any fields, methods and variables.
    pub(crate) fn source_types(&self, expr: &Expr) -> Types {
        match peel(expr) {
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::MethodCall(syn::ExprMethodCall {
                receiver: inner, ..
            })
            | Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Try(syn::ExprTry { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => self.source_types(inner),
            other => self
                .scope
                .origin(other)
                .map(|it| it.came_from.as_ref().unwrap_or(&it.types).clone())
                .unwrap_or_default(),
        }
    }

    /// Guesses whether `expr` is a `Context` or a `Session`.
    pub(crate) fn is_ours(&self, expr: &Expr) -> bool {
        let is_our_name = |name: &proc_macro2::Ident| {
            matches!(
                name.to_string().rsplit('_').next(),
                Some("cx" | "ctx" | "context" | "session")
            )
        };
        match peel(expr) {
            Expr::MethodCall(call) => {
                let hands_on = ["unwrap", "expect", "as_ref", "as_mut", "as_deref"]
                    .iter()
                    .any(|it| call.method == it);
                let fetches = call
                    .turbofish
                    .as_ref()
                    .is_some_and(|it| self.site.written(it).mentions("Session"));
                if hands_on {
                    self.is_ours(&call.receiver)
                } else {
                    fetches || is_our_name(&call.method)
                }
            }
            Expr::Try(attempt) => self.is_ours(&attempt.expr),
            Expr::Reference(borrow) => self.is_ours(&borrow.expr),
            Expr::Field(access) => {
                let types = self.types_of(expr);
                matches!(&access.member, Member::Named(it) if is_our_name(it))
                    || (types.is_exact()
                        && (types.mentions("Context") || types.mentions("Session")))
            }
            other => {
                self.scope.origin(other).is_some_and(|origin| origin.ours)
                    || syntax::last_name(other).is_some_and(is_our_name)
            }
        }
    }

    /// The game's own functions that `expr` may call, or name.
    pub(crate) fn callees(&self, expr: &Expr) -> Callees {
        match peel(expr) {
            Expr::MethodCall(call) => self.site.method(call, || self.types_of(&call.receiver)),
            Expr::Call(call) => self.callees(&call.func),
            Expr::Path(path) if self.scope.origin(expr).is_none() => self.site.path(path),
            _ => Callees::default(),
        }
    }

    pub(crate) fn types_of(&self, expr: &Expr) -> Types {
        let all = |values: &mut dyn Iterator<Item = &Expr>| {
            Types::union(values.map(|it| self.types_of(it)))
        };
        match peel(expr) {
            Expr::Path(path) => match self.scope.origin(expr) {
                Some(origin) => origin.types.clone(),
                None => self.site.written(path).vague(),
            },
            Expr::Field(access) => self.site.field(self.types_of(&access.base), &access.member),
            Expr::Struct(value) => self.site.written(&value.path),
            Expr::Cast(cast) => self.site.written(&cast.ty),
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. }) => self.types_of(expr),
            Expr::Unary(deref) => self.types_of(&deref.expr).contents(),
            Expr::Await(wait) => self.types_of(&wait.base).vague(),
            Expr::Index(index) => self.types_of(&index.expr).vague(),
            Expr::Closure(closure) => self.types_of(&closure.body).vague(),
            Expr::Macro(call) => {
                all(&mut known::macro_arguments(&call.mac).iter().flatten()).vague()
            }
            Expr::Block(block) => self.types_of_block(&block.block),
            Expr::If(it) => Types::union([
                self.types_of_block(&it.then_branch),
                all(&mut it.else_branch.iter().map(|(_, it)| &**it)),
            ]),
            Expr::Match(it) => all(&mut it
                .arms
                .iter()
                .map(|arm| &*arm.body)
                .filter(|it| !matches!(it, Expr::Return(_)))),
            Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                self.types_of(&call.receiver)
            }
            Expr::Call(call)
                if known::makes_its_own_type(call) && self.callees(expr).functions.is_empty() =>
            {
                Types::union([self.types_of(&call.func), all(&mut call.args.iter())]).foreign()
            }
            Expr::Tuple(tuple) => all(&mut tuple.elems.iter()),
            Expr::Array(array) => all(&mut array.elems.iter()),
            Expr::Call(call) => self.result_of(&self.callees(expr), || {
                Types::union([self.types_of(&call.func), all(&mut call.args.iter())])
            }),
            Expr::MethodCall(call) => {
                let receiver = self.types_of(&call.receiver);
                let callees = self.site.method(call, || receiver.clone());
                self.result_of(&callees, || {
                    Types::union([
                        receiver,
                        self.site.written(&call.turbofish),
                        all(&mut call.args.iter()),
                    ])
                })
            }
            _ => Types::default(),
        }
    }

    fn types_of_block(&self, block: &syn::Block) -> Types {
        match &block.stmts[..] {
            [Stmt::Expr(value, None)] => self.types_of(value),
            [.., Stmt::Expr(value, None)] => self.types_of(value).vague(),
            _ => Types::default(),
        }
    }

    /// What a call returns. Unless that is written out, it may be made of any of its `operands`.
    fn result_of(&self, callees: &Callees, operands: impl FnOnce() -> Types) -> Types {
        match self.site.returned_by(callees) {
            Some(types) if types.is_exact() => types,
            declared => Types::union(declared.into_iter().chain([operands()])).vague(),
        }
    }
}
