//! Says which functions a path or a method call may mean.

use quote::ToTokens;
use syn::{Expr, ExprMethodCall, ExprPath};

use super::{Function, FunctionId, Keeping, Program, SystemSet, Types};
use crate::{known, syntax, walk::Summary};

/// How far to believe that a call means a function.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Enough to keep it from being host-only, and no more.
    #[default]
    Possible,
    /// If anything in sight is meant, it is one of these.
    Likely,
    Certain,
}

#[derive(Default)]
pub(crate) struct Callees {
    pub(crate) functions: Vec<FunctionId>,
    pub(crate) certainty: Certainty,
}

/// The program, as it looks from inside one function.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) program: &'a Program,
    pub(crate) id: FunctionId,
}

impl<'a> Site<'a> {
    pub(crate) fn function(self) -> &'a Function {
        self.program.function(self.id)
    }

    /// The types that a type or a path mentions.
    pub(crate) fn written(self, tokens: &impl ToTokens) -> Types {
        self.function().placeholders.read(tokens)
    }

    /// The same, with what its aliases stand for.
    pub(crate) fn expand(self, types: Types) -> Types {
        self.program.types.expand(types)
    }

    pub(crate) fn field(self, base: Types, field: &syn::Member) -> Types {
        self.program
            .types
            .of_field(base, &syntax::member_name(field))
    }

    /// How the components and resources in `types` are kept, of those that hold one of `holding`.
    pub(crate) fn keeping(self, types: &Types, holding: Option<&[&str]>) -> Option<Keeping> {
        self.program.types.keeping(types, holding)
    }

    /// The set that `value` is, as in `Phase::Rules` or `Layer(2)`.
    pub(crate) fn system_set(self, schedule: &str, value: &Expr) -> Option<SystemSet> {
        let (path, arguments) = match syntax::peel(value) {
            Expr::Call(call) => (&*call.func, call.args.to_token_stream().to_string()),
            other => (other, String::new()),
        };
        let Expr::Path(path) = path else { return None };
        let names = syntax::names(&path.path);
        let (ty, rest) =
            names.split_at(names.iter().position(|it| syntax::is_capitalised(it))? + 1);
        let defined = self
            .program
            .modules
            .types(self.function().module, ty)
            .first()
            .copied();
        let foreign = ty.last().filter(|_| defined.is_none());
        Some(SystemSet {
            schedule: schedule.to_owned(),
            defined,
            value: format!("{foreign:?} {rest:?} {arguments}"),
        })
    }

    /// Whether these are methods of a type whose `is_host()` speaks of this machine.
    pub(crate) fn is_declared_to_know_host(self, callees: &Callees) -> bool {
        let mut owners = callees
            .functions
            .iter()
            .filter_map(|&id| self.program.function(id).owner.as_ref());
        owners.any(|owner| {
            self.program
                .types
                .implements(&Types::named(owner), "KnowsHost")
        })
    }

    /// Every function of this name, for a word in a macro that we cannot read.
    pub(crate) fn word(self, name: &str) -> Callees {
        Callees {
            functions: self.program.named(name).collect(),
            certainty: Certainty::Possible,
        }
    }

    pub(crate) fn path(self, path: &ExprPath) -> Callees {
        let names = syntax::names(&path.path);
        let owner = match (&path.qself, &names[..]) {
            (Some(qself), _) => self.written(&qself.ty),
            (None, [.., owner, _]) if syntax::is_capitalised(owner) => {
                self.written(&path.path.segments[names.len() - 2].ident)
            }
            _ => {
                let functions = self
                    .program
                    .modules
                    .functions(self.function().module, &names);
                return Callees {
                    functions,
                    certainty: Certainty::Certain,
                };
            }
        };
        let named = names
            .last()
            .into_iter()
            .flat_map(|name| self.program.named(name));
        self.among(named.collect(), owner, true)
    }

    /// `receiver` is asked only if any method in sight has this name.
    pub(crate) fn method(self, call: &ExprMethodCall, receiver: impl FnOnce() -> Types) -> Callees {
        let name = call.method.to_string();
        let fits = |id: &FunctionId| self.program.function(*id).arity == Some(call.args.len());
        let named = Vec::from_iter(self.program.named(&name).filter(fits));
        if named.is_empty() {
            return Callees::default();
        }
        let receiver = receiver();
        let is_common = known::is_common(call);
        // `units.clear()` mentions `Unit`, and is the list's.
        let is_collection = [
            "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "SyncMap", "SyncVec",
        ]
        .iter()
        .any(|it| receiver.mentions(it));
        let mut callees = self.among(named, receiver, !is_common);
        if is_common && is_collection {
            callees.certainty = callees.certainty.min(Certainty::Likely);
        }
        callees
    }

    /// Whether any of these methods takes `&mut self`.
    pub(crate) fn any_takes_mut(self, callees: &Callees) -> bool {
        callees
            .functions
            .iter()
            .any(|&id| self.program.function(id).takes_mut)
    }

    /// What all of these tell their callers.
    pub(crate) fn summary(self, callees: &Callees) -> Summary {
        let mut all = callees
            .functions
            .iter()
            .map(|id| self.program.summaries.get(id));
        let first = all
            .next()
            .flatten()
            .filter(|_| callees.certainty >= Certainty::Likely);
        first
            .filter(|&first| all.all(|other| other == Some(first)))
            .copied()
            .unwrap_or_default()
    }

    /// What the function that we are in does.
    pub(crate) fn own_summary(self) -> Summary {
        self.program
            .summaries
            .get(&self.id)
            .copied()
            .unwrap_or_default()
    }

    /// What these return, or `None` if there are none.
    pub(crate) fn returned_by(self, callees: &Callees) -> Option<Types> {
        let returns = callees
            .functions
            .iter()
            .map(|&id| self.program.function(id).returns.clone());
        let types = self.expand(Types::union(returns));
        match callees.certainty {
            _ if callees.functions.is_empty() => None,
            Certainty::Certain => Some(types),
            _ => Some(types.vague()),
        }
    }

    /// Those of `named` that belong to one of `types`. With none, and only clues, it may be any.
    fn among(self, mut named: Vec<FunctionId>, types: Types, is_distinctive: bool) -> Callees {
        let Program {
            types: table,
            upstream,
            ..
        } = self.program;
        let types = table.expand(types);
        let function = |id: &FunctionId| self.program.function(*id);
        // A later crate's type can come in through one of the game's traits, and in no other way.
        named.retain(|id| {
            let it = function(id);
            it.owner.is_some()
                && (!it.is_private
                    || self
                        .program
                        .modules
                        .is_within(self.function().module, it.module))
                && (it
                    .implements
                    .as_ref()
                    .is_some_and(|it| self.program.traits.contains(it))
                    || upstream[self.function().krate.0].contains(&it.krate))
        });
        let is_owned = |id: &&FunctionId| {
            let Function {
                owner, implements, ..
            } = function(id);
            let owner = owner.as_deref().unwrap_or_default();
            types.mentions(owner)
                || table.implements(&types, owner)
                || implements.as_ref().is_some_and(|it| types.mentions(it))
        };
        let is_blanket =
            |id: &&FunctionId| function(id).owner.as_ref().is_some_and(String::is_empty);
        let owned = Vec::from_iter(
            named
                .iter()
                .filter(|id| is_owned(id) || is_blanket(id))
                .copied(),
        );
        let (functions, certainty) = match owned.len() {
            0 if types.is_exact() || types.is_foreign() => (owned, Certainty::Certain),
            0 if is_distinctive => (named, Certainty::Likely),
            0 => (named, Certainty::Possible),
            1 => (owned, Certainty::Certain),
            _ => (owned, Certainty::Likely),
        };
        Callees {
            functions,
            certainty,
        }
    }
}
