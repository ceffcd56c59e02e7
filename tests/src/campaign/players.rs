//! What each player's game loop does between updates.

use torchpass::{ControlError, Phase, prelude::*};

use super::{
    game::{BEAT, Bank, Meadow, Purse, Rider, Saddlebag, Tag, has_riders, load_level},
    journal::{self, Errand, Request},
    plan::{chance, millis, pick},
    trial::Director,
};

/// A receipt is one bit of a `u64`, and the last few requests come after the storm.
const MAX_REQUESTS: usize = 60;

/// Makes what a migration must leave alone.
#[torchpass::check]
#[torchpass(allow(TP005, reason = "the object is local too"))]
pub(super) fn settle_in(cx: &mut Context) {
    let me = cx.me();
    let local = cx.spawn_local(Tag::default());
    cx.spawn_task(move |task| async move {
        loop {
            task.sleep(BEAT).await;
            let beats = task.with(move |cx| {
                let tag = cx.get_mut(local).expect("promise 5: a local object stays");
                tag.number += 1;
                tag.number
            });
            let beats = beats.await;
            journal::with(|journal| journal.process(me).local_beats = beats);
        }
    });
}

pub(super) fn send(cx: &mut Context, errand: Errand) {
    journal::with(|journal| {
        let sender = journal.number(cx.me());
        let number = journal.processes[sender].requests.len();
        let audience = journal.audience(cx);
        let id = match errand {
            Errand::Pay | Errand::Refused => cx.send(Ref::system(), Bank::pay(sender, number)),
            Errand::Shout => cx.send(Ref::system(), Bank::shout(sender, number)),
            Errand::Whisper(to) => {
                let to = journal.processes[to].player;
                cx.send_to([to], Ref::system(), Bank::whisper(sender, number, to))
            }
            Errand::Nudge(owner) => {
                let purse = Ref::player(journal.processes[owner].player);
                cx.send(purse, Purse::nudge(sender, number))
            }
        };
        let is_late = journal.processes[sender].has_said_goodbye;
        journal.processes[sender].requests.push(Request {
            id,
            errand,
            audience,
            ran_on: 0,
            is_late,
            was_unconfirmed: false,
            was_refused: false,
            was_undeliverable: false,
        });
    });
}

/// Writes to every owner field that this player has.
pub(super) fn walk(cx: &mut Context) {
    let me = cx.me();
    let steps = journal::with(|journal| {
        let process = journal.process(me);
        process.steps_written += 1;
        process.steps_written
    });
    let owned = cx
        .iter::<Purse>()
        .map(|(purse, _)| purse)
        .filter(|&purse| cx.owner(purse) == Some(me));
    for purse in owned.collect::<Vec<_>>() {
        cx.get_mut(purse).expect("it was just listed").steps = steps;
    }
}

impl Director {
    pub(super) fn play_frame(&mut self, cx: &mut Context) {
        let (me, rng) = (cx.me(), &mut self.rng);
        if has_riders() {
            Rider::steer(cx, rng.i8(-1..=1), chance(rng, 0.1));
        }
        if chance(rng, 0.05) {
            walk(cx);
        }
        if chance(rng, 0.02) {
            cx.send(Ref::system(), Meadow::bleat(rng.u64(..)));
        }
        if chance(rng, 0.1)
            && let Some(bag) = cx.get_mut(Ref::<Saddlebag>::player(me))
        {
            bag.sway += rng.f32() * 3.0;
            if chance(rng, 0.04) {
                bag.load = vec![0; rng.usize(..=self.plan.bulk.load)];
                rng.fill(&mut bag.load);
            }
        }
        if chance(rng, 0.06)
            && journal::with(|journal| journal.process(me).requests.len()) < MAX_REQUESTS
        {
            let players: Vec<PlayerId> = cx.players().map(|player| player.id()).collect();
            let owner = journal::with(|journal| journal.number(pick(rng, &players)));
            let errands = [
                Errand::Pay,
                Errand::Pay,
                Errand::Refused,
                Errand::Shout,
                Errand::Nudge(owner),
                Errand::Whisper(owner),
            ];
            send(cx, pick(rng, &errands));
        }
    }

    /// Loads each level after a while, so that any machine may be the first to.
    pub(super) fn follow_level(&mut self, cx: &mut Context, events: &[Event], now: Duration) {
        let is_loaded = journal::with(|journal| {
            let loads_at = &mut journal.process(cx.me()).loads_at;
            for event in events {
                match event {
                    Event::LevelChanged { .. } if self.rng.bool() => *loads_at = Some(now),
                    Event::LevelChanged { .. } => {
                        *loads_at = Some(now + millis(&mut self.rng, 1500))
                    }
                    Event::LevelCleared => *loads_at = None,
                    _ => {}
                }
            }
            loads_at.take_if(|at| *at <= now).is_some()
        });
        if is_loaded {
            load_level(cx);
        }
    }

    /// In manual mode, takes the next step of a migration when it suits this player.
    pub(super) fn steer(&mut self, session: &mut Session) {
        let is_dithering = self.ditherers.contains(&session.me());
        if session.migration().is_none()
            || session.phase() == Phase::Stranded
            || is_dithering
            || !chance(&mut self.rng, 0.3)
        {
            return;
        }
        let stepped = match session.phase() {
            _ if chance(&mut self.rng, 0.1) => session.run_migration(),
            Phase::Elected => session.become_host(),
            _ => session.wait_for_host().map(|()| {
                // This is refused until the new host is ready.
                let _ = session.reconnect_to_host();
            }),
        };
        stepped.expect("each step is taken in its phase");
    }
}

/// Has a stranded player stop waiting.
pub(super) fn play_on(session: &mut Session) -> Result<(), ControlError> {
    session.play_on()?;
    journal::with(|journal| journal.process(session.me()).plays_on = true);
    Ok(())
}
