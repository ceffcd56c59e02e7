//! Walks a function body in the order in which it runs, keeping track of which machines get to each
//! point and whether they waited on the way.

use std::mem;

use proc_macro2::TokenStream;
use syn::{
    Attribute, BinOp, Block, Expr, ExprBinary, ExprClosure, ExprIf, ExprMatch, Local, Pat,
    Signature, Stmt, visit_mut::VisitMut,
};

use super::{
    Checker,
    code::Allowed,
    gate::{Facts, Side},
    probe,
    scope::{AnchorKind, Origin, Scope},
    syntax::{awaits, is_conditional, leading_attributes},
};

/// What holds at one point in a body.
#[derive(Clone, Default)]
pub(super) struct Flow {
    pub(super) side: Side,
    pub(super) awaited: bool,
    /// Nothing gets here, as after a `return`.
    pub(super) ended: bool,
}

impl Flow {
    fn given(&self, side: Side) -> Self {
        Self {
            side: self.side.clone().and(side),
            ..self.clone()
        }
    }

    /// What holds where branches that began here meet again.
    fn after(&self, branches: impl IntoIterator<Item = Self>) -> Self {
        let join = |left: Self, right: Self| Self {
            side: self.side.clone().and(left.side.or(right.side)),
            awaited: left.awaited || right.awaited,
            ended: false,
        };
        let arriving = branches.into_iter().filter(|branch| !branch.ended);
        arriving.reduce(join).unwrap_or_else(|| Self {
            ended: true,
            ..self.clone()
        })
    }
}

/// Checks one function. The rules that it applies on the way are in `rules` and `async_work`.
pub(super) struct Walker<'a> {
    pub(super) checker: &'a mut Checker,
    pub(super) scope: Scope,
    pub(super) flow: Flow,
    pub(super) allowed: Allowed,
    /// Whether the function has a probe yet.
    pub(super) probed: bool,
}

