//! The workload on bevy_replicon, with this file as its messaging backend.

use std::marker::PhantomData;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::prelude::*;

use crate::{
    layouts::{self, Layout},
    rig::{Changes, Churn, Party, PlainUnit, TICK},
};

/// The packet size that bevy_replicon's own test backend reports.
const PACKET_BYTES: usize = 1200;

pub struct Replicon<L> {
    pub host: App,
    /// Each with the entity that stands for it on the host.
    pub clients: Vec<(Entity, App)>,
    pub units: Vec<Entity>,
    layout: PhantomData<L>,
}

impl<L: Layout> Replicon<L> {
    pub fn new() -> Self {
        let mut host = Self::app();
        host.world_mut()
            .resource_mut::<NextState<ServerState>>()
            .set(ServerState::Running);
        host.update();
        Self {
            host,
            clients: Vec::new(),
            units: Vec::new(),
            layout: PhantomData,
        }
    }

    /// An app that has had its first update, in which Bevy builds its schedules.
    fn app() -> App {
        let mut app = App::new();
        let every_update = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
        app.add_plugins((MinimalPlugins, StatesPlugin, every_update))
            .insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
        L::replicate(&mut app);
        app.finish();
        app.cleanup();
        app.update();
        app
    }
}

impl<L: Layout> Party for Replicon<L> {
    fn spawn(&mut self, units: &[PlainUnit]) {
        self.units = layouts::spawn::<L>(self.host.world_mut(), units, Replicated);
    }

    fn play(&mut self, changes: &Changes) {
        L::play(self.host.world_mut(), &self.units, changes);
    }

    fn churn(&mut self, churn: &Churn, units: &[PlainUnit]) {
        layouts::churn::<L>(
            self.host.world_mut(),
            &mut self.units,
            (churn, units),
            Replicated,
        );
    }

    fn add_client(&mut self) {
        let mut app = Self::app();
        app.world_mut()
            .resource_mut::<NextState<ClientState>>()
            .set(ClientState::Connected);
        let link = ConnectedClient {
            max_size: PACKET_BYTES,
        };
        self.clients
            .push((self.host.world_mut().spawn(link).id(), app));
    }

    fn clients(&self) -> usize {
        self.clients.len()
    }

    fn update_host(&mut self) {
        self.host.update();
    }

    fn update_client(&mut self, client: usize) {
        self.clients[client].1.update();
    }

    fn deliver_to_clients(&mut self) -> usize {
        let mut outbox = self.host.world_mut().resource_mut::<ServerMessages>();
        let mut bytes = 0;
        for (to, channel, message) in outbox.drain_sent() {
            bytes += message.len();
            let client = self.clients.iter_mut().find(|(link, _)| *link == to);
            let (_, app) = client.expect("the host writes only to its clients");
            app.world_mut()
                .resource_mut::<ClientMessages>()
                .insert_received(channel, message);
        }
        bytes
    }

    fn deliver_to_host(&mut self) {
        let mut inbox = self.host.world_mut().resource_mut::<ServerMessages>();
        for (link, app) in &mut self.clients {
            let mut outbox = app.world_mut().resource_mut::<ClientMessages>();
            for (channel, message) in outbox.drain_sent() {
                inbox.insert_received(*link, channel, message);
            }
        }
    }

    fn unit_count(&mut self, client: usize) -> usize {
        layouts::entities::<L>(self.clients[client].1.world_mut()).len()
    }

    fn units(&mut self, client: Option<usize>) -> Vec<PlainUnit> {
        let app = client.map_or(&mut self.host, |client| &mut self.clients[client].1);
        layouts::units::<L>(app.world_mut())
    }
}
