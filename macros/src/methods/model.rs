//! What a `#[methods]` block has been asked for.

use syn::{Ident, LitStr, Type};

/// What one item of the block is.
pub(super) enum Declared {
    Ordinary,
    Rpc(Rpc),
    HostTask,
    Step,
    /// An RPC with a mistake, which has been reported. Its callers still need something to call.
    BrokenRpc(Vec<Argument>),
    /// A declaration with the name of an earlier one.
    Duplicate,
    /// An `async` step. It is left out, or rustc would go on to ask for its lifetimes.
    AsyncStep,
    /// Any other declaration with a mistake.
    Broken,
}

pub(super) struct Rpc {
    pub(super) target: Target,
    pub(super) anyone: bool,
    pub(super) from_host: bool,
    pub(super) unreliable: bool,
    pub(super) aliases: Vec<LitStr>,
    pub(super) permission: Option<LitStr>,
    pub(super) arguments: Vec<Argument>,
}

/// Where an RPC runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Host,
    Owner,
    All,
}

/// An argument that travels.
pub(super) struct Argument {
    /// Its name in the sender's signature.
    pub(super) name: Ident,
    /// Its name in a saved timer.
    pub(super) saved_name: String,
    pub(super) ty: Type,
}
