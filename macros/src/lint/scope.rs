//! Tracks variables, and finds a spot where a probe can name them without changing the code.
//!
//! A probe must not name a captured variable inside a closure, which would change what the closure
//! captures, nor a variable whose type is not yet known. So it moves outwards to an *anchor*: a
//! statement or an expression before which it can be inserted. With no fit anchor it is left out.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Member, Pat, visit::Visit};

use super::{
    gate::Facts,
    syntax::{idents, last_name, peel, variable},
};

/// A variable, or one field of it.
#[derive(Clone)]
pub(super) struct Place {
    variable: Ident,
    /// When the variable was bound, which tells it from others of its name.
    born: Moment,
    pub(super) field: Option<Member>,
}

impl ToTokens for Place {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (variable, field) = (&self.variable, self.field.iter());
        tokens.extend(quote!(#variable #(.#field)*));
    }
}

/// Orders events in the walk.
type Moment = u32;

/// What is known of a variable from where it was bound.
#[derive(Clone, Default)]
pub(super) struct Origin {
    /// Its type was written out.
    pub(super) typed: bool,
    /// It seems to be a `Context` or a `Session`.
    pub(super) ours: bool,
    /// It was just made, so it is in no game, and its type arguments may still be open.
    pub(super) is_new: bool,
    /// It gives access to a `static`, as a lock's guard does.
    pub(super) reaches_static: bool,
    /// It holds the outcome of a host check.
    pub(super) facts: Facts,
}

struct Variable {
    name: Ident,
    born: Moment,
    origin: Origin,
    /// The last use that may have been what settled its type.
    settled: Moment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AnchorKind {
    Statement,
    /// It has to become a block to take probes.
    Expression,
}

struct Anchor {
    kind: AnchorKind,
    opened: Moment,
    probes: Vec<TokenStream>,
}

enum Frame {
    Variable(Variable),
    Anchor(Anchor),
    /// The start of a closure or an async block.
    Closure,
    /// Probes stay inside this, since it has attributes such as `#[cfg]`.
    Barrier,
}

/// All that encloses the code being walked, outermost first.
#[derive(Default)]
pub(super) struct Scope {
    frames: Vec<Frame>,
    now: Moment,
}

/// A position in a [`Scope`].
#[derive(Clone, Copy)]
pub(super) struct Depth(usize);

impl Scope {
    pub(super) fn depth(&self) -> Depth {
        Depth(self.frames.len())
    }

    /// Leaves all that was entered since `depth`, and gives up the probes anchored there.
    pub(super) fn leave(&mut self, depth: Depth) -> Vec<TokenStream> {
        let anchored = |frame| match frame {
            Frame::Anchor(anchor) => anchor.probes,
            _ => Vec::new(),
        };
        self.frames.drain(depth.0..).flat_map(anchored).collect()
    }

    pub(super) fn enter_closure(&mut self) {
        self.frames.push(Frame::Closure);
    }

    pub(super) fn enter_barrier(&mut self) {
        self.frames.push(Frame::Barrier);
    }

    pub(super) fn enter_anchor(&mut self, kind: AnchorKind) {
        let opened = self.tick();
        self.frames.push(Frame::Anchor(Anchor {
            kind,
            opened,
            probes: Vec::new(),
        }));
    }

    /// Brings a pattern's variables into scope.
    pub(super) fn bind(&mut self, pattern: &Pat, mut origin: Origin) {
        let mut whole = pattern;
        if let Pat::Type(typed) = pattern {
            let names = idents(typed.ty.to_token_stream());
            origin.typed = !names.iter().any(|name| name == "_");
            origin.ours |= names.iter().any(|it| it == "Context" || it == "Session");
            whole = &typed.pat;
        }
        if !matches!(whole, Pat::Ident(name) if name.mutability.is_none()) {
            origin.facts = Facts::default();
        }
        let mut names = BoundNames(Vec::new());
        names.visit_pat(pattern);
        for name in names.0 {
            self.bind_name(name, origin.clone());
        }
    }

    pub(super) fn bind_name(&mut self, name: Ident, origin: Origin) {
        let born = self.tick();
        self.frames.push(Frame::Variable(Variable {
            name,
            born,
            origin,
            settled: born,
        }));
    }

