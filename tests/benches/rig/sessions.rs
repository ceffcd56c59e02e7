//! The workload on torchpass.

use torchpass::prelude::*;

use super::{
    Changes, Churn, Migrating, Party, PlainUnit, TICK, TICKS_PER_SECOND, UNSEEN, advance, index_of,
    wire::Wire,
};

#[derive(Migratable, Default, Clone)]
pub struct Unit {
    #[sync(location)]
    pub pos: [f32; 3],
    #[sync]
    pub vel: [f32; 3],
    #[sync]
    pub health: u16,
    #[sync]
    pub team: u8,
    #[sync]
    pub name: String,
    #[sync]
    pub target: Option<Ref<Unit>>,
    #[sync]
    pub inventory: Vec<u16>,
}

#[torchpass::methods]
impl Unit {
    /// Does nothing, but leaves a mark in the host's account of requests.
    #[rpc(host, anyone)]
    pub fn salute(&mut self, _cx: &mut Context) {}
}

impl From<&PlainUnit> for Unit {
    /// Without its target, which may not exist yet.
    fn from(unit: &PlainUnit) -> Self {
        Self {
            pos: unit.pos,
            vel: unit.vel,
            health: unit.health,
            team: unit.team,
            name: unit.name.clone(),
            target: None,
            inventory: unit.inventory.clone(),
        }
    }
}

pub fn game() -> Game {
    Game::new("workload", "1").component::<Unit>()
}

pub fn config() -> Config {
    Config::default()
        .tick_rate(TICKS_PER_SECOND)
        .max_players(64)
}

pub fn spawn_units(cx: &mut Context, units: &[PlainUnit]) -> Vec<Ref<Unit>> {
    let spawned: Vec<_> = units
        .iter()
        .map(|unit| cx.spawn(Unit::from(unit)))
        .collect();
    for (unit, &this) in units.iter().zip(&spawned) {
        if let Some(target) = unit.target {
            cx.get_mut(this).expect("it was just spawned").target = Some(spawned[target]);
        }
    }
    spawned
}

pub fn play_changes(cx: &mut Context, units: &[Ref<Unit>], changes: &Changes) {
    for &index in &changes.moved {
        let unit = cx.get_mut(units[index]).expect("no unit dies");
        advance(&mut unit.pos, unit.vel);
    }
    for &index in &changes.hurt {
        cx.get_mut(units[index]).expect("no unit dies").health -= 1;
    }
}

pub struct Sessions {
    pub host: Session,
    pub clients: Vec<Session>,
    pub units: Vec<Ref<Unit>>,
    pub wire: Wire,
    game: fn() -> Game,
}

impl Sessions {
    pub fn new() -> Self {
        Self::with(config())
    }

    pub fn with(config: Config) -> Self {
        Self::playing(game, config)
    }

    /// For a game that adds to the workload's. `config` is the host's alone.
    pub fn playing(game: fn() -> Game, config: Config) -> Self {
        let mut wire = Wire::default();
        let host = Session::host(game(), config.transport(wire.plug()).seed(0));
        let mut host = host.expect("the settings are valid");
        host.update();
        wire.advance(TICK);
        Self {
            host,
            clients: Vec::new(),
            units: Vec::new(),
            wire,
            game,
        }
    }

    pub fn host_cx(&mut self) -> Context<'_> {
        self.host.cx().expect("the host is in its game")
    }
}

impl Party for Sessions {
    fn spawn(&mut self, units: &[PlainUnit]) {
        self.units = spawn_units(&mut self.host_cx(), units);
    }

    fn play(&mut self, changes: &Changes) {
        let mut cx = self.host.cx().expect("the host is in its game");
        play_changes(&mut cx, &self.units, changes);
    }

    fn churn(&mut self, churn: &Churn, units: &[PlainUnit]) {
        let mut cx = self.host.cx().expect("the host is in its game");
        for &index in &churn.reborn {
            cx.despawn(self.units[index]);
            self.units[index] = cx.spawn(Unit::from(&units[index]));
        }
        for &index in churn.reborn.iter().chain(&churn.hunters) {
            let unit = cx.get_mut(self.units[index]).expect("every unit is alive");
            unit.target = units[index].target.map(|target| self.units[target]);
        }
    }

    fn add_client(&mut self) {
        let ticket = self.host.ticket().expect("a host has a ticket");
        let client = Session::join(
            (self.game)(),
            &ticket,
            config().transport(self.wire.plug()).seed(0),
        );
        self.clients.push(client.expect("the settings are valid"));
    }

    fn clients(&self) -> usize {
        self.clients.len()
    }

    fn update_host(&mut self) {
        self.host.update();
    }

    fn update_client(&mut self, client: usize) {
        self.clients[client].update();
    }

    fn deliver_to_clients(&mut self) -> usize {
        self.wire.deliver_from(self.host.me())
    }

    fn deliver_to_host(&mut self) {
        for client in &self.clients {
            self.wire.deliver_from(client.me());
        }
        self.wire.advance(TICK);
    }

    fn unit_count(&mut self, client: usize) -> usize {
        self.clients[client]
            .cx()
            .map_or(0, |cx| cx.iter::<Unit>().count())
    }

    fn units(&mut self, client: Option<usize>) -> Vec<PlainUnit> {
        let session = client.map_or(&mut self.host, |client| &mut self.clients[client]);
        let cx = session.cx().expect("every machine is in the game");
        let place = |target| {
            cx.get::<Unit>(target)
                .map_or(UNSEEN, |it| index_of(&it.name))
        };
        let units = cx.iter::<Unit>().map(|(_, unit)| PlainUnit {
            pos: unit.pos,
            vel: unit.vel,
            health: unit.health,
            team: unit.team,
            name: unit.name.clone(),
            target: unit.target.map(place),
            inventory: unit.inventory.clone(),
        });
        let mut units: Vec<_> = units.collect();
        units.sort_by_cached_key(|unit| index_of(&unit.name));
        units
    }
}

impl Migrating for Sessions {
    fn hand_over(&mut self) {
        self.host.hand_over(None).expect("it hosts");
    }

    fn is_host(&self, client: Option<usize>) -> bool {
        client
            .map_or(&self.host, |client| &self.clients[client])
            .is_host()
    }
}
