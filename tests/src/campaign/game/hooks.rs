//! The hooks of the game's system.

use torchpass::prelude::*;

use super::{COINS, bank::Bank, deal, forest::Forest, is_off_the_record, purse::Purse};
use crate::campaign::{
    audit, ensure,
    journal::{self, Reign, Step},
    plan::chance,
};

#[torchpass::check]
impl MigratableHooks for Bank {
    fn on_session_start(&mut self, cx: &mut Context) {
        ensure!(
            5,
            self.deck.is_empty() && self.alarms == 0,
            "the session started twice"
        );
        self.begin_reign(cx, None);
        self.coins = COINS;
        (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM);
        self.set_alarm(cx);
    }

    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        if is_off_the_record() {
            return;
        }
        let is_late = self.alarm.is_due(cx.now()) && !cx.is_paused();
        ensure!(2, !is_late, "alarm {} never rang", self.alarms);
        ensure!(
            7,
            dt.is_zero() || !cx.is_paused(),
            "{dt:?} passed in a pause"
        );
        let mut rng = journal::with(|journal| {
            let process = journal.process(cx.me());
            let is_in_turn = process.reign == Some(self.reign) && !process.is_ticking;
            process.is_ticking = true;
            ensure!(6, is_in_turn, "{:.8} made a tick out of turn", cx.me());
            journal.rng.fork()
        });
        cx.each(|purse: &mut Purse, _| {
            if rng.bool() {
                purse.height = purse.height.max(100.0) + rng.f32()
            }
        });
        while chance(&mut rng, 0.5) {
            self.stir(cx, &mut rng);
        }
    }

    fn on_before_capture(&mut self, cx: &mut Context) {
        // Nothing else runs between here and the transfer, so no coin can slip into either purse.
        let transfer = journal::with(|journal| {
            let process = journal.process(cx.me());
            process.transfer.take_if(|_| process.is_ticking)
        });
        if let Some((from, to)) = transfer
            && cx.absent_players().any(|absent| absent == from)
            && cx.player(to).is_some()
            && !journal::with(|journal| {
                journal.put_out.contains(&to) || journal.to_forget.contains(&from)
            })
        {
            self.transfer(cx, from, to);
        }
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        if is_off_the_record() {
            return;
        }
        let bit = journal::with(|journal| journal.member_bit(player));
        ensure!(
            5,
            self.members & bit == 0,
            "the state of {player:.8} was reset"
        );
        self.members |= bit;
        self.note_seated(player);
        if journal::with(|journal| journal.unwelcome.contains(&player)) {
            cx.kick(player, "unwelcome");
        }
    }

    fn on_player_restored(&mut self, cx: &mut Context, player: PlayerId) {
        let bit = journal::with(|journal| journal.member_bit(player));
        let is_kept = self.members & bit != 0 && cx.exists(player);
        ensure!(5, is_kept, "{player:.8} was restored to no state");
        self.note_seated(player);
    }

    fn on_player_left(
        &mut self,
        cx: &mut Context,
        player: PlayerId,
        reason: &LeaveReason,
        _: bool,
    ) {
        let is_due = match reason {
            LeaveReason::Left | LeaveReason::Lost => true,
            LeaveReason::Kicked(_) | LeaveReason::Banned(_) => {
                journal::with(|journal| journal.put_out.contains(&player))
            }
            _ => false,
        };
        ensure!(9, is_due, "{player:.8} did no wrong, and was {reason}");
        ensure!(
            6,
            cx.exists(player),
            "the state of {player:.8} went before its hook"
        );
        journal::with(|journal| journal.process(player).seat_changes += 1);
    }

    fn on_player_forgotten(&mut self, cx: &mut Context, player: PlayerId) {
        let is_due = journal::with(|journal| {
            journal.has_rejoin_window
                || journal.to_forget.contains(&player)
                || journal.unwelcome.contains(&player)
        });
        ensure!(
            5,
            is_due && cx.exists(player),
            "{player:.8} was forgotten unasked"
        );
        self.strike_off(player);
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        if is_off_the_record() {
            return;
        }
        audit::note_step(cx.me(), Step::AfterRestore);
        let lost_secrets = cx
            .last_migration()
            .is_some_and(|last| last.hidden_state_lost);
        audit::check_takeover(self, cx, lost_secrets);
        self.begin_reign(cx, Some(self.reign));
        if lost_secrets {
            self.secret_losses += 1;
            (self.deck, self.deck_serial) = deal(ObjectId::SYSTEM);
            cx.each(|purse: &mut Purse, cx| {
                (purse.hand, purse.hand_serial) = deal(cx.this::<Purse>().id());
            });
            self.reset_alarm(cx);
        }
    }

    fn on_became_host(&mut self, cx: &mut Context, previous: PlayerId) {
        ensure!(
            6,
            cx.is_host() && cx.host() == cx.me(),
            "the new host does not know it"
        );
        if cx.player(previous).is_none() {
            journal::with(|journal| {
                let is_from_before =
                    journal.pack.is_some() && journal.predecessor(self.reign) != Some(previous);
                ensure!(6, is_from_before, "the old host is no longer listed");
                journal.count(
                    "excused: with views, the backup was an earlier host's, and lacked the last",
                );
            });
        }
        audit::note_step(cx.me(), Step::BecameHost { previous });
    }

    fn on_host_changed(&mut self, cx: &mut Context, previous: PlayerId, new: PlayerId) {
        audit::note_step(cx.me(), Step::HostChanged { previous, new });
    }

    fn on_lost_host(&mut self, cx: &mut Context) {
        audit::note_step(cx.me(), Step::LostHost);
    }
}

impl Bank {
    fn begin_reign(&mut self, cx: &Context, parent: Option<usize>) {
        journal::with(|journal| {
            self.reign = journal.reigns.len();
            journal
                .reigns
                .push(Reign::new(cx.me(), parent, cx.tick().get() + 1));
            journal.process(cx.me()).reign = Some(self.reign);
        });
    }

    fn note_seated(&mut self, player: PlayerId) {
        journal::with(|journal| {
            journal.process(player).seat_changes += 1;
            self.acquaintances |= 1 << journal.number(player);
        });
    }

    fn strike_off(&mut self, player: PlayerId) {
        let bit = journal::with(|journal| journal.member_bit(player));
        self.members &= !bit;
        self.forgotten |= bit;
    }

    fn transfer(&mut self, cx: &mut Context, from: PlayerId, to: PlayerId) {
        for player in [to, from] {
            let purse = cx
                .get_mut(Ref::<Purse>::player(player))
                .expect("a player has its state");
            self.coins += std::mem::take(&mut purse.coins);
        }
        let purse = cx
            .get_mut(Ref::<Purse>::player(from))
            .expect("a player has its state");
        (purse.hand, purse.hand_serial) = deal(to.into());
        let serial = purse.hand_serial;
        journal::with(|journal| {
            journal.count("seen: transfers");
            journal.process(cx.me()).transferred = Some((to, serial));
        });
        self.strike_off(from);
        Forest::transfer(cx, from, to);
        cx.transfer_player(from, to);
    }
}
