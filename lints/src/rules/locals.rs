//! Bevy's `Local`: TP010, and its part in TP014.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{Expr, Pat, PatType, Stmt};

use super::{Access, state::root};
use crate::{
    code::Allowed,
    fault::Fault,
    probe::Question,
    program::Types,
    syntax::{self, peel},
    walk::{Side, Walker},
};

/// What these hold is found again on any machine.
const CACHES: [&str; 5] = [
    "Handle",
    "MessageCursor",
    "Parallel",
    "QueryState",
    "SystemState",
];

/// A parameter that seems to be a `Local` which carries something from one run to the next.
#[derive(Clone)]
pub(crate) struct Local {
    name: Ident,
    allowed: Allowed,
}

impl Local {
    pub(crate) fn declared_by(
        parameter: &PatType,
        types: &Types,
        body: &[Stmt],
        allowed: Allowed,
    ) -> Option<Self> {
        let Pat::Ident(syn::PatIdent {
            ident: name,
            mutability: Some(_),
            ..
        }) = &*parameter.pat
        else {
            return None;
        };
        let is_local = types.mentions("Local") && !CACHES.iter().any(|it| types.mentions(it));
        (is_local && !is_buffer(name, body)).then(|| Self {
            name: name.clone(),
            allowed,
        })
    }
}

impl Walker<'_> {
    /// Checks a use of a path, which may be a `Local`. Each is reported once, where it is declared.
    pub(crate) fn use_local(&mut self, path: &Expr, access: Access) {
        let Some(Local { name, allowed }) = self.scope.origin(path).and_then(|it| it.local.clone())
        else {
            return;
        };
        // One that every machine writes is as good on the next host.
        let mut is_settled =
            access == Access::Write && !matches!(self.flow.side, Side::Host(_) | Side::Client);
        for fault in [Fault::SystemLocal, Fault::StepLocal] {
            if let Some(lint) = self
                .wants(fault.lint())
                .filter(|_| !allowed.contains(fault.lint()))
            {
                let place = self.scope.place(path).map(Into::into);
                self.ask_from_anchor(
                    place.as_ref(),
                    &Question::marked(lint, "SystemLocal", fault, &name),
                );
                is_settled = true;
            }
        }
        if let Some(origin) = self.scope.origin_mut(&name).filter(|_| is_settled) {
            origin.local = None;
        }
    }
}

/// Whether each run empties it, or begins by setting it. Then it only saves an allocation.
fn is_buffer(name: &Ident, body: &[Stmt]) -> bool {
    let mut uses = body.iter().filter(|it| mentions(it, name)).enumerate();
    uses.any(|(index, statement)| match statement {
        Stmt::Local(local) => local.init.as_ref().is_some_and(|it| empties(&it.expr, name)),
        Stmt::Expr(Expr::Assign(set), _) if index == 0 && is_part_of(&set.left, name) => !mentions(&set.right, name),
        Stmt::Expr(Expr::ForLoop(each), _) if !mentions(&each.expr, name) => is_buffer(name, &each.body.stmts),
        Stmt::Expr(Expr::ForLoop(each), _) => empties(&each.expr, name),
        Stmt::Expr(Expr::While(repeat), _) => matches!(&*repeat.cond, Expr::Let(test)
            if matches!(&*test.expr, Expr::MethodCall(call) if call.method == "pop" && is_part_of(&call.receiver, name))),
        Stmt::Expr(value, _) => empties(value, name),
        Stmt::Item(_) | Stmt::Macro(_) => false,
    })
}

fn empties(value: &Expr, name: &Ident) -> bool {
    let is_named = |names: &[&str]| {
        syntax::callee(value).is_some_and(|it| names.iter().any(|name| it == name))
    };
    match value {
        Expr::MethodCall(call) if is_part_of(&call.receiver, name) => {
            is_named(&["clear", "drain", "truncate"])
        }
        Expr::MethodCall(call) if empties(&call.receiver, name) => true,
        _ => syntax::arguments(value)
            .any(|it| empties(it, name) || (is_named(&["take"]) && is_part_of(it, name))),
    }
}

fn is_part_of(place: &Expr, name: &Ident) -> bool {
    match root(peel(place)) {
        Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => is_part_of(expr, name),
        other => syntax::variable(other) == Some(name),
    }
}

fn mentions(code: &impl ToTokens, name: &Ident) -> bool {
    syntax::idents(code.to_token_stream()).contains(name)
}
