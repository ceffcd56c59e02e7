//! Sends an asset's handle as its path. Each machine loads the path through its own `AssetServer`.
//!
//! ```
//! # use bevy::{asset::LoadedFolder as Image, prelude::*};
//! # use bevy_torchpass::prelude::*;
//! #[derive(Component, Migratable, Default)]
//! struct Skin {
//!     #[sync(with = bevy_torchpass::asset)]
//!     image: Handle<Image>,
//! }
//! ```
//!
//! A handle without a path, such as one from `Assets::add`, arrives as the default handle. So does
//! any handle in an app without an `AssetServer`.

use std::cell::RefCell;

use bevy_asset::{Asset, AssetServer, Handle, io::AssetSourceId};
use bevy_ecs::world::World;
use torchpass::AssetPath;

thread_local! {
    // A field's conversion is given nothing but the value, so the server is left here for it.
    static SERVER: RefCell<Option<AssetServer>> = const { RefCell::new(None) };
}

/// The handle's path, or an empty one.
pub fn to_wire<A: Asset>(handle: &Handle<A>) -> AssetPath {
    handle
        .path()
        .map(|path| path.to_string().into())
        .unwrap_or_default()
}

/// Starts to load the path. One that is malformed, leaves the asset folder or names another source, such
/// as `https://`, gives the default.
pub fn from_wire<A: Asset>(path: AssetPath) -> Handle<A> {
    // So that a backslash hides no `..` from the check, on any platform.
    let path = AssetPath::new(path.as_str());
    let text = path.as_str();
    if text.is_empty() {
        return Handle::default();
    }
    // Another player wrote it. Bevy panics on a malformed path, and logs the rest as they are.
    let parsed = bevy_asset::AssetPath::try_parse(text).ok();
    let parsed = parsed.filter(|it| {
        *it.source() == AssetSourceId::Default
            && !it.is_unapproved()
            && !text.contains(char::is_control)
    });
    let Some(parsed) = parsed else {
        tracing::warn!("`{path}` is not a path in the asset folder");
        return Handle::default();
    };
    SERVER.with_borrow(|server| {
        server
            .as_ref()
            .map(|it| it.load(parsed))
            .unwrap_or_default()
    })
}

/// Lends a world's server to [`from_wire`] until it is dropped.
pub(crate) struct ServerLoan(Option<AssetServer>);

impl ServerLoan {
    pub(crate) fn new(world: &World) -> Self {
        Self(SERVER.replace(world.get_resource().cloned()))
    }
}

impl Drop for ServerLoan {
    fn drop(&mut self) {
        SERVER.set(self.0.take());
    }
}
