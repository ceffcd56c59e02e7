//! `Migratable` and its hooks with no derive: a bomb whose fuse burns on through a handover and a
//! crash. Each hook says when it runs, and on whose machine.
//!
//! It runs on the simulator, so it opens no socket: `cargo run --bin by-hand`.
#![deny(warnings)]

use torchpass::{SnapshotReader, SnapshotWriter, prelude::*, sim::Cluster};

const FUSE: Duration = Duration::from_secs(6);

#[derive(Default)]
struct Bomb {
    /// Everyone who has held it, in order. The host does.
    holders: Vec<PlayerId>,
    /// Hidden, so that nobody else knows when to be rid of it.
    explodes: TimeUntil,
    victim: Option<PlayerId>,
    /// Left out of the snapshot, so it is never sent and never touched.
    machine: &'static str,
}

impl Migratable for Bomb {
    fn write_snapshot(&self, w: &mut SnapshotWriter) {
        w.field("holders", &self.holders);
        w.field("victim", &self.victim);
        w.hidden("explodes", &self.explodes);
    }

    /// Values go by key, so their order is free, and one that is missing is left as it is.
    fn read_snapshot(&mut self, r: &mut SnapshotReader) {
        r.field("explodes", &mut self.explodes);
        r.field("holders", &mut self.holders);
        r.field("victim", &mut self.victim);
    }
}

#[torchpass::check]
impl MigratableHooks for Bomb {
    fn on_session_start(&mut self, cx: &mut Context) {
        self.holders.push(cx.me());
        self.explodes = TimeUntil::after(cx.now(), FUSE);
    }

    fn on_host_update(&mut self, cx: &mut Context, _dt: Duration) {
        if self.victim.is_none() && self.explodes.is_due(cx.now()) {
            self.victim = Some(cx.me());
            self.say(cx, "on_host_update: bang");
        }
    }

    fn on_after_restore(&mut self, cx: &mut Context) {
        let left = self.explodes.remaining(cx.now()).as_secs_f64();
        self.say(
            cx,
            &format!("on_after_restore: the fuse has {left:.1} s left"),
        );
    }

    fn on_became_host(&mut self, cx: &mut Context, _previous: PlayerId) {
        self.holders.push(cx.me());
        self.say(cx, "on_became_host");
    }

    fn on_player_left(&mut self, cx: &mut Context, _: PlayerId, why: &LeaveReason, _: bool) {
        self.say(cx, &format!("on_player_left: {why}"));
    }

    fn on_host_changed(&mut self, cx: &mut Context, _previous: PlayerId, _new: PlayerId) {
        self.say(cx, "on_host_changed");
    }

    fn on_lost_host(&mut self, cx: &mut Context) {
        self.say(cx, "on_lost_host");
    }
}

impl Bomb {
    fn say(&self, cx: &Context, what: &str) {
        println!("{:5.2} s  {}  {what}", cx.now().as_secs_f64(), self.machine);
    }
}

#[torchpass::check]
fn main() -> Result<(), torchpass::ControlError> {
    let mut cluster = Cluster::new(1, || Game::new("bomb", "1").system::<Bomb>());
    let [a, b, c] = cluster.start();
    for (player, machine) in [(a, "A"), (b, "B"), (c, "C")] {
        bomb(&mut cluster.cx(player)).machine = machine;
    }

    println!("A lights a fuse of {FUSE:?}, and hands over to B.");
    cluster.session(a).hand_over(Some(b))?;
    cluster.run_for(Duration::from_secs(1));

    println!("B crashes.");
    cluster.crash(b);
    cluster.run_until(|cluster| bomb(&mut cluster.cx(c)).victim.is_some());

    let mut cx = cluster.cx(c);
    assert!(cx.now().as_duration() >= FUSE, "the fuse was cut short");
    assert_eq!(bomb(&mut cx).holders, [a, b, a]);
    assert_eq!(bomb(&mut cx).victim, Some(a));
    println!("C saw it go from A to B and back, and go off on time.");
    Ok(())
}

fn bomb<'a>(cx: &'a mut Context) -> &'a mut Bomb {
    cx.get_mut(Ref::system()).expect("a system is always there")
}
