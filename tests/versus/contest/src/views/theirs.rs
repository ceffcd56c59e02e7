//! Views on bevy_replicon, where the game says who sees what.
//!
//! It sets a filter bit by hand, as replicon's docs advise for distance: a `VisibilityFilter` is
//! worked out anew for all that it touches.

use bevy::prelude::*;
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::registry::ReplicationRegistry,
};

use super::{Sight, Viewing};
use crate::{
    layouts::PerUnit,
    replicon::Replicon,
    rig::{Party, PlainUnit},
};

pub struct Theirs {
    replicon: Replicon<PerUnit>,
    in_range: FilterBit,
    sights: Vec<Sight>,
}

impl Theirs {
    pub fn new() -> Self {
        let mut replicon = Replicon::new();
        let world = replicon.host.world_mut();
        let in_range = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        Self {
            replicon,
            in_range,
            sights: Vec::new(),
        }
    }

    fn publish(&mut self, client: usize, unit: usize) {
        let (link, _) = self.replicon.clients[client];
        let visibility = self.replicon.host.world_mut().get_mut(link);
        let mut visibility: Mut<ClientVisibility> = visibility.expect("the client is authorized");
        let is_seen = self.sights[client].sees(unit);
        visibility.set(self.replicon.units[unit], self.in_range, is_seen);
    }
}

impl Viewing for Theirs {
    fn party(&mut self) -> &mut dyn Party {
        &mut self.replicon
    }

    fn set_views(&mut self, sights: &[Sight]) {
        self.sights = sights.to_vec();
        for client in 0..sights.len() {
            (0..self.replicon.units.len()).for_each(|unit| self.publish(client, unit));
        }
    }

    fn survey(&mut self, moved: &[usize], units: &[PlainUnit]) {
        for &unit in moved {
            for client in 0..self.sights.len() {
                if self.sights[client].handle_move(unit, units[unit].pos) {
                    self.publish(client, unit);
                }
            }
        }
    }

    fn check_backups(&self) {}
}
