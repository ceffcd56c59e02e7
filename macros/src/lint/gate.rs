//! Reads conditions: what does it say about this machine if one is true, or false?

use syn::{BinOp, Expr, ExprMethodCall, Lit, Pat, UnOp};

use super::{
    scope::{Place, Scope},
    syntax::{last_name, peel},
};

/// The check that made some code host-only.
#[derive(Clone)]
pub(super) struct Gate {
    /// What `is_host` was called on. Where a probe can name it, its type decides.
    pub(super) receiver: Option<Place>,
    /// Whether to believe the check where a probe cannot.
    pub(super) trusted: bool,
}

impl Gate {
    /// For code that is host-only by declaration, such as an `#[rpc(host)]` body.
    pub(super) const DECLARED: Self = Self {
        receiver: None,
        trusted: true,
    };
}

/// Which machines run a piece of code.
#[derive(Clone, Default)]
pub(super) enum Side {
    #[default]
    Any,
    Host(Gate),
    Client,
}

impl Side {
    /// What is known when this holds, and then `later` does.
    pub(super) fn and(self, later: Self) -> Self {
        match (self, later) {
            (known, Self::Any) => known,
            (Self::Host(gate), Self::Host(_)) if gate.trusted => Self::Host(gate),
            (_, later) => later,
        }
    }

    /// What is known when this or `other` holds.
    pub(super) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Host(gate), Self::Host(other)) => {
                Self::Host(if gate.trusted { other } else { gate })
            }
            (Self::Client, Self::Client) => Self::Client,
            _ => Self::Any,
        }
    }
}

/// What each outcome of a condition says.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub(super) when_true: Side,
    pub(super) when_false: Side,
}

impl Facts {
    pub(super) fn of(condition: &Expr, scope: &Scope) -> Self {
        match peel(condition) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                Self::of(&unary.expr, scope).negated()
            }
            Expr::Binary(binary) => {
                let left = || Self::of(&binary.left, scope);
                let right = || Self::of(&binary.right, scope);
                match (binary.op, boolean(&binary.right)) {
                    (BinOp::And(_), _) => left().and(right()),
                    (BinOp::Or(_), _) => left().or(right()),
                    (BinOp::Eq(_), Some(true)) | (BinOp::Ne(_), Some(false)) => left(),
                    (BinOp::Eq(_), Some(false)) | (BinOp::Ne(_), Some(true)) => left().negated(),
                    _ => Self::default(),
                }
            }
            Expr::Let(test) => Self::of_match(&test.expr, &test.pat, scope),
            Expr::MethodCall(call) => Self::of_method(call, scope),
            Expr::Call(call)
                if call.args.is_empty()
                    && last_name(&call.func).is_some_and(|f| f == "is_host") =>
            {
                Self::host_when_true(Gate::DECLARED)
            }
            other => scope.facts(other),
        }
    }

    /// What it says if `value` matches `pattern`, or does not.
    pub(super) fn of_match(value: &Expr, pattern: &Pat, scope: &Scope) -> Self {
        match (peel(value), pattern) {
            (_, Pat::Lit(literal)) => match &literal.lit {
                Lit::Bool(wanted) if wanted.value => Self::of(value, scope),
                Lit::Bool(_) => Self::of(value, scope).negated(),
                _ => Self::default(),
            },
            (Expr::Tuple(values), Pat::Tuple(patterns))
                if values.elems.len() == patterns.elems.len() =>
            {
                std::iter::zip(&values.elems, &patterns.elems)
                    .filter(|(_, pattern)| !matches!(pattern, Pat::Wild(_)))
                    .map(|(value, pattern)| Self::of_match(value, pattern, scope))
                    .reduce(Self::and)
                    .unwrap_or_default()
            }
            _ => Self::default(),
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            when_true: self.when_true.and(other.when_true),
            when_false: self.when_false.or(other.when_false),
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }

    fn of_method(call: &ExprMethodCall, scope: &Scope) -> Self {
        let gate = || Gate {
            receiver: scope.place(&call.receiver),
            trusted: scope.looks_like_ours(&call.receiver),
        };
        match call.args.len() {
            0 if call.method == "is_host" => Self::host_when_true(gate()),
            1 if call.method == "is_proxy" => Self {
                // The host is a proxy too, for what other players own.
                when_true: Side::Any,
                when_false: Side::Host(gate()),
            },
            _ => Self::default(),
        }
    }

    fn host_when_true(gate: Gate) -> Self {
        // A `player.is_host()` that is false does not make this machine a client.
        let when_false = if gate.trusted {
            Side::Client
        } else {
            Side::Any
        };
        Self {
            when_true: Side::Host(gate),
            when_false,
        }
    }

    fn negated(self) -> Self {
        Self {
            when_true: self.when_false,
            when_false: self.when_true,
        }
    }
}

fn boolean(expr: &Expr) -> Option<bool> {
    match peel(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Bool(boolean) => Some(boolean.value),
            _ => None,
        },
        _ => None,
    }
}
