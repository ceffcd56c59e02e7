//! Walks a function's body in the order in which it runs.
//!
//! `flow` and `expr` lead the walk, with `gate` to read its conditions, `scope` to track its variables and
//! `typing` to guess their types. `calls` is what a survey notes on the way. When probing, the rules `ask`
//! the compiler their questions instead.

mod ask;
mod calls;
mod expr;
mod flow;
mod gate;
mod scope;
mod side;
mod typing;

use proc_macro2::TokenStream;
use syn::{Error, FnArg, Signature};

use crate::{
    code::{Allowed, Lint, Subject},
    program::{Runs, Site, Step},
    rules::Schedule,
};

pub(crate) use calls::{Summary, Survey, survey};
pub(crate) use flow::Flow;
pub(crate) use scope::{Origin, Place, Scope, Snippet};
pub(crate) use side::{Facts, Gate, Implied, Side};

/// Walks one function.
pub(crate) struct Walker<'a> {
    pub(crate) site: Site<'a>,
    /// The path of the runtime's lint module. A survey has none, and adds no probes.
    lint: Option<&'a TokenStream>,
    pub(crate) scope: Scope,
    pub(crate) flow: Flow,
    pub(crate) allowed: Allowed,
    /// The schedule to which the code being walked adds Bevy's systems or sets.
    pub(crate) schedule: Option<Schedule>,
    pub(crate) survey: Survey,
    /// Whether the function has a probe yet.
    pub(crate) probed: bool,
    pub(crate) errors: Vec<Error>,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(site: Site<'a>, lint: Option<&'a TokenStream>) -> Self {
        let (runs, allowed) = site.program.verdict(site.id);
        let flow = Flow {
            side: if runs == Runs::OnTheHost {
                Side::Host(Gate::DECLARED)
            } else {
                Side::Any
            },
            step: if runs == Runs::InSteps {
                Step::Yes
            } else {
                Step::Same
            },
            ..Flow::default()
        };
        Self {
            site,
            lint,
            scope: Scope::default(),
            flow,
            allowed,
            schedule: None,
            survey: Survey::default(),
            probed: false,
            errors: Vec::new(),
        }
    }

    pub(crate) fn function(&mut self, signature: &mut Signature, body: &mut syn::Block) {
        let after_self = usize::from(signature.receiver().is_some());
        for (index, input) in signature.inputs.iter_mut().enumerate() {
            match input {
                FnArg::Receiver(this) => {
                    let origin = self.typed(&this.ty);
                    self.scope.bind_name(this.self_token.into(), origin);
                }
                FnArg::Typed(input) => self.parameter(input, &body.stmts, Some(index - after_self)),
            }
        }
        self.block(body);
    }

    /// Notes an `.await`. Between those of a main loop, the session goes on.
    pub(crate) fn note_wait(&mut self) {
        self.flow.awaited |=
            self.scope.is_in_closure() || !self.site.own_summary().updates_the_session;
    }

    /// The runtime's lint module, if `code` may apply where the walk is.
    pub(crate) fn wants(&self, code: Lint) -> Option<&'a TokenStream> {
        let applies = match code.subject() {
            Subject::HostOnlyCode => matches!(self.flow.side, Side::Host(_)),
            Subject::Steps => self.flow.step() == Step::Yes,
            Subject::AnyCode => true,
        };
        self.lint_unless_allowed(code).filter(|_| applies)
    }

    pub(crate) fn lint_unless_allowed(&self, code: Lint) -> Option<&'a TokenStream> {
        self.lint.filter(|_| !self.allowed.contains(code))
    }
}