    /// Notes a use of a variable that does not need its type, and so may be what settles it.
    pub(super) fn note_use(&mut self, name: &Ident) {
        if self.find(name).is_some_and(|(_, it)| !it.origin.typed) {
            self.note_change(name);
        }
    }

    /// Notes that a variable's type may be another from here on, as after a macro that binds it.
    pub(super) fn note_change(&mut self, name: &Ident) {
        let now = self.tick();
        if let Some((index, _)) = self.find(name)
            && let Frame::Variable(variable) = &mut self.frames[index]
        {
            variable.settled = now;
        }
    }

    /// `expr` as a place, if it is a variable in scope or one field of it.
    pub(super) fn place(&self, expr: &Expr) -> Option<Place> {
        let (root, field) = match peel(expr) {
            Expr::Field(access) => (&*access.base, Some(access.member.clone())),
            other => (other, None),
        };
        let name = variable(root)?;
        Some(Place {
            variable: name.clone(),
            born: self.find(name)?.1.born,
            field,
        })
    }

    pub(super) fn origin(&self, expr: &Expr) -> Option<&Origin> {
        Some(&self.find(variable(expr)?)?.1.origin)
    }

    pub(super) fn facts(&self, expr: &Expr) -> Facts {
        self.origin(expr)
            .map(|origin| origin.facts.clone())
            .unwrap_or_default()
    }

    /// Guesses, from names alone, whether `expr` is a `Context` or a `Session`.
    pub(super) fn looks_like_ours(&self, expr: &Expr) -> bool {
        let is_our_name = |name: &Ident| {
            let name = name.to_string();
            let word = name.rsplit('_').next();
            matches!(word, Some("cx" | "ctx" | "context" | "session"))
        };
        match peel(expr) {
            Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                self.looks_like_ours(&call.receiver)
            }
            Expr::MethodCall(call) => is_our_name(&call.method),
            Expr::Try(attempt) => self.looks_like_ours(&attempt.expr),
            Expr::Field(access) => matches!(&access.member, Member::Named(it) if is_our_name(it)),
            other => {
                self.origin(other).is_some_and(|origin| origin.ours)
                    || last_name(other).is_some_and(is_our_name)
            }
        }
    }

    /// The best anchor for a probe that names these places.
    pub(super) fn anchor_for(&self, places: &[&Place]) -> Option<Depth> {
        let fit = |kind| {
            let outwards = self.frames.iter().enumerate().rev();
            outwards
                .take_while(|(_, frame)| !matches!(frame, Frame::Barrier))
                .find(|&(index, frame)| {
                    matches!(frame, Frame::Anchor(anchor) if anchor.kind == kind
                        && places.iter().all(|it| self.can_name(it, index, anchor.opened)))
                })
        };
        let (index, _) = fit(AnchorKind::Statement).or_else(|| fit(AnchorKind::Expression))?;
        Some(Depth(index))
    }

    /// Whether a probe can name `place` right where the walk is.
    pub(super) fn can_name_here(&self, place: &Place) -> bool {
        self.can_name(place, self.frames.len(), self.now)
    }

    pub(super) fn attach(&mut self, at: Depth, probe: TokenStream) {
        if let Frame::Anchor(anchor) = &mut self.frames[at.0] {
            anchor.probes.push(probe);
        }
    }

    fn can_name(&self, place: &Place, before: usize, at: Moment) -> bool {
        for frame in self.frames[..before].iter().rev() {
            match frame {
                Frame::Closure => return false,
                Frame::Variable(variable) if variable.name == place.variable => {
                    return variable.born == place.born && variable.settled <= at;
                }
                _ => {}
            }
        }
        false
    }

    fn find(&self, name: &Ident) -> Option<(usize, &Variable)> {
        let mut outwards = self.frames.iter().enumerate().rev();
        outwards.find_map(|(index, frame)| match frame {
            Frame::Variable(variable) if variable.name == *name => Some((index, variable)),
            _ => None,
        })
    }

    fn tick(&mut self) -> Moment {
        self.now += 1;
        self.now
    }
}

/// The names that a pattern may bind.
struct BoundNames(Vec<Ident>);

impl Visit<'_> for BoundNames {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // `None` and `MAX` parse as bindings too.
        if !pattern.ident.to_string().starts_with(char::is_uppercase) {
            self.0.push(pattern.ident.clone());
        }
        syn::visit::visit_pat_ident(self, pattern);
    }
}
