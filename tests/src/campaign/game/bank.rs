//! The game's system: its ledgers, and the calls that keep them.

use torchpass::{SyncMap, prelude::*};

use super::{BEAT, deal, purse::Purse, vase::Ledger};
use crate::campaign::{
    audit, ensure,
    journal::{self, Errand},
    plan::millis,
};

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(crate) struct Bank {
    /// Its place in the journal.
    #[sync]
    pub(crate) reign: usize,
    #[sync]
    pub(crate) coins: u32,
    /// For each process, a bit for each of its requests that this game has run.
    #[sync]
    pub(crate) receipts: SyncMap<usize, u64>,
    /// A bit for each process that this game has ever seated.
    #[sync]
    pub(crate) acquaintances: u128,
    /// A bit for each player whose state this game should hold.
    #[sync]
    pub(crate) members: u128,
    /// A bit for each player whose state it has ever dropped.
    #[sync]
    pub(crate) forgotten: u128,
    #[sync(hidden)]
    pub(crate) deck: String,
    #[sync]
    pub(crate) deck_serial: u32,
    #[sync]
    pub(crate) secret_losses: u32,
    #[sync]
    pub(crate) alarms: u32,
    #[sync]
    pub(super) alarm: TimeUntil,
    /// A timer that the alarm cancels in time.
    #[sync]
    pub(crate) fuse: TimerId,
    #[sync]
    pub(crate) beats: u32,
    /// Every machine adds to it, and only the host's sum may stand.
    #[sync]
    pub(crate) shouts: u32,
    /// Each is paid by a call from a hook, in the same tick.
    #[sync]
    pub(crate) wages_due: u32,
    #[sync]
    pub(crate) wages_paid: u32,
    /// Each is dressed by a call from `on_change`, in the same tick.
    #[sync(on_change = wounds_changed)]
    pub(crate) wounds: u32,
    #[sync]
    pub(crate) wounds_dressed: u32,
    #[sync]
    pub(crate) ledgers: [Ledger; 2],
    /// The true time in the pauses that are over, and at the start of this one.
    #[sync]
    pub(crate) pauses: (Duration, Option<Duration>),
}

#[torchpass::methods]
impl Bank {
    #[rpc(host)]
    pub(crate) fn pay(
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
        cx.send(Ref::system(), Self::thank(sender, number));
        Ok(())
    }

    #[rpc(all, from_host)]
    fn thank(&mut self, cx: &mut Context, sender: usize, number: usize) {
        self.hear(cx, sender, number);
    }

    #[rpc(all)]
    pub(crate) fn shout(&mut self, cx: &mut Context, sender: usize, number: usize) {
        if cx.is_host() {
            self.write_receipt(sender, number);
        }
        self.shouts += 1;
        self.hear(cx, sender, number);
    }

    #[rpc(all)]
    pub(crate) fn whisper(&mut self, cx: &mut Context, sender: usize, number: usize, to: PlayerId) {
        ensure!(8, to == cx.me(), "{:.8} ran a call for {to:.8}", cx.me());
        self.shouts += 1;
        audit::note_call(cx.me(), sender, number, false);
    }

    #[rpc(host, from_host)]
    pub(super) fn pay_wage(&mut self, _: &mut Context) {
        self.wages_paid += 1;
    }

    #[rpc(host, from_host)]
    fn dress(&mut self, _: &mut Context, wounds: u32) {
        self.wounds_dressed += wounds;
    }

    /// The password is there for the wire to be searched for.
    #[rpc(host, from_host)]
    fn ring(&mut self, cx: &mut Context, alarm: u32, _password: String) {
        ensure!(
            3,
            alarm == self.alarms,
            "alarm {alarm} rang in place of {}",
            self.alarms
        );
        ensure!(7, self.alarm.is_due(cx.now()), "alarm {alarm} rang early");
        ensure!(7, !cx.is_paused(), "alarm {alarm} rang in a pause");
        self.alarms += 1;
        self.reset_alarm(cx);
    }

    #[rpc(host, from_host)]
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
    pub(crate) fn of<'a>(cx: &'a Context) -> &'a Self {
        cx.get(Ref::system()).expect("systems stay")
    }

    pub(crate) fn has_receipt(&self, sender: usize, number: usize) -> bool {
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

    fn hear(&self, cx: &Context, sender: usize, number: usize) {
        let is_in_step = self.has_receipt(sender, number);
        ensure!(
            1,
            is_in_step,
            "call {number} of process {sender} came before its state"
        );
        // A host must run it again after a rollback, for its effect on the state.
        audit::note_call(cx.me(), sender, number, cx.is_host());
    }

    fn wounds_changed(&mut self, cx: &mut Context, old: u32) {
        if cx.is_host() {
            cx.send(Ref::system(), Self::dress(self.wounds - old));
        }
    }

    pub(super) fn set_alarm(&mut self, cx: &mut Context) {
        let delay = BEAT / 4 + journal::with(|journal| millis(&mut journal.rng, 1500));
        self.alarm = TimeUntil::after(cx.now(), delay);
        cx.send_after(
            delay,
            Ref::system(),
            Self::ring(self.alarms, deal(ObjectId::SYSTEM).0),
        );
        self.fuse = cx.send_after(delay + BEAT, Ref::system(), Self::explode());
    }

    pub(super) fn reset_alarm(&mut self, cx: &mut Context) {
        ensure!(2, cx.cancel_timer(self.fuse), "a timer was lost");
        self.set_alarm(cx);
    }

    /// Pauses the game or ends its pause, at the true time `now`.
    pub(crate) fn toggle_pause(&mut self, cx: &mut Context, now: Duration) {
        self.pauses = match self.pauses {
            (total, Some(since)) => (total + (now - since), None),
            (total, None) => (total, Some(now)),
        };
        cx.set_paused(self.pauses.1.is_some());
    }
}
