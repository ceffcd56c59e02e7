//! Sends each kind of expression to the part of the walk, or the rule, that deals with it.

use std::mem;

use syn::{
    BinOp, Block, Expr, ExprMethodCall, Macro, Token, UnOp,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

use super::{Facts, Gate, Origin, Side, Summary, Walker};
use crate::{
    code::{Allowed, Lint},
    known,
    program::{Certainty, Types},
    rules::{self, Access},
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
    pub(crate) fn expression(&mut self, expr: &mut Expr, access: Access) {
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
                self.accumulate(&binary.left);
                self.visit_expr_mut(&mut binary.right);
                self.expression(&mut binary.left, Access::Write);
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.under_borrow(|walker| walker.expression(&mut borrow.expr, Access::Write));
            }
            Expr::Reference(borrow) => {
                self.under_borrow(|walker| walker.borrowed(&mut borrow.expr))
            }

            // Writing to part of a place writes to the place.
            Expr::Field(field) => self.field(field, access),
            Expr::Index(index) => {
                self.receiver(&mut index.expr, access);
                self.unborrowed(|walker| walker.visit_expr_mut(&mut index.index));
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.expression(&mut unary.expr, access);
            }
            Expr::Paren(inner) => self.expression(&mut inner.expr, access),
            Expr::Group(inner) => self.expression(&mut inner.expr, access),
            Expr::Try(inner) => {
                let facts = self.facts(&inner.expr);
                self.expression(&mut inner.expr, access);
                self.note_return(Facts::constant(false));
                self.flow = self.flow.given(facts.when_true);
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                for element in elems {
                    self.expression(element, access);
                }
            }
            Expr::Path(_) => {
                self.path(expr, access);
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
                self.scrutinee(&mut test.expr, &[&test.pat], &origin);
                self.bind(&test.pat, origin);
            }
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.repetition(expr),
            Expr::Block(block) if block.label.is_some() => {
                let end = self.branch(Side::Any, |walker| walker.block(&mut block.block));
                self.flow.awaited |= end.awaited;
            }
            Expr::Return(syn::ExprReturn {
                expr: Some(value), ..
            }) => {
                let facts = self.facts_of_result(value);
                self.visit_expr_mut(value);
                self.note_return(facts);
                self.flow.ended = true;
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
    pub(crate) fn receiver(&mut self, expr: &mut Expr, access: Access) {
        if syntax::variable(expr).is_some() {
            self.path(expr, access);
        } else {
            self.unborrowed(|walker| walker.expression(expr, access));
        }
    }

    fn path(&mut self, path: &Expr, access: Access) {
        self.name_access(path, access);
        self.name_in_system(path);
        self.use_local(path, access);
        if let Some(position) = self.scope.origin(path).and_then(|it| it.position) {
            self.note_parameter(position);
        }
        if let Some(name) = syntax::last_name(path) {
            self.note_call(name.span(), |walker| walker.callees(path));
        }
    }

    fn under_borrow(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.flow.is_borrowed, true);
        walk(self);
        self.flow.is_borrowed = outer;
    }

    fn call(&mut self, call: &mut Expr, access: Access) {
        if let Expr::MethodCall(method) = call {
            self.note_call(method.method.span(), |walker| {
                walker
                    .site
                    .method(method, || walker.types_of(&method.receiver))
            });
            if self.configure_systems(method) {
                return;
            }
        }
        let (spy, exits) = (self.spy_on(call, access), known::exits(call));
        self.note_set(call);
        self.unborrowed(|walker| walker.start_work(call, access));
        self.read_clock(call);
        if let Some(spy) = spy {
            self.plant(spy, call);
        }
        self.flow.ended |= exits;
    }

    /// Walks a call's receiver and arguments.
    pub(crate) fn operands(&mut self, call: &mut Expr, access: Access) {
        let summary = self.site.summary(&self.callees(call));
        match call {
            Expr::MethodCall(call) => self.method_operands(call, access, summary),
            Expr::Call(call) => {
                self.visit_expr_mut(&mut call.func);
                self.arguments(&mut call.args, Side::Any, Origin::default(), summary);
            }
            _ => {}
        }
        if summary.updates_the_session {
            self.note_update();
        }
    }

    fn method_operands(&mut self, call: &mut ExprMethodCall, access: Access, summary: Summary) {
        let (mut side, mut inputs) = (Side::Any, Origin::default());
        if call.args.iter().any(|it| matches!(it, Expr::Closure(_))) {
            if ["then", "map", "and_then", "for_each", "inspect"]
                .iter()
                .any(|it| call.method == it)
            {
                side = self.facts(&call.receiver).when_true;
            }
            inputs.types = Types::union([
                self.types_of(&call.receiver),
                self.site.written(&call.turbofish),
            ]);
            inputs.came_from = Some(self.source_types(&call.receiver));
            inputs.reaches_static = syntax::static_name(&call.receiver)
                .filter(|_| call.method == "with")
                .cloned();
        }
        if call.method == "update" && self.is_ours(&call.receiver) {
            self.note_update();
        }

        let access = self.access_of_receiver(call, access);
        self.receiver(&mut call.receiver, access);
        self.arguments(&mut call.args, side, inputs, summary);
    }

    /// A closure among them runs on `side`, and is given `inputs` or something from the other arguments.
    fn arguments(
        &mut self,
        arguments: &mut Punctuated<Expr, Token![,]>,
        side: Side,
        mut inputs: Origin,
        callee: Summary,
    ) {
        if arguments.iter().any(|it| matches!(it, Expr::Closure(_))) {
            let others = arguments
                .iter()
                .filter(|it| !matches!(it, Expr::Closure(_)));
            inputs.types =
                Types::union(others.map(|it| self.types_of(it)).chain([inputs.types])).vague();
        }
        for (position, argument) in arguments.iter_mut().enumerate() {
            let gate = callee
                .gated
                .contains(position)
                .then_some(Side::Host(Gate::DECLARED));
            match (argument, gate) {
                (Expr::Closure(closure), gate) if closure.attrs.is_empty() => {
                    self.branch(gate.unwrap_or(side.clone()), |walker| {
                        walker.closure(closure, &inputs)
                    });
                }
                (systems, Some(gate)) if rules::holds_systems(systems) => {
                    drop(self.branch(gate, |walker| walker.visit_expr_mut(systems)))
                }
                (argument, _) => self.kept(argument),
            }
        }
    }

    /// A macro's tokens are never changed. Those of well-known ones are read, through a copy.
    fn macro_call(&mut self, call: &Macro) {
        match known::macro_arguments(call) {
            Some(arguments) => self.macro_arguments(call, arguments),
            None => self.unknown_macro(call),
        }
        self.flow.ended |= known::never_returns(call);
        if let Some(condition) = known::asserted(call) {
            let side = self.facts(&condition).when_true;
            self.flow = self.flow.given(side);
        }
    }

    fn macro_arguments(&mut self, call: &Macro, arguments: Punctuated<Expr, Token![,]>) {
        // No rule of the game rests on a time that is only shown.
        let clocks: &[_] = if known::prints(call) {
            &[Lint::OwnClock, Lint::StepClock]
        } else {
            &[]
        };
        self.with_allowed(self.allowed.with(clocks), |walker| {
            for (position, mut argument) in arguments.into_iter().enumerate() {
                match &mut argument {
                    other if position == 0 && known::writes(call) => {
                        walker.expression(other, Access::Write)
                    }
                    // `name = value` in a format string is no assignment.
                    Expr::Assign(named) => walker.visit_expr_mut(&mut named.right),
                    other if known::formats(call) && matches!(other, Expr::MethodCall(_)) => {
                        walker.expression(other, Access::Shown)
                    }
                    other => walker.visit_expr_mut(other),
                }
            }
        });
    }

    fn unknown_macro(&mut self, call: &Macro) {
        let names = syntax::idents(call.tokens.clone());
        names.iter().for_each(|name| self.scope.note_use(name));
        if !self.is_survey() {
            return;
        }
        // Most take expressions, though there is no telling where they put them.
        let earlier = self.survey.calls.len();
        match call.parse_body_with(Punctuated::parse_terminated) {
            Ok(arguments) => {
                drop(self.branch(Side::Any, |walker| walker.macro_arguments(call, arguments)))
            }
            Err(_) => names.iter().for_each(|name| {
                if let Some(position) = self.scope.origin_mut(name).and_then(|it| it.position) {
                    self.note_parameter(position);
                }
                self.note_call(name.span(), |walker| walker.site.word(&name.to_string()))
            }),
        }
        for call in &mut self.survey.calls[earlier..] {
            call.certainty = call.certainty.min(Certainty::Likely);
        }
    }

    pub(crate) fn macro_statement(&mut self, call: &Macro) {
        self.macro_call(call);
        if known::macro_arguments(call).is_none() {
            let names = syntax::idents(call.tokens.clone());
            for name in names.iter().filter(|&name| name != "self") {
                self.scope.note_change(name);
            }
        }
    }
}
