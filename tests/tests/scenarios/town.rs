//! The game that the stories play. Its hooks write down what they saw.

use torchpass::prelude::*;

pub fn game() -> Game {
    Game::new("town", "1")
        .system::<Town>()
        .player::<Bag>()
        .component::<Thing>()
        .component::<Tag>()
}

pub const TOWN: Ref<Town> = Ref::system();

/// One run of a hook.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    SessionStart,
    Joined(PlayerId),
    Restored(PlayerId),
    Left(PlayerId, LeaveReason, bool),
    AfterRestore,
    BecameHost(PlayerId),
    HostChanged(PlayerId, PlayerId),
    LostHost,
}

/// What a hook could tell about the game.
#[derive(Clone, Debug, Default)]
pub struct Glimpse {
    pub is_host: bool,
    pub players: Vec<PlayerId>,
    pub values: Vec<u32>,
    pub coins: u32,
    pub heard: Vec<String>,
    pub secret: String,
    pub hidden_state_lost: bool,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Town {
    #[sync]
    pub round_ends: Option<TimeUntil>,
    #[sync]
    pub rounds_ended: u32,
    #[sync]
    pub opened: TimeSince,
    #[sync(on_change = flag_changed)]
    pub flag: u8,
    #[sync]
    pub coins: u32,
    #[sync]
    pub greeted: Vec<PlayerId>,
    #[sync]
    pub target: Option<Ref<Thing>>,
    #[sync]
    pub timer: TimerId,
    /// Counted by their spawn hooks.
    #[sync]
    pub landmarks: u32,
    /// A copy of `physics`, made by the capture hook.
    #[sync]
    pub captured: u32,
    #[sync(hidden)]
    pub secret: String,
    /// Stands for state that a game keeps in another library.
    #[local]
    pub physics: u32,
    #[local]
    pub seen: Vec<(Seen, Glimpse)>,
    #[local]
    pub heard: Vec<String>,
    #[local]
    pub flag_changes: Vec<(u8, u8)>,
    #[local]
    pub despawned: Vec<u32>,
    #[local]
    pub panics: bool,
    /// Kicked by the hook that runs in a handover's last tick.
    #[local]
    pub outlaw: Option<PlayerId>,
}

#[torchpass::methods]
impl Town {
    #[rpc(host)]
    pub fn add_coins(&mut self, _cx: &mut Context, coins: u32) {
        self.coins += coins;
    }

    #[rpc(host)]
    pub fn spend(&mut self, _cx: &mut Context, coins: u32) -> Result<(), &'static str> {
        self.coins = self.coins.checked_sub(coins).ok_or("too poor\u{1b}[2J")?;
        Ok(())
    }

    #[rpc(host, permission = "mayor")]
    pub fn raise_flag(&mut self, _cx: &mut Context, flag: u8) {
        self.flag = flag;
    }

    #[rpc(host)]
    pub fn sign(&mut self, cx: &mut Context) {
        self.greeted.push(cx.sender());
    }

    #[rpc(host)]
    pub fn banish(&mut self, cx: &mut Context, player: PlayerId) {
        cx.ban(player, "banished");
    }

    #[rpc(all)]
    pub fn shout(&mut self, _cx: &mut Context, text: String) {
        self.heard.push(format!("{text} at {} coins", self.coins));
    }

    fn flag_changed(&mut self, _cx: &mut Context, old: u8) {
        self.flag_changes.push((old, self.flag));
    }

    fn note(&mut self, cx: &Context, seen: Seen) {
        let glimpse = Glimpse {
            is_host: cx.is_host() && cx.host() == cx.me() && !cx.is_proxy(ObjectId::SYSTEM),
            players: cx.players().map(|player| player.id()).collect(),
            values: cx.iter::<Thing>().map(|(_, thing)| thing.value).collect(),
            coins: self.coins,
            heard: self.heard.clone(),
            secret: self.secret.clone(),
            hidden_state_lost: cx
                .last_migration()
                .is_some_and(|last| last.hidden_state_lost),
        };
        self.seen.push((seen, glimpse));
    }
}

