use crate::{net::NetError, replica::SnapshotError};

/// Why a session could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting is out of range, or does not go with another.
    #[error("`Config::{setting}` must be {range}")]
    #[non_exhaustive]
    Setting {
        /// Its name.
        setting: &'static str,
        /// What it may be.
        range: &'static str,
    },
    /// A session that is [offline](crate::Config::offline) was asked to join a game.
    #[error("an offline session cannot join a game: leave out `Config::offline`")]
    Offline,
    /// Two registered types have one name.
    #[error("two types are named `{name}`: give one `#[migratable(rename = \"..\")]`")]
    #[non_exhaustive]
    DuplicateName {
        /// The name.
        name: String,
    },
    /// Two types of input have one name.
    #[error("two types of input are named `{name}`: rename one")]
    #[non_exhaustive]
    DuplicateInput {
        /// The name.
        name: String,
    },
    /// [`Game::convert`](crate::Game::convert) was given a path that names nothing in the game.
    #[error(
        "`Game::convert` names `{path}`, which is no `Type.field` or `Type.rpc.argument` of this game"
    )]
    #[non_exhaustive]
    UnknownConversion {
        /// The path.
        path: String,
    },
    /// A field was given a `precision` that it cannot have.
    #[error("`{path}` cannot have that `precision`: {why}")]
    #[non_exhaustive]
    Precision {
        /// The field, as `Type.field`.
        path: String,
        /// What is wrong.
        why: &'static str,
    },
    /// A field says `location`, and its type cannot be one.
    #[error(
        "`{path}` cannot be a `location`: its type must be one to three numbers, a `Ref`, a handle, or an `Option` of one of those"
    )]
    #[non_exhaustive]
    Location {
        /// The field, as `Type.field`.
        path: String,
    },
    /// A field or an RPC's argument holds a handle where torchpass cannot rewrite it.
    #[error(
        "`{path}` holds a `{handle}` that would arrive naming the wrong object: derive \
         `RewriteRefs` on each type around that handle, or take `#[serde(transparent)]` off"
    )]
    #[non_exhaustive]
    HiddenHandle {
        /// Where it is, as `Type.field` or `Type.rpc`.
        path: String,
        /// The handle's type.
        handle: &'static str,
    },
    /// The network could not be opened.
    #[error(transparent)]
    Net(#[from] NetError),
    /// The saved game could not be loaded.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
}
