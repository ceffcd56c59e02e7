//! A game with one of everything that must survive. Its hooks report to the journal.

use torchpass::{SyncMap, prelude::*};

use super::{
    audit, ensure,
    journal::{self, Errand, Reign, Step},
    plan::{chance, millis, pick},
    secrets,
    view::View,
};

pub(super) const COINS: u32 = 1000;
const MAX_CHESTS: usize = 5;
pub(super) const BEAT: Duration = Duration::from_millis(400);

pub(super) fn game() -> Game {
    Game::new("campaign", "1")
        .system::<Bank>()
        .player::<Purse>()
        .component::<Tag>()
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(super) struct Bank {
    /// Its place in the journal.
    #[sync]
    pub(super) reign: usize,
    #[sync]
    pub(super) coins: u32,
    /// For each process, a bit for each of its requests that this game has run.
    #[sync]
    pub(super) receipts: SyncMap<usize, u64>,
    /// A bit for each process that this game has ever seated.
    #[sync]
    pub(super) acquaintances: u128,
    #[sync(hidden)]
    pub(super) deck: String,
    #[sync]
    pub(super) deck_serial: u32,
    #[sync]
    pub(super) alarms: u32,
    #[sync]
    alarm: TimeUntil,
    /// A timer that the alarm cancels in time.
    #[sync]
    fuse: TimerId,
    #[sync]
    pub(super) beats: u32,
}

/// Each player has one, and so does each chest.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(super) struct Purse {
    #[sync]
    pub(super) coins: u32,
    /// A float that moves a little travels as a step from the tick before.
    #[sync]
    pub(super) height: f32,
    #[sync(owner)]
    pub(super) steps: u32,
    #[sync(private)]
    pub(super) hand: String,
    #[sync]
    pub(super) hand_serial: u32,
    #[sync]
    pub(super) friend: Ref<Purse>,
    #[sync]
    has_joined: bool,
    #[local]
    pub(super) was_greeted: bool,
}

/// Comes and goes on purses, and is each machine's local object.
#[derive(Migratable, Default)]
pub(super) struct Tag {
    #[sync]
    pub(super) number: u32,
}

fn deal(holder: ObjectId) -> (String, u32) {
    journal::with(|journal| {
        let serial = journal.secret_holders.len() as u32;
        journal.secret_holders.push(holder);
        (secrets::text(serial), serial)
    })
}

#[torchpass::methods]
impl Bank {
    #[rpc(host)]
    pub(super) fn pay(
        &mut self,
        cx: &mut Context,
        sender: usize,
        number: usize,
    ) -> Result<(), String> {
        self.write_receipt(sender, number);
        if journal::with(|journal| journal.processes[sender].requests[number].errand)
            == Errand::Refused
        {
            return Err("no".to_owned());
        }
        let purse = cx
            .get_mut(Ref::<Purse>::player(cx.sender()))
            .expect("a sender has its state");
        let amount = self.coins.min(3);
        self.coins -= amount;
        purse.coins += amount;
        Ok(())
    }

    #[rpc(all)]
    pub(super) fn shout(&mut self, cx: &mut Context, sender: usize, number: usize) {
        if cx.is_host() {
            self.write_receipt(sender, number);
        } else {
            let is_in_step = self.has_receipt(sender, number);
            ensure!(
                1,
                is_in_step,
                "call {number} of process {sender} came before its state"
            );
        }
        // A host must run it again after a rollback, for its effect on the state.
        audit::note_call(cx.me(), sender, number, cx.is_host());
    }

    #[rpc(host)]
    fn ring(&mut self, cx: &mut Context, alarm: u32) {
        ensure!(
            3,
            alarm == self.alarms,
            "alarm {alarm} rang in place of {}",
            self.alarms
        );
        ensure!(7, self.alarm.is_due(cx.now()), "alarm {alarm} rang early");
        ensure!(2, cx.cancel_timer(self.fuse), "a timer was lost");
        self.alarms += 1;
        self.set_alarm(cx);
    }

    #[rpc(host)]
    fn explode(&mut self, _: &mut Context) {
        panic!("promise 2: a cancelled timer fired");
    }

    #[host_task]
    async fn beat(task: HostTask<Self>) {
        loop {
            task.sleep(BEAT).await;
            task.with(|bank, _| bank.beats += 1).await;
        }
    }
}

