//! Reads conditions: what does it say about this machine if one is true, or false?
//!
//! An `Option` or a `Result` counts as true if it holds a value.

use syn::{BinOp, Expr, ExprBinary, ExprMethodCall, Lit, Pat, Stmt, UnOp};

use super::{Facts, Gate, Origin, Side, Walker};
use crate::{
    program::{Callees, Certainty},
    syntax::{self, last_name, peel},
};

impl Walker<'_> {
    pub(crate) fn facts(&mut self, condition: &Expr) -> Facts {
        match peel(condition) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                self.facts(&unary.expr).negated()
            }
            Expr::Binary(binary) => self.facts_of_operation(binary),
            Expr::Let(test) => self.facts_of_match(&test.expr, &test.pat),
            Expr::MethodCall(call) => self.facts_of_method(call),
            Expr::Call(call) => match last_name(&call.func) {
                Some(name) if name == "Some" || name == "Ok" => Facts::constant(true),
                Some(name) if name == "Err" => Facts::constant(false),
                Some(name) => {
                    let callees = self.callees(condition);
                    match name == "is_host" && call.args.is_empty() {
                        true => Facts::host_when_true(Gate::DECLARED),
                        false => self.site.summary(&callees).implied.into(),
                    }
                }
                None => Facts::default(),
            },
            Expr::Block(block) => match &block.block.stmts[..] {
                [Stmt::Expr(value, None)] => self.facts(value),
                _ => Facts::default(),
            },
            Expr::Macro(call) if call.mac.path.is_ident("matches") => {
                let as_match = |arguments| syn::parse2(arguments).ok();
                let parsed = call
                    .mac
                    .parse_body_with(|input: syn::parse::ParseStream<'_>| {
                        let (value, _, arm) = (
                            input.parse::<Expr>()?,
                            input.parse::<syn::Token![,]>()?,
                            input.parse::<proc_macro2::TokenStream>()?,
                        );
                        Ok(as_match(quote::quote!(#arm => ())).map(|arm: syn::Arm| (value, arm)))
                    });
                parsed
                    .ok()
                    .flatten()
                    .map(|(value, arm)| self.facts_of_arm(&value, &arm))
                    .unwrap_or_default()
            }
            other if last_name(other).is_some_and(|it| it == "None") => Facts::constant(false),
            other => boolean(other).map_or_else(|| self.scope.facts(other), Facts::constant),
        }
    }

    /// What it says if `value` matches `pattern`, or does not.
    pub(crate) fn facts_of_match(&mut self, value: &Expr, pattern: &Pat) -> Facts {
        match (peel(value), pattern) {
            (_, Pat::Lit(literal)) => match &literal.lit {
                Lit::Bool(wanted) if wanted.value => self.facts(value),
                Lit::Bool(_) => self.facts(value).negated(),
                _ => Facts::default(),
            },
            (_, Pat::TupleStruct(it)) if it.path.is_ident("Some") || it.path.is_ident("Ok") => {
                Facts::only_when_true(self.facts(value).when_true)
            }
            (_, Pat::Ident(it)) if it.ident == "None" => {
                Facts::only_when_true(self.facts(value).when_true).negated()
            }
            (Expr::Tuple(values), Pat::Tuple(patterns))
                if values.elems.len() == patterns.elems.len() =>
            {
                std::iter::zip(&values.elems, &patterns.elems)
                    .filter(|(_, pattern)| !matches!(pattern, Pat::Wild(_)))
                    .map(|(value, pattern)| self.facts_of_match(value, pattern))
                    .reduce(Facts::and)
                    .unwrap_or_default()
            }
            _ => Facts::default(),
        }
    }

    /// What the result of a function says, if it is given what `inputs` describes.
    pub(crate) fn facts_of_function(&mut self, function: &Expr, inputs: &Origin) -> Facts {
        match peel(function) {
            Expr::Closure(closure) => self.supposing(&closure.inputs, inputs, &closure.body),
            Expr::Path(path) => {
                let callees = self.site.path(path);
                let is_host = last_name(function).is_some_and(|name| {
                    self.site
                        .expand(self.site.written(name))
                        .mentions("is_host")
                });
                // Bevy's condition, or `Session::is_host`. A `Player` has one too.
                let is_ours = !syntax::names(&path.path).iter().any(|it| it == "Player");
                match callees.functions.is_empty() && is_host && is_ours {
                    true => Facts::host_when_true(Gate::DECLARED),
                    false => self.site.summary(&callees).implied.into(),
                }
            }
            _ => Facts::default(),
        }
    }

    fn supposing<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        origin: &Origin,
        condition: &Expr,
    ) -> Facts {
        let depth = self.scope.depth();
        for pattern in patterns {
            self.bind(pattern, origin.clone());
        }
        let facts = self.facts(condition);
        self.scope.leave(depth);
        facts
    }

    fn facts_of_arm(&mut self, value: &Expr, arm: &syn::Arm) -> Facts {
        let facts = self.facts_of_match(value, &arm.pat);
        match &arm.guard {
            Some((_, guard)) => {
                facts.and(self.supposing([&arm.pat], &self.contents_of(value), guard))
            }
            None => facts,
        }
    }

    fn facts_of_operation(&mut self, binary: &ExprBinary) -> Facts {
        let (left, right) = (&*binary.left, &*binary.right);
        match (binary.op, boolean(right)) {
            (BinOp::And(_), _) => self.facts(left).and(self.facts(right)),
            (BinOp::Or(_), _) => self.facts(left).or(self.facts(right)),
            (BinOp::Eq(_), Some(true)) | (BinOp::Ne(_), Some(false)) => self.facts(left),
            (BinOp::Eq(_), Some(false)) | (BinOp::Ne(_), Some(true)) => self.facts(left).negated(),
            (BinOp::Eq(_), None) => self.facts_of_equality(left, right),
            (BinOp::Ne(_), None) => self.facts_of_equality(left, right).negated(),
            _ => Facts::default(),
        }
    }

    /// `cx.me() == cx.host()` is a host check too.
    fn facts_of_equality(&self, left: &Expr, right: &Expr) -> Facts {
        let asks = |expr: &Expr, question: &str| matches!(peel(expr), Expr::MethodCall(call) if call.method == question && self.is_ours(&call.receiver));
        match (asks(left, "me") && asks(right, "host")) || (asks(left, "host") && asks(right, "me"))
        {
            true => Facts::host_when_true(Gate::DECLARED),
            false => Facts::default(),
        }
    }

    fn facts_of_method(&mut self, call: &ExprMethodCall) -> Facts {
        let (receiver, arguments) = (&*call.receiver, Vec::from_iter(&call.args));
        let callees = self.site.method(call, || self.types_of(receiver));
        let wrapped = self.site.summary(&callees).implied;
        if wrapped != Default::default() {
            return wrapped.into();
        }
        let contents = |walker: &mut Self, function| {
            walker.facts_of_function(function, &walker.contents_of(receiver))
        };
        match (call.method.to_string().as_str(), &arguments[..]) {
            ("is_host", []) => Facts::host_when_true(self.gate(receiver, &callees)),
            // The host is a proxy too, for what other players own.
            ("is_proxy", [_]) => {
                Facts::only_when_true(Side::Host(self.gate(receiver, &callees))).negated()
            }
            ("is_replay", []) => Facts::only_when_true(Side::Once).negated(),

            ("is_some" | "is_ok" | "ok", [])
            | ("then" | "then_some" | "ok_or" | "ok_or_else", [_]) => self.facts(receiver),
            ("is_none" | "is_err", []) => self.facts(receiver).negated(),
            ("read", []) if self.reads_players(receiver) => {
                Facts::only_when_true(Side::Host(Gate::DECLARED))
            }
            ("cloned" | "copied" | "enumerate" | "last" | "next", []) => self.facts(receiver),
            ("is_some_and" | "is_ok_and", [test]) => {
                self.absence(receiver, false).either(contents(self, test))
            }
            ("filter", [test]) => Facts::only_when_true(
                self.facts(receiver)
                    .when_true
                    .and(contents(self, test).when_true),
            ),
            ("is_none_or", [test]) => self.absence(receiver, true).either(contents(self, test)),
            ("map_or", [absent, test]) => self
                .facts(absent)
                .on(&self.side_without(receiver))
                .either(contents(self, test)),
            ("unwrap_or", [absent]) => self.facts(absent).either(self.facts_of_mapping(receiver)),
            ("unwrap_or_default", []) => {
                Facts::constant(false).either(self.facts_of_mapping(receiver))
            }
            _ => Facts::default(),
        }
    }

    /// What `value` says, as the result for an `option` that is empty.
    fn absence(&self, option: &Expr, value: bool) -> Facts {
        Facts::constant(value).on(&self.side_without(option))
    }

    /// A machine without a session is no client.
    fn side_without(&self, option: &Expr) -> Side {
        if self.is_ours(option) {
            Side::NoClient
        } else {
            Side::Any
        }
    }

    /// Only the host is sent what players say, so only it has any to read.
    fn reads_players(&self, reader: &Expr) -> bool {
        let types = self.site.expand(self.types_of(reader));
        types.mentions("MessageReader") && types.mentions("FromPlayer")
    }

    /// What the value within `option.map(test)` says.
    fn facts_of_mapping(&mut self, mapping: &Expr) -> Facts {
        match peel(mapping) {
            Expr::MethodCall(map) if map.method == "map" && map.args.len() == 1 => {
                self.facts_of_function(&map.args[0], &self.contents_of(&map.receiver))
            }
            _ => Facts::default(),
        }
    }

    /// The gate of a host check on `receiver`, which may be a call of the game's own `callees`.
    fn gate(&self, receiver: &Expr, callees: &Callees) -> Gate {
        let is_the_games = callees.certainty == Certainty::Certain && !callees.functions.is_empty();
        Gate {
            receiver: self.scope.place(receiver),
            trusted: match is_the_games {
                true => self.site.is_declared_to_know_host(callees),
                false => self.is_ours(receiver),
            },
        }
    }
}

fn boolean(expr: &Expr) -> Option<bool> {
    match peel(expr) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Bool(boolean),
            ..
        }) => Some(boolean.value),
        _ => None,
    }
}
