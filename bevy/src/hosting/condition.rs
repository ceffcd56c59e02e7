use bevy_ecs::prelude::*;

/// What [`is_host`] reads. A condition that reads it marks its systems as host-only.
#[derive(Resource, Default, Debug)]
pub struct Hosting(pub(crate) bool);

/// A run condition: this machine is the host. It follows the role from machine to machine.
///
/// On a new host, `Added` in such a system matches only what the last host's had yet to see.
pub fn is_host(hosting: Option<Res<Hosting>>) -> bool {
    hosting.is_some_and(|hosting| hosting.0)
}
