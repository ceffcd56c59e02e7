//! What a function's own declaration says of who runs it.

use quote::ToTokens;
use syn::{Attribute, FnArg, Signature};

use super::Runs;
use crate::{
    attributes,
    code::{Allowed, Lint},
    syntax,
};

const HOST_HOOKS: [&str; 8] = [
    "on_session_start",
    "on_host_update",
    "on_player_joined",
    "on_player_left",
    "on_player_restored",
    "on_player_forgotten",
    "on_before_capture",
    "is_visible_to",
];

const RECOVERY_HOOKS: [&str; 2] = ["on_after_restore", "on_became_host"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Whoever calls it.
    Helper,
    /// A helper that code out of sight may call too.
    Exported,
    /// An RPC that clients run.
    Rpc,
    HostRpc,
    HostHook,
    /// It starts again on the next host, so its waits lose nothing.
    HostTask,
    /// Bevy runs it for a player's message, which only the host is sent.
    HostObserver,
    /// It is under `#[torchpass::check(host)]`.
    DeclaredHost,
    /// A hook that is there to rebuild and restart what a migration lost.
    Recovery,
    Step,
}

impl Role {
    /// That of a method with one of the attributes of `#[methods]`.
    pub(super) fn of_declaration(attributes: &[Attribute]) -> Option<Self> {
        let has = |name| attributes::find(attributes, name).is_some();
        let roles = [
            (
                attributes::has_key(attributes, "rpc", "host"),
                Self::HostRpc,
            ),
            (has("rpc"), Self::Rpc),
            (has("host_task"), Self::HostTask),
            (has("input"), Self::Step),
        ];
        roles
            .into_iter()
            .find_map(|(applies, role)| applies.then_some(role))
    }

    /// That of a method of `MigratableHooks`.
    pub(super) fn of_hook(signature: &Signature) -> Option<Self> {
        let name = signature.ident.to_string();
        match signature.receiver()? {
            _ if HOST_HOOKS.contains(&name.as_str()) => Some(Self::HostHook),
            _ if RECOVERY_HOOKS.contains(&name.as_str()) => Some(Self::Recovery),
            _ => None,
        }
    }

    /// That of one of Bevy's observers.
    pub(super) fn of_observer(signature: &Signature) -> Option<Self> {
        takes(signature, "On", "FromPlayer").then_some(Self::HostObserver)
    }

    pub(super) fn runs(self) -> Runs {
        match self {
            Self::HostRpc
            | Self::HostHook
            | Self::HostTask
            | Self::HostObserver
            | Self::DeclaredHost => Runs::OnTheHost,
            Self::Step => Runs::InSteps,
            Self::Helper | Self::Exported | Self::Rpc | Self::Recovery => Runs::Anywhere,
        }
    }

    pub(super) fn allows(self) -> Allowed {
        match self {
            Self::Recovery => Allowed::ALL,
            Self::HostTask => {
                Allowed::default().with(&[Lint::Invoke, Lint::WriteAfterAwait, Lint::AsyncWork])
            }
            _ => Allowed::default(),
        }
    }

    /// The words that follow the function's name, at the start of a chain of calls.
    pub(super) fn description(self) -> Option<&'static str> {
        match self {
            Self::HostRpc => Some("is an `#[rpc(host)]`"),
            Self::HostHook => Some("is a hook that runs only on the host"),
            Self::HostTask => Some("is a `#[host_task]`"),
            Self::HostObserver => Some("observes a message that only the host is sent"),
            Self::DeclaredHost => Some("is marked `#[torchpass::check(host)]`"),
            Self::Step => Some("is a step"),
            Self::Helper | Self::Exported | Self::Rpc | Self::Recovery => None,
        }
    }
}

/// Whether a system's parameters are those of one in Bevy's `InputStep`.
pub(super) fn takes_a_step(signature: &Signature) -> bool {
    takes(signature, "Res", "Step")
        || takes(signature, "Query", "Stepping")
        || takes(signature, "Single", "Stepping")
}

/// Whether a parameter's type is an `outer` with an `inner` somewhere in it.
fn takes(signature: &Signature, outer: &str, inner: &str) -> bool {
    signature.inputs.iter().any(|input| match input {
        FnArg::Typed(input) if syntax::type_name(&input.ty).is_some_and(|it| it == outer) => {
            syntax::idents(input.ty.to_token_stream())
                .iter()
                .any(|it| it == inner)
        }
        _ => false,
    })
}
