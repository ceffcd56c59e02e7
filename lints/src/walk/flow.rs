//! Walks a function body in the order in which it runs, keeping track of which machines get to each
//! point and whether they waited on the way.

use std::mem;

use proc_macro2::TokenStream;
use syn::{
    Attribute, BinOp, Block, Expr, ExprBinary, ExprClosure, ExprIf, ExprMatch, Local, Pat, Stmt,
    visit_mut::VisitMut,
};

use super::{Facts, Origin, Side, Walker, scope::AnchorKind};
use crate::{
    code::Allowed,
    probe,
    program::Step,
    syntax::{awaits, idents, is_conditional, leading_attributes},
};

/// What holds at one point in a body.
#[derive(Clone, Default)]
pub(crate) struct Flow {
    pub(crate) side: Side,
    pub(crate) step: Step,
    pub(crate) awaited: bool,
    /// A `&` waits for this value, and may coerce it.
    pub(crate) is_borrowed: bool,
    /// Nothing gets here, as after a `return`.
    pub(crate) ended: bool,
}

impl Flow {
    /// Whether this is replayed with a step. What only the host runs is not.
    pub(crate) fn step(&self) -> Step {
        match self.side {
            Side::Host(_) | Side::NoClient | Side::Once => Step::No,
            _ => self.step,
        }
    }

    pub(crate) fn given(&self, side: Side) -> Self {
        match side {
            // Code under `if false` is checked like the rest.
            Side::Nowhere => self.clone(),
            side => Self {
                side: self.side.clone().and(side),
                ..self.clone()
            },
        }
    }

    /// What holds where branches that began here meet again.
    fn after(&self, branches: impl IntoIterator<Item = Self>) -> Self {
        let join = |left: Self, right: Self| Self {
            side: self.side.clone().and(left.side.or(right.side)),
            awaited: left.awaited || right.awaited,
            ..left
        };
        let arriving = branches.into_iter().filter(|branch| !branch.ended);
        arriving.reduce(join).unwrap_or_else(|| Self {
            ended: true,
            ..self.clone()
        })
    }
}

