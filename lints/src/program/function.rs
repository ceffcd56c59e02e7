//! What is known of one function from its declaration, and the items around it.

use syn::{Attribute, ReturnType, Signature, Visibility};

use super::{CrateId, ModuleId, Role, Types, Verdict, role, types::Placeholders};
use crate::{attributes, code::Allowed, rules::Restarted, syntax};

/// What a function's result may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    /// That of a host check.
    Outcome,
    /// One of Bevy's run conditions.
    Condition,
    Other,
}

pub(crate) struct Function {
    pub(crate) name: String,
    /// The type of its `impl`, or the trait that declares it.
    pub(crate) owner: Option<String>,
    pub(crate) role: Role,
    /// By the attributes on it and around it.
    pub(crate) allowed: Allowed,
    /// Another macro will check it.
    pub(crate) is_deferred: bool,
    pub(crate) gives: Gives,
    /// It waits for a thread's end somewhere.
    pub(crate) joins_a_thread: bool,
    /// The work that the `on_became_host` beside it starts.
    pub(crate) restarted: Restarted,
    /// The trait that it is part of.
    pub(super) implements: Option<String>,
    pub(super) module: ModuleId,
    pub(super) krate: CrateId,
    pub(super) is_private: bool,
    pub(super) is_test: bool,
    pub(super) is_async: bool,
    /// It takes what only Bevy's `InputStep` has.
    pub(super) takes_a_step: bool,
    /// How many arguments follow `self`, if it has one.
    pub(super) arity: Option<usize>,
    pub(super) takes_mut: bool,
    pub(super) returns: Types,
    pub(super) placeholders: Placeholders,
    pub(super) verdict: Verdict,
}

impl Function {
    /// Its name, under that of its type.
    pub(super) fn title(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{owner}::{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// What an item takes from those that it is in.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub(super) krate: CrateId,
    /// All that could call a function is in sight.
    pub(super) is_whole: bool,
    pub(super) module: ModuleId,
    pub(super) is_test: bool,
    pub(super) is_host_only: bool,
    pub(super) allowed: Allowed,
    pub(super) is_deferred: bool,
    /// The function that is being read does.
    pub(super) joins_a_thread: bool,
    pub(super) block: Option<Methods>,
}

/// An `impl`, or a trait.
#[derive(Clone)]
pub(super) struct Methods {
    pub(super) owner: String,
    pub(super) implements: Option<String>,
    pub(super) restarted: Restarted,
    pub(super) placeholders: Placeholders,
}

impl Surroundings {
    /// The function that is declared in this way, right here.
    pub(super) fn describe(
        &self,
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
    ) -> Function {
        let Surroundings {
            module,
            is_test,
            allowed,
            is_deferred,
            block,
            ..
        } = self;
        let owner = block.as_ref().map(|it| it.owner.clone());
        let returned = match &signature.output {
            ReturnType::Type(_, ty) => syntax::type_name(ty),
            ReturnType::Default => None,
        };
        let placeholders = block
            .as_ref()
            .map(|it| it.placeholders.clone())
            .unwrap_or_default()
            .with(&signature.generics);
        let returns = placeholders.read(&signature.output);
        let is_private = matches!(visibility, Visibility::Inherited)
            && block.as_ref().is_none_or(|it| it.implements.is_none());
        // A test sets up what it likes.
        let is_quiet = signature.constness.is_some()
            || attributes::is_probed(attributes)
            || attributes::find(attributes, "test").is_some();
        Function {
            name: signature.ident.to_string(),
            role: self.role(attributes, is_private, signature),
            is_private,
            allowed: if is_quiet { Allowed::ALL } else { *allowed },
            is_deferred: *is_deferred,
            joins_a_thread: self.joins_a_thread,
            placeholders,
            gives: match returned {
                Some(name) if name == "bool" || name == "Option" || name == "Result" => {
                    Gives::Outcome
                }
                _ if returns.mentions("SystemCondition")
                    || returns.mentions("FnMut")
                    || returns.mentions("Fn") =>
                {
                    Gives::Condition
                }
                _ => Gives::Other,
            },
            restarted: block
                .as_ref()
                .map(|it| it.restarted.clone())
                .unwrap_or_default(),
            implements: block.as_ref().and_then(|it| it.implements.clone()),
            module: *module,
            krate: self.krate,
            is_test: *is_test,
            is_async: signature.asyncness.is_some() || returns.mentions("Future"),
            takes_a_step: role::takes_a_step(signature),
            takes_mut: signature
                .receiver()
                .is_some_and(|it| it.mutability.is_some()),
            arity: signature.receiver().map(|_| signature.inputs.len() - 1),
            returns,
            verdict: Verdict::default(),
            owner,
        }
    }

    fn role(&self, attributes: &[Attribute], is_private: bool, signature: &Signature) -> Role {
        let Surroundings {
            block,
            is_host_only,
            ..
        } = self;
        let implements = block.as_ref().and_then(|it| it.implements.as_deref());
        // A method that is checked alone comes without its `impl`.
        let may_be_hook = block.is_none() || implements == Some("MigratableHooks");
        let declared = Role::of_declaration(attributes).filter(|_| block.is_some());
        let declared = declared
            .or(Role::of_hook(signature).filter(|_| may_be_hook))
            .or(Role::of_observer(signature));

        let is_out_of_sight = !is_private && !self.is_whole;
        match declared {
            Some(role) => role,
            None if *is_host_only => Role::DeclaredHost,
            None if is_out_of_sight
                || attributes::is_exported(attributes)
                || signature.abi.is_some() =>
            {
                Role::Exported
            }
            None => Role::Helper,
        }
    }
}