impl Walker<'_> {
    pub(super) fn function(&mut self, signature: &Signature, body: &mut Block) {
        for input in &signature.inputs {
            let typed = Origin {
                typed: true,
                ..Origin::default()
            };
            match input {
                syn::FnArg::Receiver(this) => self.scope.bind_name(this.self_token.into(), typed),
                syn::FnArg::Typed(input) => self.scope.bind(&Pat::Type(input.clone()), typed),
            }
        }
        self.block(body);
    }

    pub(super) fn block(&mut self, block: &mut Block) {
        let depth = self.scope.depth();
        for mut statement in mem::take(&mut block.stmts) {
            block.stmts.extend(self.statement(&mut statement));
            block.stmts.push(statement);
        }
        self.scope.leave(depth);
    }

    /// Walks a statement, and returns the dead code to put before it.
    fn statement(&mut self, statement: &mut Stmt) -> Option<Stmt> {
        let origin = match statement {
            Stmt::Local(local) => local.init.as_ref().map(|init| self.origin_of(&init.expr)),
            _ => None,
        };
        let mut attributes = attributes_of(statement).map(mem::take).unwrap_or_default();
        let probes = self.with_attributes(&mut attributes, |walker| {
            let depth = walker.scope.depth();
            walker.scope.enter_anchor(AnchorKind::Statement);
            match statement {
                Stmt::Local(local) => walker.local(local),
                Stmt::Expr(expr, Some(_)) => walker.dropped(expr),
                Stmt::Expr(expr, None) => walker.visit_expr_mut(expr),
                Stmt::Macro(call) => walker.macro_statement(&call.mac),
                Stmt::Item(item) => walker.checker.item(item, Side::Any, walker.allowed),
            }
            walker.scope.leave(depth)
        });
        if let Stmt::Local(local) = statement {
            let mut origin = origin.unwrap_or_default();
            if is_conditional(&attributes) {
                origin.facts = Facts::default();
            }
            self.scope.bind(&local.pat, origin);
        }
        let dead_code = probe::dead_code(&self.checker.lint, &probes, &attributes);
        if let Some(own) = attributes_of(statement) {
            *own = attributes;
        }
        dead_code
    }

    fn local(&mut self, local: &mut Local) {
        let Some(init) = &mut local.init else { return };
        let facts = Facts::of_match(&init.expr, &local.pat, &self.scope);
        self.kept(&mut init.expr);
        if let Some((_, otherwise)) = &mut init.diverge {
            self.branch(facts.when_false, |walker| walker.visit_expr_mut(otherwise));
            self.flow = self.flow.given(facts.when_true);
        }
    }

    /// Walks code under its attributes, of which it removes ours.
    pub(super) fn with_attributes<R>(
        &mut self,
        attributes: &mut Vec<Attribute>,
        walk: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let allowed = self.allowed.and_take(attributes, &mut self.checker.errors);
        if attributes.is_empty() {
            return self.with_allowed(allowed, walk);
        }
        let depth = self.scope.depth();
        let side = self.flow.side.clone();
        self.scope.enter_barrier();
        let result = self.with_allowed(allowed, walk);
        self.scope.leave(depth);
        // A check that may not be built says nothing about what follows, and no probe may repeat it.
        if is_conditional(attributes) {
            self.flow.side = side;
            self.flow.ended = false;
        }
        result
    }

    pub(super) fn with_allowed<R>(
        &mut self,
        allowed: Allowed,
        walk: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let outer = mem::replace(&mut self.allowed, allowed);
        let result = walk(self);
        self.allowed = outer;
        result
    }

    /// Walks code that only runs on `side`, or not at all, and returns what holds at its end.
    pub(super) fn branch(&mut self, side: Side, walk: impl FnOnce(&mut Self)) -> Flow {
        let inside = self.flow.given(side);
        let outside = mem::replace(&mut self.flow, inside);
        walk(self);
        mem::replace(&mut self.flow, outside)
    }

    /// Walks an expression whose temporaries end with it, so that it can safely become a block.
    fn anchored<R>(&mut self, expr: &mut Expr, walk: impl FnOnce(&mut Self, &mut Expr) -> R) -> R {
        if binds(expr) {
            return walk(self, expr);
        }
        let depth = self.scope.depth();
        self.scope.enter_anchor(AnchorKind::Expression);
        let result = walk(self, expr);
        let probes: Vec<TokenStream> = self.scope.leave(depth);
        if let Some(dead_code) = probe::dead_code(&self.checker.lint, &probes, &[]) {
            probe::prepend(dead_code, expr);
        }
        result
    }

    /// Walks a condition, and returns what it says. Its `let`s stay in scope.
    pub(super) fn condition(&mut self, condition: &mut Expr) -> Facts {
        match condition {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.short_circuit(binary)
            }
            _ => {
                let facts = Facts::of(condition, &self.scope);
                self.visit_expr_mut(condition);
                facts
            }
        }
    }

    pub(super) fn short_circuit(&mut self, binary: &mut ExprBinary) -> Facts {
        let is_and = matches!(binary.op, BinOp::And(_));
        let left = self.condition(&mut binary.left);
        let reaches_right = if is_and {
            &left.when_true
        } else {
            &left.when_false
        };
        let mut right = Facts::default();
        let end = self.branch(reaches_right.clone(), |walker| {
            right = walker.anchored(&mut binary.right, Self::condition);
        });
        self.flow.awaited |= end.awaited;
        if is_and {
            left.and(right)
        } else {
            left.or(right)
        }
    }

    pub(super) fn conditional(&mut self, conditional: &mut ExprIf) {
        let depth = self.scope.depth();
        let facts = self.condition(&mut conditional.cond);
        let then = self.branch(facts.when_true, |it| it.block(&mut conditional.then_branch));
        self.scope.leave(depth);
        let otherwise = self.branch(facts.when_false, |walker| {
            if let Some((_, otherwise)) = &mut conditional.else_branch {
                walker.visit_expr_mut(otherwise);
            }
        });
        self.flow = self.flow.after([then, otherwise]);
    }

    pub(super) fn matching(&mut self, matching: &mut ExprMatch) {
        let origin = self.origin_of(&matching.expr);
        let facts_of = |arm: &syn::Arm| Facts::of_match(&matching.expr, &arm.pat, &self.scope);
        let patterns: Vec<_> = matching.arms.iter().map(facts_of).collect();
        self.visit_expr_mut(&mut matching.expr);

        let mut unmatched = Side::Any;
        let mut ends = Vec::new();
        for (arm, mut facts) in matching.arms.iter_mut().zip(patterns) {
            let side = unmatched.clone().and(facts.when_true.clone());
            ends.push(self.branch(side, |walker| {
                walker.with_attributes(&mut arm.attrs, |walker| {
                    let depth = walker.scope.depth();
                    walker.scope.bind(&arm.pat, origin.clone());
                    if let Some((_, guard)) = &mut arm.guard {
                        let guard = walker.anchored(guard, Self::condition);
                        walker.flow = walker.flow.given(guard.when_true.clone());
                        facts = match arm.pat {
                            Pat::Wild(_) => guard,
                            _ => facts.clone().and(guard),
                        };
                    }
                    walker.anchored(&mut arm.body, Self::visit_expr_mut);
                    walker.scope.leave(depth);
                });
            }));
            if !is_conditional(&arm.attrs) {
                unmatched = unmatched.and(facts.when_false);
            }
        }
        self.flow = self.flow.after(ends);
    }

    /// Walks a loop. Its start comes after any `.await` in it, on the second time round.
    pub(super) fn repetition(&mut self, repetition: &mut Expr) {
        let waits = awaits(repetition);
        let depth = self.scope.depth();
        if let Expr::ForLoop(each) = repetition {
            self.visit_expr_mut(&mut each.expr);
            self.scope.bind(&each.pat, Origin::default());
        }
        self.flow.awaited |= waits;
        self.branch(Side::Any, |walker| match repetition {
            Expr::While(repeat) => {
                let facts = walker.condition(&mut repeat.cond);
                walker.branch(facts.when_true, |walker| walker.block(&mut repeat.body));
            }
            Expr::ForLoop(repeat) => walker.block(&mut repeat.body),
            Expr::Loop(repeat) => walker.block(&mut repeat.body),
            _ => {}
        });
        self.scope.leave(depth);
    }

    /// Walks a closure or an async block.
    pub(super) fn deferred(&mut self, walk: impl FnOnce(&mut Self)) {
        let depth = self.scope.depth();
        self.scope.enter_closure();
        self.branch(Side::Any, walk);
        self.scope.leave(depth);
    }

    pub(super) fn closure(&mut self, closure: &mut ExprClosure, inputs: &Origin) {
        self.deferred(|walker| {
            for input in &closure.inputs {
                walker.scope.bind(input, inputs.clone());
            }
            walker.anchored(&mut closure.body, Self::visit_expr_mut);
        });
    }
}

/// Whether a condition has a `let`, which no block can hold.
fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) => binds(&chain.left) || binds(&chain.right),
        _ => false,
    }
}

/// An item's attributes are left for the checker.
fn attributes_of(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    match statement {
        Stmt::Local(local) => Some(&mut local.attrs),
        Stmt::Macro(call) => Some(&mut call.attrs),
        Stmt::Expr(expr, _) => leading_attributes(expr),
        Stmt::Item(_) => None,
    }
}
