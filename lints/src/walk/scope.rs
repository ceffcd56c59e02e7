//! Tracks variables, and finds a spot where a probe can name them without changing the code.
//!
//! A probe must not name a captured variable inside a closure, which would change what the closure
//! captures, nor a variable whose type is not yet known. So it moves outwards to an *anchor*: a
//! statement or an expression before which it can be inserted. With no fit anchor it is left out.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Member, Type};

use super::Facts;
use crate::{
    program::{Call, Types},
    rules::{Local, Part},
    syntax::{self, Copying, peel, variable},
};

/// A variable, or one field of it.
#[derive(Clone)]
pub(crate) struct Place {
    variable: Ident,
    /// When the variable was bound, which tells it from others of its name. A function has no such moment.
    born: Option<Moment>,
    pub(crate) field: Option<Member>,
}

impl ToTokens for Place {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (variable, field) = (&self.variable, self.field.iter());
        tokens.extend(quote!(#variable #(.#field)*));
    }
}

/// Code for a probe, which can go wherever its `names` mean what they did.
#[derive(Clone, Default)]
pub(crate) struct Snippet {
    pub(crate) tokens: TokenStream,
    pub(crate) names: Vec<Place>,
}

impl Snippet {
    /// A value of a type, which names no variable.
    pub(crate) fn of_type(ty: &Type) -> Self {
        Self {
            tokens: quote!(({ let __torchpass_value: #ty = loop {}; __torchpass_value })),
            names: Vec::new(),
        }
    }

    /// What `for` or `?` takes out of this value.
    pub(crate) fn item(self, lint: &TokenStream) -> Self {
        let tokens = self.tokens;
        Self {
            tokens: quote!(#lint::item(#tokens)),
            ..self
        }
    }
}

impl From<Place> for Snippet {
    fn from(place: Place) -> Self {
        Self {
            tokens: place.to_token_stream(),
            names: vec![place],
        }
    }
}

/// Orders events in the walk.
type Moment = u32;

/// What is known of a variable from where it was bound.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// Its type was written out.
    pub(crate) typed: bool,
    /// That type, if it can be written again.
    pub(crate) written: Option<Type>,
    pub(crate) types: Types,
    /// It seems to be a `Context` or a `Session`.
    pub(crate) ours: bool,
    /// It was just made, so it is in no game, and its type arguments may still be open.
    pub(crate) is_new: bool,
    /// The `static` that it gives access to, as a lock's guard does.
    pub(crate) reaches_static: Option<Ident>,
    /// It holds the outcome of a host check.
    pub(crate) facts: Facts,
    /// A copy of the value that its pattern is matched against.
    pub(crate) source: Option<Snippet>,
    /// It is bound to a field of a struct.
    pub(crate) part: Option<Part>,
    /// The types of the parameter that it came out of, unless it is one.
    pub(crate) came_from: Option<Types>,
    /// Which parameter it is, if it may be code to run.
    pub(crate) position: Option<usize>,
    /// It is one of Bevy's `Local`s, which has not been reported.
    pub(crate) local: Option<Local>,
    /// It holds Bevy's systems, which are added where it is used.
    pub(crate) systems: Vec<Call>,
}

struct Variable {
    name: Ident,
    born: Moment,
    origin: Origin,
    /// The last use that may have been what settled its type.
    settled: Moment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AnchorKind {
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
    Variable(Box<Variable>),
    Anchor(Anchor),
    /// The start of a closure or an async block.
    Closure,
    /// Probes stay inside this, since it has attributes such as `#[cfg]`.
    Barrier,
}

/// All that encloses the code being walked, outermost first.
#[derive(Default)]
pub(crate) struct Scope {
    frames: Vec<Frame>,
    now: Moment,
}

/// A position in a [`Scope`].
#[derive(Clone, Copy)]
pub(crate) struct Depth(usize);

impl Scope {
    pub(crate) fn depth(&self) -> Depth {
        Depth(self.frames.len())
    }

    /// Leaves all that was entered since `depth`, and gives up the probes anchored there.
    pub(crate) fn leave(&mut self, depth: Depth) -> Vec<TokenStream> {
        let anchored = |frame| match frame {
            Frame::Anchor(anchor) => anchor.probes,
            _ => Vec::new(),
        };
        self.frames.drain(depth.0..).flat_map(anchored).collect()
    }

    pub(crate) fn enter_closure(&mut self) {
        self.frames.push(Frame::Closure);
    }

    pub(crate) fn enter_barrier(&mut self) {
        self.frames.push(Frame::Barrier);
    }

    pub(crate) fn enter_anchor(&mut self, kind: AnchorKind) {
        let opened = self.tick();
        self.frames.push(Frame::Anchor(Anchor {
            kind,
            opened,
            probes: Vec::new(),
        }));
    }

    pub(crate) fn bind_name(&mut self, name: Ident, origin: Origin) {
        let born = self.tick();
        self.frames.push(Frame::Variable(Box::new(Variable {
            name,
            born,
            origin,
            settled: born,
        })));
    }

    /// Notes a use of a variable that does not need its type, and so may be what settles it.
    pub(crate) fn note_use(&mut self, name: &Ident) {
        if self.find(name).is_some_and(|(_, it)| !it.origin.typed) {
            self.note_change(name);
        }
    }

    /// Notes that a variable's type may be another from here on, as after a macro that binds it.
    pub(crate) fn note_change(&mut self, name: &Ident) {
        let now = self.tick();
        if let Some((index, _)) = self.find(name)
            && let Frame::Variable(variable) = &mut self.frames[index]
        {
            variable.settled = now;
        }
    }

    /// `expr` as a place, if it is a variable in scope or one field of it.
    pub(crate) fn place(&self, expr: &Expr) -> Option<Place> {
        let (root, field) = match peel(expr) {
            Expr::Field(access) => (&*access.base, Some(access.member.clone())),
            other => (other, None),
        };
        let name = variable(root)?;
        Some(Place {
            variable: name.clone(),
            born: Some(self.find(name)?.1.born),
            field,
        })
    }

    pub(crate) fn origin(&self, expr: &Expr) -> Option<&Origin> {
        Some(&self.find(variable(expr)?)?.1.origin)
    }

    pub(crate) fn origin_mut(&mut self, name: &Ident) -> Option<&mut Origin> {
        let (index, _) = self.find(name)?;
        match &mut self.frames[index] {
            Frame::Variable(variable) => Some(&mut variable.origin),
            _ => None,
        }
    }

    pub(crate) fn is_in_closure(&self) -> bool {
        self.frames
            .iter()
            .any(|frame| matches!(frame, Frame::Closure))
    }

    /// A copy of `expr`, if one would have the same type anywhere.
    pub(crate) fn snippet(&self, expr: &Expr) -> Option<Snippet> {
        let place = |name: &Ident| Place {
            variable: name.clone(),
            born: self.find(name).map(|(_, it)| it.born),
            field: None,
        };
        (Copying::of(expr) == Copying::Portable).then(|| Snippet {
            tokens: quote!((#expr)),
            names: syntax::variables(expr).into_iter().map(place).collect(),
        })
    }

    /// The same, for a value that a pattern takes apart. A new one is in no game.
    pub(crate) fn snippet_of_value(&self, value: &Expr, lint: &TokenStream) -> Option<Snippet> {
        match peel(value) {
            Expr::Try(attempt) => Some(self.snippet_of_value(&attempt.expr, lint)?.item(lint)),
            _ if syntax::constructs(value) => None,
            _ => self.snippet(value),
        }
    }

    pub(crate) fn facts(&self, expr: &Expr) -> Facts {
        self.origin(expr)
            .map(|origin| origin.facts.clone())
            .unwrap_or_default()
    }

    /// The best anchor for a probe that names these places.
    pub(crate) fn anchor_for(&self, places: &[Place]) -> Option<Depth> {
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
    pub(crate) fn can_name_here(&self, place: &Place) -> bool {
        self.can_name(place, self.frames.len(), self.now)
    }

    pub(crate) fn attach(&mut self, at: Depth, probe: TokenStream) {
        if let Frame::Anchor(anchor) = &mut self.frames[at.0] {
            anchor.probes.push(probe);
        }
    }

    fn can_name(&self, place: &Place, before: usize, at: Moment) -> bool {
        for frame in self.frames[..before].iter().rev() {
            match frame {
                Frame::Closure if place.born.is_some() => return false,
                Frame::Variable(variable) if variable.name == place.variable => {
                    return Some(variable.born) == place.born && variable.settled <= at;
                }
                _ => {}
            }
        }
        place.born.is_none()
    }

    fn find(&self, name: &Ident) -> Option<(usize, &Variable)> {
        let mut outwards = self.frames.iter().enumerate().rev();
        outwards.find_map(|(index, frame)| match frame {
            Frame::Variable(variable) if variable.name == *name => Some((index, &**variable)),
            _ => None,
        })
    }

    fn tick(&mut self) -> Moment {
        self.now += 1;
        self.now
    }
}