impl Bank {
    pub(super) fn has_receipt(&self, sender: usize, number: usize) -> bool {
        self.receipts
            .get(&sender)
            .is_some_and(|bits| bits >> number & 1 == 1)
    }

    fn write_receipt(&mut self, sender: usize, number: usize) {
        let bits = self.receipts.get_or_default(sender);
        ensure!(
            3,
            *bits >> number == 0,
            "request {number} of process {sender} ran twice, or late"
        );
        *bits |= 1 << number;
    }

    fn set_alarm(&mut self, cx: &mut Context) {
        let delay = BEAT / 4 + journal::with(|journal| millis(&mut journal.rng, 1500));
        self.alarm = TimeUntil::after(cx.now(), delay);
        cx.send_after(delay, Ref::system(), Self::ring(self.alarms));
        self.fuse = cx.send_after(delay + BEAT, Ref::system(), Self::explode());
    }

    fn begin_reign(&mut self, cx: &Context) {
        journal::with(|journal| {
            self.reign = journal.reigns.len();
            journal
                .reigns
                .push(Reign::new(cx.me(), cx.tick().get() + 1));
            journal.process(cx.me()).reign = Some(self.reign);
        });
    }

    fn note_seat_change(&mut self, player: PlayerId) {
        journal::with(|journal| {
            journal.process(player).seat_changes += 1;
            self.acquaintances |= 1 << journal.number(player);
        });
    }

    /// Changes the world a little, in one of the ways that a game can.
    fn stir(&mut self, cx: &mut Context, rng: &mut fastrand::Rng) {
        let mut purses: Vec<Ref<Purse>> = cx.iter::<Purse>().map(|(purse, _)| purse).collect();
        purses.sort_unstable();
        let (target, other) = (pick(rng, &purses), pick(rng, &purses));
        let is_chest = |purse: &Ref<Purse>| purse.id().player().is_none();
        let has_room = purses.iter().copied().filter(is_chest).count() < MAX_CHESTS;
        let purse = cx.get_mut(target).expect("it was just listed");
        match rng.u8(..9) {
            0 => (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM),
            1 => (purse.hand, purse.hand_serial) = deal(target.id()),
            2 => purse.friend = other,
            3 if is_chest(&target) => purse.steps = rng.u32(..100),
            4 if is_chest(&target) => drop(cx.despawn(target)),
            5 if rng.bool() => drop(cx.remove(target.sibling::<Tag>())),
            5 => drop(cx.insert(
                target,
                Tag {
                    number: rng.u32(..9),
                },
            )),
            6 | 7 if is_chest(&target) => give_away(cx, target, rng),
            6 | 7 if has_room => {
                let chest = cx.spawn(Purse {
                    coins: std::mem::take(&mut self.coins),
                    ..Purse::default()
                });
                let is_new = journal::with(|journal| journal.spawned.insert(chest.id()));
                ensure!(5, is_new, "the id of {chest:?} was used twice");
                give_away(cx, chest, rng);
            }
            _ => {
                let moved = purse.coins / 2;
                purse.coins -= moved;
                cx.get_mut(other).expect("it was just listed").coins += moved;
            }
        }
    }
}

fn give_away(cx: &mut Context, chest: Ref<Purse>, rng: &mut fastrand::Rng) {
    let players: Vec<PlayerId> = cx.players().map(|player| player.id()).collect();
    let owner = chance(rng, 0.8).then(|| pick(rng, &players));
    let orphans = [
        Orphan::Despawn,
        Orphan::ToHost,
        Orphan::ToAnotherPlayer,
        Orphan::Unowned,
        Orphan::Hold,
    ];
    cx.set_owner(chest, owner, pick(rng, &orphans));
}

