//! A co-op game, written as a hurried developer would.

use torchpass::{prelude::*, sim::Cluster};

use crate::story::Story;

pub fn game() -> Game {
    Game::new("farm", "1")
        .system::<Farm>()
        .player::<Farmer>()
        .component::<Crop>()
        .component::<Chest>()
        .component::<Pet>()
}

pub const FARM: Ref<Farm> = Ref::system();
pub const OWN_HAT: u8 = 7;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Farm {
    #[sync]
    pub payday: Option<TimeUntil>,
    #[sync]
    pub wages: u32,
    #[sync]
    pub cheers: u32,
    #[sync]
    pub deaths: u32,
    #[sync(on_change = health_changed)]
    pub health: u8,
    #[sync]
    pub played: Duration,
    #[sync]
    pub is_closed: bool,
    /// What this machine's hooks and RPCs have run, in order.
    #[local]
    pub log: Vec<String>,
}

fn log(cx: &mut Context, line: String) {
    cx.with(FARM, |farm, _| farm.log.push(line));
}

#[torchpass::methods]
impl Farm {
    #[rpc(host, from_host)]
    pub fn pay(&mut self, _cx: &mut Context, wage: u32) {
        self.wages += wage;
    }

    #[rpc(host)]
    fn die(&mut self, _cx: &mut Context) {
        self.deaths += 1;
    }

    #[rpc(all)]
    pub fn cheer(&mut self, _cx: &mut Context) {
        self.cheers += 1;
        self.log.push("cheer".into());
    }

    /// Leads to a call on every machine.
    #[rpc(host)]
    pub fn celebrate(&mut self, cx: &mut Context) {
        cx.send(FARM, Self::cheer());
    }

    #[rpc(all)]
    pub fn say(&mut self, _cx: &mut Context, text: String) {
        self.log.push(text);
    }

    #[rpc(all, from_host)]
    pub fn announce(&mut self, _cx: &mut Context, text: String) {
        self.log.push(text);
    }

    #[rpc(host)]
    pub fn count_down(&mut self, cx: &mut Context, left: u32) {
        self.wages += 1;
        if left > 1 {
            cx.send(FARM, Self::count_down(left - 1));
        }
    }

    fn health_changed(&mut self, cx: &mut Context, _old: u8) {
        if cx.is_host() && self.health == 0 {
            cx.send(FARM, Self::die());
        }
    }
}

#[torchpass::check]
impl MigratableHooks for Farm {
    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        self.played += dt;
        if self.payday.take_if(|day| day.is_due(cx.now())).is_some() {
            cx.send(FARM, Self::pay(100));
        }
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        if self.is_closed {
            cx.kick(player, "closed");
        }
    }

    fn on_player_restored(&mut self, cx: &mut Context, player: PlayerId) {
        let pet = cx.spawn(Pet::default());
        cx.set_owner(pet, Some(player), Orphan::Despawn);
    }

    fn on_player_forgotten(&mut self, cx: &mut Context, player: PlayerId) {
        let bag = cx
            .get(Ref::<Farmer>::player(player))
            .map(|it| it.bag.clone());
        self.log.push(format!("forgot {bag:?}"));
    }
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Farmer {
    #[sync(private)]
    pub bag: String,
    #[sync(owner)]
    pub hat: u8,
    #[sync(owner)]
    pub gifts: u32,
}

#[torchpass::methods]
impl Farmer {
    #[rpc(owner, anyone)]
    pub fn receive(&mut self, _cx: &mut Context, gifts: u32) {
        self.gifts += gifts;
    }
}

#[torchpass::check]
impl MigratableHooks for Farmer {
    fn on_spawn(&mut self, cx: &mut Context) {
        if !cx.is_proxy(cx.this::<Self>()) {
            self.hat = OWN_HAT;
        }
    }
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Pet {
    #[sync(owner)]
    pub collar: u8,
}

#[torchpass::check]
impl MigratableHooks for Pet {
    fn on_spawn(&mut self, cx: &mut Context) {
        if !cx.is_host() {
            self.collar = OWN_HAT;
        }
    }
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Crop {
    #[sync]
    pub health: u8,
}

#[torchpass::methods]
impl Crop {
    #[rpc(all)]
    pub fn rustle(&mut self, cx: &mut Context) {
        log(cx, "rustle".into());
    }
}

#[torchpass::check]
impl MigratableHooks for Crop {
    fn on_spawn(&mut self, cx: &mut Context) {
        log(cx, "spawn".into());
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        log(cx, format!("despawn at {}", self.health));
    }
}

/// Part of a level.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Chest {
    #[sync]
    pub seeds: u32,
    #[sync(hidden)]
    pub trap: String,
    #[local]
    pub paint: u8,
}

#[torchpass::methods]
impl Chest {
    #[rpc(host, from_host)]
    pub fn refill(&mut self, _cx: &mut Context, seeds: u32) {
        self.seeds += seeds;
    }
}

#[torchpass::check]
impl MigratableHooks for Chest {
    fn on_spawn(&mut self, cx: &mut Context) {
        if cx.is_host() {
            self.seeds += 10;
        }
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        if cx.is_host() {
            cx.with(FARM, |farm, _| farm.deaths += 1);
        }
    }
}

pub trait Farming {
    /// Gives each player a bag with their own name in it.
    fn fill_bags(&mut self, players: &[PlayerId]);
    /// On the host, those of `players` whose bags are as they were filled.
    fn whole_bags(&mut self, players: &[PlayerId]) -> usize;
    fn farm<R>(&mut self, player: PlayerId, read: impl FnOnce(&Farm) -> R) -> R;
    fn log(&mut self, player: PlayerId) -> Vec<String>;
}

impl Farming for Cluster {
    fn fill_bags(&mut self, players: &[PlayerId]) {
        let host = self.current_host();
        for &player in players {
            self.edit(host, Ref::player(player), |it: &mut Farmer| {
                it.bag = player.to_string()
            });
        }
        self.settle();
    }

    fn whole_bags(&mut self, players: &[PlayerId]) -> usize {
        let cx = self.cx(self.current_host());
        let is_whole = |player: &&PlayerId| {
            cx.get(Ref::<Farmer>::player(**player))
                .is_some_and(|it| it.bag == player.to_string())
        };
        players.iter().filter(is_whole).count()
    }

    fn farm<R>(&mut self, player: PlayerId, read: impl FnOnce(&Farm) -> R) -> R {
        self.read(player, FARM, read)
    }

    fn log(&mut self, player: PlayerId) -> Vec<String> {
        self.farm(player, |farm| farm.log.clone())
    }
}
