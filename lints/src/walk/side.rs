//! Which machines run a piece of code, and what a condition says about that.

use super::scope::Place;

/// The check that made some code host-only.
#[derive(Clone)]
pub(crate) struct Gate {
    /// What `is_host` was called on. Where a probe can name it, its type decides.
    pub(crate) receiver: Option<Place>,
    /// Whether to believe the check where a probe cannot.
    pub(crate) trusted: bool,
}

impl Gate {
    /// For code that is host-only by declaration, such as an `#[rpc(host)]` body.
    pub(crate) const DECLARED: Self = Self {
        receiver: None,
        trusted: true,
    };
}

/// Which machines run a piece of code.
#[derive(Clone, Default)]
pub(crate) enum Side {
    #[default]
    Any,
    Host(Gate),
    Client,
    /// The host, or a machine that is in no game.
    NoClient,
    /// Any, but not in a replay.
    Once,
    /// None, as when `false` is true.
    Nowhere,
}

impl Side {
    /// What is known when this holds, and then `later` does.
    pub(crate) fn and(self, later: Self) -> Self {
        match (self, later) {
            (Self::Nowhere, _) | (_, Self::Nowhere) => Self::Nowhere,
            (known, Self::Any)
            | (known @ Self::Host(_), Self::NoClient | Self::Once)
            | (known @ Self::NoClient, Self::Once)
            | (known @ Self::Once, Self::Client) => known,
            (Self::Host(gate), Self::Host(_)) if gate.trusted => Self::Host(gate),
            (_, later) => later,
        }
    }

    /// What is known when this or `other` holds.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Host(gate), Self::Host(other)) => {
                Self::Host(if gate.trusted { other } else { gate })
            }
            (Self::Nowhere, only) | (only, Self::Nowhere) => only,
            (Self::Client, Self::Client) => Self::Client,
            (Self::NoClient | Self::Host(_), Self::NoClient | Self::Host(_)) => Self::NoClient,
            // Only a client replays.
            (
                Self::Once | Self::NoClient | Self::Host(_),
                Self::Once | Self::NoClient | Self::Host(_),
            ) => Self::Once,
            _ => Self::Any,
        }
    }
}

/// What each outcome of a condition says.
#[derive(Clone, Default)]
pub(crate) struct Facts {
    pub(crate) when_true: Side,
    pub(crate) when_false: Side,
}

impl Facts {
    /// Those of `true` or `Some(..)`, or of `false` or `None`.
    pub(crate) fn constant(value: bool) -> Self {
        let always = Self {
            when_true: Side::Any,
            when_false: Side::Nowhere,
        };
        if value { always } else { always.negated() }
    }

    pub(crate) fn host_when_true(gate: Gate) -> Self {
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

    /// Those of a value that says nothing by being false.
    pub(crate) fn only_when_true(when_true: Side) -> Self {
        Self {
            when_true,
            when_false: Side::Any,
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            when_true: self.when_true.and(other.when_true),
            when_false: self.when_false.or(other.when_false),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }

    pub(crate) fn negated(self) -> Self {
        Self {
            when_true: self.when_false,
            when_false: self.when_true,
        }
    }

    /// Those of a value that is worked out on `side`.
    pub(crate) fn on(self, side: &Side) -> Self {
        Self {
            when_true: side.clone().and(self.when_true),
            when_false: side.clone().and(self.when_false),
        }
    }

    /// Those of a value that is either this one or the other.
    pub(crate) fn either(self, other: Self) -> Self {
        Self {
            when_true: self.when_true.or(other.when_true),
            when_false: self.when_false.or(other.when_false),
        }
    }
}

/// The [`Facts`] of a function's result, as far as they hold outside it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Implied {
    when_true: Conclusion,
    when_false: Conclusion,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Conclusion {
    #[default]
    None,
    Host,
    Client,
    NoClient,
    Once,
}

impl From<Facts> for Implied {
    fn from(facts: Facts) -> Self {
        let conclude = |side| match side {
            Side::Host(Gate { trusted: true, .. }) => Conclusion::Host,
            Side::Client => Conclusion::Client,
            Side::NoClient => Conclusion::NoClient,
            Side::Once => Conclusion::Once,
            Side::Any | Side::Host(_) | Side::Nowhere => Conclusion::None,
        };
        Self {
            when_true: conclude(facts.when_true),
            when_false: conclude(facts.when_false),
        }
    }
}

impl From<Implied> for Facts {
    fn from(implied: Implied) -> Self {
        let side = |conclusion| match conclusion {
            Conclusion::None => Side::Any,
            Conclusion::Host => Side::Host(Gate::DECLARED),
            Conclusion::Client => Side::Client,
            Conclusion::NoClient => Side::NoClient,
            Conclusion::Once => Side::Once,
        };
        Self {
            when_true: side(implied.when_true),
            when_false: side(implied.when_false),
        }
    }
}