impl MigratableHooks for Bank {
    fn on_session_start(&mut self, cx: &mut Context) {
        ensure!(
            5,
            self.deck.is_empty() && self.alarms == 0,
            "the session started twice"
        );
        self.begin_reign(cx);
        self.coins = COINS;
        (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM);
        self.set_alarm(cx);
    }

    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        ensure!(
            2,
            !self.alarm.is_due(cx.now()),
            "alarm {} never rang",
            self.alarms
        );
        let mut rng = journal::with(|journal| journal.rng.fork());
        cx.each(|purse: &mut Purse, _| {
            if rng.bool() {
                purse.height = purse.height.max(100.0) + rng.f32()
            }
        });
        while chance(&mut rng, 0.4) {
            self.stir(cx, &mut rng);
        }
    }

    fn on_before_capture(&mut self, cx: &mut Context) {
        let view = View::of(self, cx);
        journal::with(|journal| {
            let is_hosting = journal.process(cx.me()).reign == Some(self.reign);
            let reign = &mut journal.reigns[self.reign];
            let is_next = reign.next_tick() == cx.tick().get() + 1;
            ensure!(
                6,
                is_hosting && is_next,
                "{:.8} made a tick out of turn",
                cx.me()
            );
            reign.record(view);
        });
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        let purse = cx
            .get_mut(Ref::<Purse>::player(player))
            .expect("a player has its state");
        ensure!(
            5,
            !purse.has_joined,
            "the join hook ran again for {player:.8}"
        );
        purse.has_joined = true;
        self.note_seat_change(player);
    }

    fn on_player_restored(&mut self, cx: &mut Context, player: PlayerId) {
        let is_kept = cx
            .get(Ref::<Purse>::player(player))
            .is_some_and(|purse| purse.has_joined);
        ensure!(5, is_kept, "{player:.8} was restored to no state");
        self.note_seat_change(player);
    }

    fn on_player_left(
        &mut self,
        cx: &mut Context,
        player: PlayerId,
        reason: &LeaveReason,
        _: bool,
    ) {
        let is_honest = matches!(reason, LeaveReason::Left | LeaveReason::Lost);
        ensure!(9, is_honest, "{player:.8} did no wrong, and was {reason}");
        ensure!(
            6,
            cx.exists(player),
            "the state of {player:.8} went before its hook"
        );
        journal::with(|journal| journal.process(player).seat_changes += 1);
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        audit::note_step(cx.me(), Step::AfterRestore);
        let lost_secrets = cx
            .last_migration()
            .is_some_and(|last| last.hidden_state_lost);
        audit::check_takeover(self, cx, lost_secrets);
        self.begin_reign(cx);
        if lost_secrets {
            (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM);
            cx.each(|purse: &mut Purse, cx| {
                (purse.hand, purse.hand_serial) = deal(cx.this::<Purse>().id());
            });
        }
    }

    fn on_became_host(&mut self, cx: &mut Context, previous: PlayerId) {
        ensure!(
            6,
            cx.is_host() && cx.host() == cx.me(),
            "the new host does not know it"
        );
        ensure!(
            6,
            cx.player(previous).is_some(),
            "the old host is no longer listed"
        );
        audit::note_step(cx.me(), Step::BecameHost { previous });
    }

    fn on_host_changed(&mut self, cx: &mut Context, previous: PlayerId, new: PlayerId) {
        audit::note_step(cx.me(), Step::HostChanged { previous, new });
    }

    fn on_lost_host(&mut self, cx: &mut Context) {
        audit::note_step(cx.me(), Step::LostHost);
    }
}

#[torchpass::methods]
impl Purse {
    #[rpc(owner, anyone)]
    pub(super) fn nudge(&mut self, cx: &mut Context, sender: usize, number: usize) {
        let is_ours = cx.this::<Self>() == Ref::player(cx.me());
        ensure!(3, is_ours, "{:.8} ran a call for another owner", cx.me());
        audit::note_call(cx.me(), sender, number, false);
    }
}

impl MigratableHooks for Purse {
    fn on_spawn(&mut self, cx: &mut Context) {
        let object = cx.this::<Self>().id();
        self.was_greeted = true;
        if cx.is_host() {
            (self.hand, self.hand_serial) = deal(object);
        }
        journal::with(|journal| {
            let process = journal.process(cx.me());
            ensure!(
                5,
                process.objects.insert(object),
                "{object} was spawned again"
            );
            // A player's own object is made afresh if they come back too late.
            process.has_rolled_back |=
                process.despawned.remove(&object) && object.player().is_none();
        });
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        let object = cx.this::<Self>().id();
        if cx.is_host() {
            cx.get_mut(Ref::<Bank>::system())
                .expect("systems stay")
                .coins += self.coins;
        }
        journal::with(|journal| {
            let process = journal.process(cx.me());
            ensure!(
                5,
                process.objects.remove(&object),
                "{object} was despawned again"
            );
            process.despawned.insert(object);
        });
    }
}