#[torchpass::check]
impl MigratableHooks for Town {
    fn on_session_start(&mut self, cx: &mut Context) {
        self.note(cx, Seen::SessionStart);
    }

    fn on_host_update(&mut self, cx: &mut Context, _dt: Duration) {
        if self
            .round_ends
            .take_if(|ends| ends.is_due(cx.now()))
            .is_some()
        {
            self.rounds_ended += 1;
        }
        if self.panics {
            self.coins = 666;
            panic!("a hook fails halfway through a tick");
        }
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        self.greeted.push(player);
        self.note(cx, Seen::Joined(player));
    }

    fn on_player_restored(&mut self, cx: &mut Context, player: PlayerId) {
        self.note(cx, Seen::Restored(player));
    }

    fn on_player_left(
        &mut self,
        cx: &mut Context,
        player: PlayerId,
        reason: &LeaveReason,
        was_host: bool,
    ) {
        self.note(cx, Seen::Left(player, reason.clone(), was_host));
    }

    fn on_before_capture(&mut self, cx: &mut Context) {
        if let Some(outlaw) = self.outlaw {
            cx.kick(outlaw, "outlawed");
        }
        self.captured = self.physics;
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        self.physics = self.captured;
        self.note(cx, Seen::AfterRestore);
    }

    fn on_became_host(&mut self, cx: &mut Context, previous: PlayerId) {
        self.note(cx, Seen::BecameHost(previous));
    }

    fn on_host_changed(&mut self, cx: &mut Context, previous: PlayerId, new: PlayerId) {
        self.note(cx, Seen::HostChanged(previous, new));
    }

    fn on_lost_host(&mut self, cx: &mut Context) {
        self.note(cx, Seen::LostHost);
    }
}

#[derive(Migratable, Default)]
pub struct Bag {
    #[sync]
    pub items: Vec<u8>,
    #[sync(private)]
    pub hand: String,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Thing {
    #[sync]
    pub value: u32,
    /// The spawn hook sets it to 100.
    #[sync]
    pub health: u32,
    #[sync]
    pub next: Option<Ref<Thing>>,
    #[sync(owner)]
    pub position: i32,
    #[sync(private)]
    pub note: String,
    #[local]
    pub paint: u8,
    #[local]
    pub is_landmark: bool,
    #[local]
    pub spawn_hooks: u32,
    /// Whether the spawn hook ran as the host.
    #[local]
    pub is_first_life: bool,
    #[local]
    pub whispers: Vec<String>,
}

#[torchpass::methods]
impl Thing {
    pub fn worth(value: u32) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    #[rpc(host)]
    pub fn give(&mut self, cx: &mut Context, to: PlayerId) {
        cx.set_owner(cx.this::<Self>(), Some(to), Orphan::Unowned);
    }

    #[rpc(host, anyone)]
    pub fn poke(&mut self, _cx: &mut Context) {
        self.value += 1;
    }

    #[rpc(host, anyone)]
    pub fn smash(&mut self, cx: &mut Context) {
        cx.despawn(cx.this::<Self>());
        self.value += 1000;
    }

    #[rpc(owner, anyone)]
    pub fn whisper(&mut self, _cx: &mut Context, text: String) -> Result<(), String> {
        if text.is_empty() {
            return Err("speak up".to_owned());
        }
        self.whispers.push(text);
        Ok(())
    }

    #[rpc(all, anyone)]
    pub fn explode(&mut self, cx: &mut Context) {
        cx.with(TOWN, |town, _| {
            town.heard.push(format!("boom {}", self.value))
        });
        if cx.is_host() {
            cx.despawn(cx.this::<Self>());
        }
    }
}

#[torchpass::check]
impl MigratableHooks for Thing {
    fn on_spawn(&mut self, cx: &mut Context) {
        self.is_first_life = cx.is_host();
        if self.is_landmark {
            cx.with(TOWN, |town, _| town.landmarks += 1);
        }
        self.health = 100;
        self.spawn_hooks += 1;
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        cx.with(TOWN, |town, _| town.despawned.push(self.value));
    }
}

/// A component that syncs nothing.
#[derive(Migratable, Default)]
pub struct Tag;
