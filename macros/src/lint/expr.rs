//! Sends each kind of expression to the part of the walk, or the rule, that deals with it.

use std::mem;

use syn::{
    BinOp, Block, Expr, ExprMethodCall, Macro, UnOp,
    visit_mut::{self, VisitMut},
};

use super::{
    code::Allowed,
    flow::Walker,
    gate::{Facts, Side},
    scope::Origin,
    state::{Access, reaches_static},
    syntax,
};

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expression(expr, Access::Read);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.with_attributes(&mut field.attrs, |walker| walker.kept(&mut field.expr));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.macro_call(call);
    }

    // The only expressions in these are constants, where no probe can go.
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

impl Walker<'_> {
    pub(super) fn expression(&mut self, expr: &mut Expr, access: Access) {
        let taken = syntax::leading_attributes(expr).map(mem::take);
        let mut attributes = taken.unwrap_or_default();
        self.with_attributes(&mut attributes, |walker| walker.dispatch(expr, access));
        if !attributes.is_empty()
            && let Some(own) = syntax::leading_attributes(expr)
        {
            *own = attributes;
        }
    }

    fn dispatch(&mut self, expr: &mut Expr, access: Access) {
        match expr {
            Expr::Assign(assign) => {
                self.kept(&mut assign.right);
                self.expression(&mut assign.left, Access::Write);
            }
            Expr::Binary(binary) if syntax::is_compound_assignment(binary.op) => {
                self.visit_expr_mut(&mut binary.right);
                self.expression(&mut binary.left, Access::Write);
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.expression(&mut borrow.expr, Access::Write);
            }
            Expr::Reference(borrow) => self.borrowed(&mut borrow.expr),

            // Writing to part of a place writes to the place.
            Expr::Field(field) => self.field(field, access),
            Expr::Index(index) => {
                self.receiver(&mut index.expr, access);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.expression(&mut unary.expr, access);
            }
            Expr::Paren(inner) => self.expression(&mut inner.expr, access),
            Expr::Group(inner) => self.expression(&mut inner.expr, access),
            Expr::Try(inner) => self.expression(&mut inner.expr, access),
            Expr::Tuple(tuple) => {
                for element in &mut tuple.elems {
                    self.expression(element, access);
                }
            }
            Expr::Path(_) => {
                self.static_access(expr, access);
                if let Some(name) = syntax::variable(expr) {
                    self.scope.note_use(name);
                }
            }

            Expr::Call(_) | Expr::MethodCall(_) => self.call(expr, access),
            Expr::Await(wait) => self.wait(wait),
            Expr::Async(work) => self.async_block(work),
            Expr::Closure(closure) => self.closure(closure, &Origin::default()),

            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.short_circuit(binary);
            }
            Expr::If(conditional) => self.conditional(conditional),
            Expr::Match(matching) => self.matching(matching),
            Expr::Let(test) => {
                let origin = self.origin_of(&test.expr);
                self.visit_expr_mut(&mut test.expr);
                self.scope.bind(&test.pat, origin);
            }
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.repetition(expr),
            Expr::Block(block) if block.label.is_some() => {
                let end = self.branch(Side::Any, |walker| walker.block(&mut block.block));
                self.flow.awaited |= end.awaited;
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => {
                visit_mut::visit_expr_mut(self, expr);
                self.flow.ended = true;
            }

            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(constant) => {
                self.with_allowed(Allowed::ALL, |walker| walker.block(&mut constant.block));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// Walks what comes before a `.` or a `[`. Its type is known already, so this use settles nothing.
    pub(super) fn receiver(&mut self, expr: &mut Expr, access: Access) {
        if syntax::variable(expr).is_some() {
            self.static_access(expr, access);
        } else {
            self.expression(expr, access);
        }
    }

    /// Walks a call's receiver and arguments.
    pub(super) fn operands(&mut self, call: &mut Expr, access: Access) {
        match call {
            Expr::MethodCall(call) => self.method_operands(call, access),
            Expr::Call(call) => {
                self.visit_expr_mut(&mut call.func);
                call.args.iter_mut().for_each(|it| self.kept(it));
            }
            _ => {}
        }
    }

    fn method_operands(&mut self, call: &mut ExprMethodCall, access: Access) {
        let side = match call.method == "then" {
            true => Facts::of(&call.receiver, &self.scope).when_true,
            false => Side::Any,
        };
        let inputs = Origin {
            reaches_static: call.method == "with" && syntax::static_name(&call.receiver).is_some(),
            ..Origin::default()
        };
        // The loop that pumps the session runs on every machine, so its waits lose nothing.
        if call.method == "update" && self.scope.looks_like_ours(&call.receiver) {
            self.flow.awaited = false;
        }

        let access = Access::of_receiver(call, access);
        self.receiver(&mut call.receiver, access);
        for argument in &mut call.args {
            match argument {
                Expr::Closure(closure) if closure.attrs.is_empty() => {
                    self.branch(side.clone(), |walker| walker.closure(closure, &inputs));
                }
                _ => self.kept(argument),
            }
        }
    }

    /// A macro's tokens are never changed. Those of well-known ones are read, through a copy.
    fn macro_call(&mut self, call: &Macro) {
        match syntax::macro_arguments(call) {
            Some(mut arguments) => {
                for argument in &mut arguments {
                    match argument {
                        // `name = value` in a format string is no assignment.
                        Expr::Assign(named) => self.visit_expr_mut(&mut named.right),
                        _ => self.visit_expr_mut(argument),
                    }
                }
            }
            None => {
                for name in syntax::idents(call.tokens.clone()) {
                    self.scope.note_use(&name);
                }
            }
        }
        self.flow.ended |= syntax::never_returns(call);
    }

    pub(super) fn macro_statement(&mut self, call: &Macro) {
        self.macro_call(call);
        if syntax::macro_arguments(call).is_none() {
            let names = syntax::idents(call.tokens.clone());
            for name in names.iter().filter(|&name| name != "self") {
                self.scope.note_change(name);
            }
        }
    }

    /// What is known of variables that are bound to `value`.
    pub(super) fn origin_of(&self, value: &Expr) -> Origin {
        Origin {
            typed: false,
            ours: self.scope.looks_like_ours(value),
            is_new: syntax::constructs(value),
            reaches_static: reaches_static(value),
            facts: Facts::of(value, &self.scope),
        }
    }
}
