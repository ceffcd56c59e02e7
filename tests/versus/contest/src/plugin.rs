//! The workload on bevy_torchpass, with the same components as on bevy_replicon.

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_torchpass::prelude::*;
use torchpass::Transport;

use crate::{
    layouts::{self, Health, Inventory, Label, Layout, PerField, Pos, Target, Team, Vel},
    rig::{Changes, Churn, Migrating, Party, PlainUnit, TICK, Wire, config},
};

struct Machine {
    player: PlayerId,
    app: App,
}

impl Machine {
    /// It has had its first update, in which Bevy builds its schedules, and has yet to obey `start`.
    fn new(wire: &mut Wire, start: impl FnOnce(&mut Commands, Config)) -> Self {
        let mut app = App::new();
        app.add_plugins((
            MinimalPlugins,
            StatesPlugin,
            TorchpassPlugin::new("workload", "1"),
        ))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .sync_component::<Pos>()
        .sync_component::<Vel>()
        .sync_component::<Health>()
        .sync_component::<Team>()
        .sync_component::<Label>()
        .sync_component::<Target>()
        .sync_component::<Inventory>();
        app.finish();
        app.cleanup();
        app.update();
        let plug = wire.plug();
        let player = plug.contact().player();
        start(
            &mut app.world_mut().commands(),
            config().transport(plug).seed(0),
        );
        app.world_mut().flush();
        Self { player, app }
    }
}

pub struct Plugin {
    host: Machine,
    clients: Vec<Machine>,
    units: Vec<Entity>,
    wire: Wire,
}

impl Plugin {
    pub fn new() -> Self {
        let mut wire = Wire::default();
        let mut host = Machine::new(&mut wire, |commands, config| commands.host_game(config));
        host.app.update();
        wire.advance(TICK);
        Self {
            host,
            clients: Vec::new(),
            units: Vec::new(),
            wire,
        }
    }
}

impl Party for Plugin {
    fn spawn(&mut self, units: &[PlainUnit]) {
        self.units = layouts::spawn::<PerField>(self.host.app.world_mut(), units, Synced);
    }

    fn play(&mut self, changes: &Changes) {
        PerField::play(self.host.app.world_mut(), &self.units, changes);
    }

    fn churn(&mut self, churn: &Churn, units: &[PlainUnit]) {
        layouts::churn::<PerField>(
            self.host.app.world_mut(),
            &mut self.units,
            (churn, units),
            Synced,
        );
    }

    fn add_client(&mut self) {
        let ticket = self.host.app.world().resource::<Session>().ticket();
        let ticket = ticket.expect("a host has a ticket");
        let client = Machine::new(&mut self.wire, |commands, config| {
            commands.join_game(ticket, config)
        });
        self.clients.push(client);
    }

    fn clients(&self) -> usize {
        self.clients.len()
    }

    fn update_host(&mut self) {
        self.host.app.update();
    }

    fn update_client(&mut self, client: usize) {
        self.clients[client].app.update();
    }

    fn deliver_to_clients(&mut self) -> usize {
        self.wire.deliver_from(self.host.player)
    }

    fn deliver_to_host(&mut self) {
        for client in &self.clients {
            self.wire.deliver_from(client.player);
        }
        self.wire.advance(TICK);
    }

    fn unit_count(&mut self, client: usize) -> usize {
        layouts::entities::<PerField>(self.clients[client].app.world_mut()).len()
    }

    fn units(&mut self, client: Option<usize>) -> Vec<PlainUnit> {
        let machine = client.map_or(&mut self.host, |client| &mut self.clients[client]);
        layouts::units::<PerField>(machine.app.world_mut())
    }
}

impl Migrating for Plugin {
    fn hand_over(&mut self) {
        let mut session = self.host.app.world_mut().resource_mut::<Session>();
        session.driver().hand_over(None).expect("it hosts");
    }

    fn is_host(&self, client: Option<usize>) -> bool {
        let machine = client.map_or(&self.host, |client| &self.clients[client]);
        machine.app.world().resource::<Session>().is_host()
    }
}
