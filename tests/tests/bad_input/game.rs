//! A small game with one of everything that can travel. None of its own code can panic, whatever
//! state it is given, so any panic is the library's.

use serde::{Deserialize, Serialize};
use torchpass::{Handle, SnapshotReader, SnapshotWriter, SyncMap, SyncVec, prelude::*};

/// Hidden state that is easy to find in a packet.
pub const PLAN: &str = "attack at dawn";

pub fn game() -> Game {
    build("skirmish", "1")
}

pub fn build(name: &str, version: &str) -> Game {
    Game::new(name, version)
        .system::<Round>()
        .player::<Hand>()
        .component::<Unit>()
        .component::<Chest>()
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync]
    pub ticks: u32,
    #[sync]
    pub wind: [f32; 2],
    #[sync(precision = 0.5)]
    pub tide: [f32; 2],
    #[sync]
    pub ends: TimeUntil,
    #[sync]
    pub prize: Option<Ref<Chest>>,
    #[sync]
    pub scores: SyncMap<PlayerId, u32>,
    #[sync]
    pub log: SyncVec<String>,
    #[sync(hidden)]
    pub plan: String,
    #[local]
    pub heard: usize,
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_session_start(&mut self, _: &mut Context) {
        self.plan = PLAN.to_owned();
    }

    fn on_host_update(&mut self, _: &mut Context, _: Duration) {
        self.ticks = self.ticks.wrapping_add(1);
        self.wind = self.wind.map(|speed| speed.max(100.0) + 0.001);
        self.tide = [self.tide[0] + 1.3, self.tide[1] - 40.0];
    }
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn score(&mut self, cx: &mut Context, points: u32) {
        let total = self.scores.get(&cx.sender()).copied().unwrap_or(0);
        self.scores.insert(cx.sender(), total.wrapping_add(points));
    }

    #[rpc(host, permission = "referee")]
    pub fn note(&mut self, _: &mut Context, line: String) {
        self.log.push(line);
    }

    #[rpc(all, unreliable)]
    pub fn cheer(&mut self, _: &mut Context) {}

    #[rpc(all)]
    pub fn say(&mut self, _: &mut Context, _line: String) {
        self.heard += 1;
    }
}

#[derive(Migratable, Default)]
pub struct Hand {
    #[sync(private)]
    pub cards: Vec<u16>,
    #[sync(owner)]
    pub name: String,
    #[sync(owner)]
    pub notes: SyncMap<u32, String>,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Unit {
    #[sync]
    pub health: i16,
    #[sync(owner, on_change = moved)]
    pub position: [f32; 2],
    #[sync(owner)]
    pub orders: Vec<Order>,
    #[sync(owner)]
    pub banner: String,
    #[sync]
    pub target: Option<Body>,
    #[local]
    pub moves: usize,
}

#[torchpass::check]
impl MigratableHooks for Unit {
    fn on_spawn(&mut self, cx: &mut Context) {
        let body = Body(self.health.unsigned_abs().into());
        cx.bind_handle(cx.this::<Self>(), body);
    }
}

#[torchpass::methods]
impl Unit {
    fn moved(&mut self, _: &mut Context, _: [f32; 2]) {
        self.moves += 1;
    }

    #[rpc(host)]
    pub fn aim(&mut self, _: &mut Context, target: Option<Body>) {
        self.target = target;
    }

    #[rpc(owner, anyone)]
    pub fn command(&mut self, _: &mut Context, order: Order) -> Result<(), &'static str> {
        if order == Order::Flee {
            return Err("never");
        }
        self.orders = vec![order];
        Ok(())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Flee,
    Go { x: i32, y: i32 },
    Repeat(Box<Order>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, RewriteRefs)]
pub struct Body(u32);

impl Handle for Body {
    fn null() -> Self {
        Self(u32::MAX)
    }

    fn to_bits(self) -> u64 {
        self.0.into()
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits as u32)
    }
}

#[derive(Default)]
pub struct Chest {
    coins: u32,
    trap: Option<String>,
}

impl Migratable for Chest {
    fn write_snapshot(&self, w: &mut SnapshotWriter) {
        w.field("coins", &self.coins);
        w.hidden("trap", &self.trap);
    }

    fn read_snapshot(&mut self, r: &mut SnapshotReader) {
        r.field("coins", &mut self.coins);
        r.field("trap", &mut self.trap);
    }
}

impl MigratableHooks for Chest {}

/// One player's move: a little of everything that their role allows.
pub fn take_turn(cx: &mut Context, turn: u8) {
    if cx.is_host() {
        referee(cx, turn);
    }
    let (round, me) = (Ref::<Round>::system(), cx.me());
    cx.send(round, Round::score(turn.into()));
    cx.send(round, Round::note(format!("turn {turn}")));
    cx.send(round, Round::say("hello".to_owned()));
    cx.send(round, Round::cheer());
    if let Some(hand) = cx.get_mut(Ref::<Hand>::player(me)) {
        hand.name = format!("player {turn}");
        hand.notes.insert(turn.into(), "seen".to_owned());
    }
    for unit in some_units(cx) {
        if cx.owner(unit) != Some(me) {
            cx.send(unit, Unit::command(Order::Flee));
        } else if let Some(own) = cx.get_mut(unit) {
            own.position[0] += 1.0;
            own.orders = vec![Order::Repeat(Box::new(Order::Go { x: 1, y: -2 }))];
            cx.send(unit, Unit::aim(Some(Body(1))));
        }
    }
}

fn referee(cx: &mut Context, turn: u8) {
    if let Some(&oldest) = some_units(cx).first() {
        cx.despawn(oldest);
    }
    let players: Vec<PlayerId> = cx.players().map(|player| player.id()).take(3).collect();
    let policies = [Orphan::ToAnotherPlayer, Orphan::Hold, Orphan::Despawn];
    for (player, orphan) in players.into_iter().zip(policies) {
        let unit = cx.spawn(Unit {
            health: turn.into(),
            ..Unit::default()
        });
        cx.set_owner(unit, Some(player), orphan);
        cx.set_address(player, "somewhere");
        if let Some(hand) = cx.get_mut(Ref::<Hand>::player(player)) {
            hand.cards.push(turn.into());
        }
    }
    cx.grant(cx.me(), "referee");
    cx.ban(PlayerId::default(), "nobody");
    cx.set_variable("turn", turn);
    cx.set_level(format!("level {turn}").into());
    let trap = Some("darts".to_owned());
    let prize = cx.place("chest", Chest { coins: 5, trap });
    if let Some(looted) = cx.place("looted", Chest::default()) {
        cx.despawn(looted);
    }
    let (round, delay) = (Ref::<Round>::system(), Duration::from_millis(300));
    cx.send_after(delay, round, Round::say("time".to_owned()));
    let ends = TimeUntil::after(cx.now(), delay);
    if let Some(round) = cx.get_mut(round) {
        (round.prize, round.ends) = (prize, ends);
    }
}

fn some_units(cx: &Context) -> Vec<Ref<Unit>> {
    cx.iter::<Unit>().map(|(unit, _)| unit).take(3).collect()
}