impl Walker<'_> {
    pub(crate) fn block(&mut self, block: &mut Block) {
        let depth = self.scope.depth();
        for mut statement in mem::take(&mut block.stmts) {
            block.stmts.extend(self.statement(&mut statement));
            block.stmts.push(statement);
        }
        self.scope.leave(depth);
    }

    /// Walks a statement, and returns the dead code to put before it.
    fn statement(&mut self, statement: &mut Stmt) -> Option<Stmt> {
        let mut origin = match statement {
            Stmt::Local(local) => local.init.as_ref().map(|init| self.origin_of(&init.expr)),
            _ => None,
        };
        let mut attributes = attributes_of(statement).map(mem::take).unwrap_or_default();
        let probes = self.with_attributes(&mut attributes, |walker| {
            let depth = walker.scope.depth();
            walker.scope.enter_anchor(AnchorKind::Statement);
            match statement {
                Stmt::Local(local) => walker.local(local, origin.get_or_insert_default()),
                Stmt::Expr(expr, Some(_)) => walker.dropped(expr),
                Stmt::Expr(expr, None) => walker.visit_expr_mut(expr),
                Stmt::Macro(call) => walker.macro_statement(&call.mac),
                Stmt::Item(_) => {}
            }
            walker.scope.leave(depth)
        });
        if let Stmt::Local(local) = statement {
            let mut origin = origin.unwrap_or_default();
            if is_conditional(&attributes) {
                origin.facts = Facts::default();
            }
            self.bind(&local.pat, origin);
        }
        let dead_code = self
            .lint
            .and_then(|lint| probe::dead_code(lint, &probes, &attributes));
        if let Some(own) = attributes_of(statement) {
            *own = attributes;
        }
        dead_code
    }

    fn local(&mut self, local: &mut Local, origin: &mut Origin) {
        let Some(init) = &mut local.init else { return };
        let facts = self.facts_of_match(&init.expr, &local.pat);
        if !self.keep_systems(&mut init.expr, origin) {
            self.matched(&mut init.expr, &[&local.pat], origin);
        }
        if let Some((_, otherwise)) = &mut init.diverge {
            self.branch(facts.when_false, |walker| walker.visit_expr_mut(otherwise));
            self.flow = self.flow.given(facts.when_true);
        }
    }

    /// Walks code under its attributes, of which it removes ours.
    pub(crate) fn with_attributes<R>(
        &mut self,
        attributes: &mut Vec<Attribute>,
        walk: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let allowed = self.allowed.and_take(attributes, &mut self.errors);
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

    pub(crate) fn with_allowed<R>(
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
    pub(crate) fn branch(&mut self, side: Side, walk: impl FnOnce(&mut Self)) -> Flow {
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
        if let Some(dead_code) = self
            .lint
            .and_then(|lint| probe::dead_code(lint, &probes, &[]))
        {
            probe::prepend(dead_code, expr);
        }
        result
    }

    /// Walks a condition, and returns what it says. Its `let`s stay in scope.
    pub(crate) fn condition(&mut self, condition: &mut Expr) -> Facts {
        match condition {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.short_circuit(binary)
            }
            _ => {
                let facts = self.facts(condition);
                self.visit_expr_mut(condition);
                facts
            }
        }
    }

    pub(crate) fn short_circuit(&mut self, binary: &mut ExprBinary) -> Facts {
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

    pub(crate) fn conditional(&mut self, conditional: &mut ExprIf) {
        let depth = self.scope.depth();
        let allowed = self.allowed_after(&conditional.cond);
        let facts = self.condition(&mut conditional.cond);
        let then = self.branch(facts.when_true, |it| {
            it.with_allowed(allowed, |it| it.block(&mut conditional.then_branch))
        });
        self.scope.leave(depth);
        let otherwise = self.branch(facts.when_false, |walker| {
            if let Some((_, otherwise)) = &mut conditional.else_branch {
                walker.visit_expr_mut(otherwise);
            }
        });
        self.flow = self.flow.after([then, otherwise]);
    }

    pub(crate) fn matching(&mut self, matching: &mut ExprMatch) {
        let origin = self.origin_of(&matching.expr);
        let facts_of = |arm: &syn::Arm| self.facts_of_match(&matching.expr, &arm.pat);
        let patterns: Vec<_> = matching.arms.iter().map(facts_of).collect();
        let arms = Vec::from_iter(matching.arms.iter().map(|arm| &arm.pat));
        self.scrutinee(&mut matching.expr, &arms, &origin);

        let mut unmatched = Side::Any;
        let mut ends = Vec::new();
        for (arm, mut facts) in matching.arms.iter_mut().zip(patterns) {
            let side = unmatched.clone().and(facts.when_true.clone());
            ends.push(self.branch(side, |walker| {
                walker.with_attributes(&mut arm.attrs, |walker| {
                    let depth = walker.scope.depth();
                    walker.bind(&arm.pat, origin.clone());
                    if let Some((_, guard)) = &mut arm.guard {
                        let guard = walker.anchored(guard, Self::condition);
                        walker.flow = walker.flow.given(guard.when_true.clone());
                        facts = match arm.pat {
                            Pat::Wild(_) => guard,
                            _ => facts.clone().and(guard),
                        };
                    }
                    walker.with_allowed(walker.allowed_after(&arm.pat), |it| {
                        it.anchored(&mut arm.body, Self::visit_expr_mut)
                    });
                    walker.scope.leave(depth);
                });
            }));
            if !is_conditional(&arm.attrs) {
                unmatched = unmatched.and(facts.when_false);
            }
        }
        self.flow = self.flow.after(ends);
    }

    /// What is allowed where this has matched. The twins of the hooks that rebuild are there for that too.
    fn allowed_after(&self, test: &impl quote::ToTokens) -> Allowed {
        let words = idents(test.to_token_stream());
        match words
            .iter()
            .any(|it| it == "BecameHost" || it == "AfterRestore")
        {
            true => Allowed::ALL,
            false => self.allowed,
        }
    }

    /// Walks a loop. Its start comes after any `.await` in it, on the second time round.
    pub(crate) fn repetition(&mut self, repetition: &mut Expr) {
        let waits = awaits(repetition);
        let depth = self.scope.depth();
        let mut side = Side::Any;
        if let Expr::ForLoop(each) = repetition {
            let Origin {
                facts,
                types,
                source,
                came_from,
                ..
            } = self.origin_of(&each.expr);
            side = facts.when_true;
            let source = source
                .zip(self.lint)
                .map(|(source, lint)| source.item(lint));
            let origin = Origin {
                types: types.contents(),
                source,
                came_from,
                ..Origin::default()
            };
            self.borrow_parts(&each.pat, &origin);
            self.visit_expr_mut(&mut each.expr);
            self.bind(&each.pat, origin);
        }
        if waits {
            self.note_wait();
        }
        self.branch(side, |walker| match repetition {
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

    /// Walks code whose value no `&` waits for.
    pub(crate) fn unborrowed(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = mem::take(&mut self.flow.is_borrowed);
        walk(self);
        self.flow.is_borrowed = outer;
    }

    /// Walks a closure or an async block.
    pub(crate) fn deferred(&mut self, walk: impl FnOnce(&mut Self)) {
        let depth = self.scope.depth();
        self.scope.enter_closure();
        let schedule = self.schedule.take();
        self.branch(Side::Any, |walker| walker.unborrowed(walk));
        self.schedule = schedule;
        self.scope.leave(depth);
    }

    pub(crate) fn closure(&mut self, closure: &mut ExprClosure, inputs: &Origin) {
        self.deferred(|walker| {
            let body = match &*closure.body {
                Expr::Block(block) => &block.block.stmts[..],
                _ => &[],
            };
            for input in &mut closure.inputs {
                match input {
                    Pat::Type(typed) if inputs.reaches_static.is_none() => {
                        walker.parameter(typed, body, None)
                    }
                    _ => walker.bind(input, inputs.clone()),
                }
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
