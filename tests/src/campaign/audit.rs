//! The checks on one machine, after each of its updates and inside its hooks.

use torchpass::{Phase, RequestError, prelude::*};

use super::{
    ensure,
    game::{Bank, Meadow, Purse, Vase, has_views},
    journal::{self, Deed, Errand, Journal, Process, Step},
    sightings,
    view::{Holds, View, check_secrets},
};

pub(super) fn note_step(me: PlayerId, step: Step) {
    journal::with(|journal| journal.process(me).steps.push(step));
}

pub(super) fn note_call(me: PlayerId, sender: usize, number: usize, may_repeat: bool) {
    journal::with(|journal| {
        let bit = 1 << journal.number(me);
        let request = &mut journal.processes[sender].requests[number];
        let is_new = request.ran_on & bit == 0;
        ensure!(
            3,
            is_new || may_repeat,
            "{me:.8} ran call {number} of process {sender} twice"
        );
        request.ran_on |= bit;
    });
}

pub(super) fn note_deed(me: PlayerId, deed: usize) {
    journal::with(|journal| {
        let bit = 1 << journal.number(me);
        let Deed { kind, ran_on, .. } = &mut journal.deeds[deed];
        ensure!(
            3,
            *ran_on & bit == 0,
            "{me:.8} ran deed {deed}, a {kind:?}, twice"
        );
        *ran_on |= bit;
    });
}

/// Records the tick that this machine has made in its last update, and says whether there was one.
pub(super) fn record_tick(cx: &Context) -> bool {
    let (me, bank) = (cx.me(), Bank::of(cx));
    if !journal::with(|journal| std::mem::take(&mut journal.process(me).is_ticking)) {
        return false;
    }
    let is_stocked = cx.iter::<Vase>().all(|(_, vase)| vase.stock == 1);
    ensure!(
        2,
        is_stocked,
        "{me:.8} hosts a vase that was not stocked once"
    );
    sightings::record_tick(bank.reign, cx);
    let view = View::of(bank, cx);
    journal::with(|journal| {
        if let Some((to, serial)) = journal.process(me).transferred.take() {
            let found = cx
                .get(Ref::<Purse>::player(to))
                .map(|purse| purse.hand_serial);
            ensure!(5, found == Some(serial), "{to:.8} was not given the state");
        }
        let reign = &mut journal.reigns[bank.reign];
        ensure!(
            6,
            reign.next_tick() == cx.tick().get(),
            "{me:.8} skipped a tick"
        );
        reign.record(view);
    });
    true
}

/// Checks that a machine shows exactly a tick that a host made, and none before the last it showed.
fn check_tick(bank: &Bank, cx: &Context) {
    Meadow::check(cx);
    let (view, me, tick) = (View::of(bank, cx), cx.me(), cx.tick().get());
    journal::with(|journal| {
        let reign = &journal.reigns[view.reign];
        let Some(made) = reign.tick(tick) else {
            panic!(
                "promise 2: {me:.8} is at tick {tick}, which {:.8} never made",
                reign.host
            );
        };
        let shown = (view.reign, tick);
        if let Err(difference) = view.shows(made, me) {
            panic!(
                "promise 2: {me:.8} is not at tick {tick} of {:.8}: {difference}",
                reign.host
            );
        }
        ensure!(
            9,
            !journal.unwelcome.contains(&me),
            "{me:.8} was sent the game, though a hook refused it"
        );
        let process = journal.process(me);
        let gave_in = process.was_heir && bank.secret_losses > process.secret_losses;
        ensure!(
            8,
            !gave_in,
            "{me:.8} held the secrets, and followed a host who had lost them"
        );
        process.secret_losses = bank.secret_losses;
        let before = process.shown.replace(shown);
        let went_back = before.is_some_and(|before| before.0 == shown.0 && before.1 > tick);
        ensure!(
            2,
            !went_back,
            "{me:.8} went back from {before:?} to tick {tick}"
        );
    });
}

/// Checks what a new host starts from.
pub(super) fn check_takeover(bank: &Bank, cx: &Context, lost_secrets: bool) {
    let (me, tick) = (cx.me(), cx.tick().get());
    let shown = journal::with(|journal| journal.process(me).shown);
    if has_views() {
        // A backup may be older than the view that was shown.
        journal::with(|journal| journal.process(me).shown = None);
        sightings::check_whole(&sightings::wolves(cx), bank.reign, tick);
    }
    check_tick(bank, cx);
    check_secrets(
        bank,
        cx,
        if lost_secrets {
            Holds::None
        } else {
            Holds::All
        },
    );
    journal::with(|journal| {
        let was_heir = journal.process(me).was_heir && shown == Some((bank.reign, tick));
        ensure!(
            8,
            !(lost_secrets && was_heir),
            "the heir {me:.8} took over without the secrets"
        );
        let was_asked = journal.process(me).plays_on;
        ensure!(
            8,
            was_asked || !lost_secrets,
            "{me:.8} reset the secrets unasked"
        );
        if lost_secrets {
            journal.process(me).secret_losses += 1;
        }
        if journal.is_gentle {
            let last = journal.reigns[bank.reign].next_tick() - 1;
            let is_whole = bank.reign == journal.reigns.len() - 1 && tick == last;
            ensure!(
                1,
                is_whole,
                "{me:.8} took over at tick {tick}, and the host made {last}"
            );
        }
    });
}

/// `now` is the true time.
pub(super) fn check_update(session: &mut Session, events: &[Event], now: Duration) {
    let me = session.me();
    let reign_before = journal::with(|journal| journal.process(me).shown.map(|(reign, _)| reign));
    let has_changed_host = journal::with(|journal| {
        events
            .iter()
            .for_each(|event| check_event(journal, me, event, now));
        check_steps(journal.process(me), events)
    });
    let has_backup = session
        .backups()
        .all(|it| it.heir != me || it.age.is_some());
    let is_listed = session.heirs().contains(&me) && has_backup;
    if session.phase() == Phase::Ended {
        return;
    }
    let Some(cx) = session.cx() else { return };
    let bank = Bank::of(&cx);
    if events
        .iter()
        .any(|event| matches!(event, Event::Ticked { .. }))
    {
        // A host that took over in this update may have yet to make a tick.
        if journal::with(|journal| journal.reigns[bank.reign].tick(cx.tick().get()).is_some())
            || !cx.is_host()
        {
            check_tick(bank, &cx);
        }
        if !cx.is_host() {
            sightings::check_view(&cx);
        }
        check_secrets(
            bank,
            &cx,
            if cx.is_host() { Holds::All } else { Holds::Own },
        );
    }
    journal::with(|journal| {
        let maker = journal.reigns[bank.reign].host;
        let process = journal.process(me);
        let told = *process.host.get_or_insert(cx.host());
        ensure!(
            6,
            told == cx.host() && told == maker,
            "{me:.8} was not told that {maker:.8} hosts"
        );
        ensure!(
            6,
            process.reign.is_some() == cx.is_host(),
            "{me:.8} changed role with no hook"
        );
        let (setback, frame) = (process.now - cx.now(), now - process.updated_at);
        process.updated_at = now;
        let came_back = std::mem::take(&mut process.has_rolled_back);
        ensure!(
            5,
            // A host can lose a merge and take over again, unseen by this machine.
            !came_back || has_changed_host || reign_before != Some(bank.reign),
            "an object came back on {me:.8}, with no rollback"
        );
        (process.now, process.was_heir) = (cx.now(), is_listed || maker == me);
        if !setback.is_zero() {
            // With no faults, only a chain of leaves or a full uplink keeps a machine from its host for so long.
            let missed_a_pause = journal.has_paused
                && (!journal.is_gentle || has_changed_host || journal.has_filled_uplink)
                && setback + frame > Duration::from_millis(990);
            ensure!(
                7,
                missed_a_pause,
                "the clock of {me:.8} went back by {setback:?}"
            );
            journal.count("excused: a clock went back to a pause that it had missed");
        }
    });
}

fn check_event(journal: &mut Journal, me: PlayerId, event: &Event, now: Duration) {
    let (is_gentle, was_put_out) = (journal.is_gentle, journal.put_out.contains(&me));
    let has_views = journal.pack.is_some();
    let process = journal.process(me);
    match event {
        Event::RequestFailed { request, error, .. } => {
            let request = process.requests.iter_mut().find(|sent| sent.id == *request);
            let Some(request) = request else {
                let is_gift = *error == RequestError::Unconfirmed && process.secret_losses > 0;
                ensure!(3, is_gift, "a call that {me:.8} never sent failed: {error}");
                return journal.count("excused: a timer's call on its way went with the secrets");
            };
            match (error, request.errand) {
                (RequestError::Unconfirmed, _) if !is_gentle || request.is_late || was_put_out => {
                    request.was_unconfirmed = true
                }
                (RequestError::Rejected(_), Errand::Refused) => {
                    ensure!(3, !request.was_refused, "{me:.8} was refused twice");
                    request.was_refused = true;
                }
                (
                    RequestError::Unconfirmed | RequestError::OwnerAway | RequestError::NoTarget,
                    Errand::Nudge(_),
                )
                | (RequestError::Unconfirmed | RequestError::PlayerAway(_), Errand::Whisper(_)) => {
                    request.was_undeliverable = true;
                }
                (error, errand) => panic!("promise 3: a {errand:?} of {me:.8} failed: {error}"),
            }
        }
        Event::Ended { reason, .. } => {
            let is_due = match reason {
                EndReason::Left | EndReason::Aborted(_) => process.is_leaving,
                EndReason::Unreachable | EndReason::Lobby(_) => process.shown.is_none(),
                EndReason::Kicked(_) | EndReason::Banned(_) => was_put_out,
                EndReason::StateLost => process.stranded_at.is_some() && !process.was_heir,
                _ => false,
            };
            ensure!(4, is_due, "the game ended for {me:.8}: {reason}");
        }
        Event::Stranded { is_whole, .. } => {
            ensure!(1, !is_gentle, "{me:.8} was stranded, though nobody crashed");
            ensure!(
                8,
                // One who is no heir may have kept a backup until an heir has one.
                *is_whole == process.was_heir || *is_whole && has_views,
                "{me:.8} was told wrongly whether it is whole"
            );
            process.stranded_at.get_or_insert(now);
            process.is_whole = *is_whole;
        }
        Event::Ticked { .. } => (process.stranded_at, process.plays_on) = (None, false),
        Event::CallIgnored { call, why, .. } => panic!("`{call}` was ignored on {me:.8}: {why}"),
        _ => {}
    }
}

/// Checks the order of the hooks about the role, and says whether the host changed.
fn check_steps(process: &mut Process, events: &[Event]) -> bool {
    let (me, steps) = (process.player, std::mem::take(&mut process.steps));
    let twins = events.iter().filter_map(|event| match *event {
        Event::AfterRestore => Some(Step::AfterRestore),
        Event::BecameHost { previous, .. } => Some(Step::BecameHost { previous }),
        Event::HostChanged { previous, new, .. } => Some(Step::HostChanged { previous, new }),
        Event::LostHost => Some(Step::LostHost),
        _ => None,
    });
    ensure!(
        6,
        twins.eq(steps.iter().copied()),
        "on {me:.8}, {steps:?} are not {events:?}"
    );
    for (index, &step) in steps.iter().enumerate() {
        let follows = |previous| process.host.is_none_or(|host| host == previous);
        let is_in_order = match step {
            Step::AfterRestore => matches!(steps.get(index + 1), Some(Step::BecameHost { .. })),
            Step::BecameHost { previous } => {
                let is_in_order =
                    follows(previous) && steps[..index].ends_with(&[Step::AfterRestore]);
                check_old_host_leaves(me, previous, events);
                process.host = Some(me);
                is_in_order
            }
            Step::HostChanged { previous, new } => {
                let is_in_order = follows(previous) && new != previous && new != me;
                process.host = Some(new);
                is_in_order
            }
            Step::LostHost => process.reign.take().is_some(),
        };
        ensure!(
            6,
            is_in_order,
            "on {me:.8}, {step:?} is out of place in {steps:?}"
        );
    }
    !steps.is_empty()
}

fn check_old_host_leaves(me: PlayerId, previous: PlayerId, events: &[Event]) {
    let mut after = events
        .iter()
        .skip_while(|event| !matches!(event, Event::AfterRestore));
    let early = after
        .by_ref()
        .take_while(|event| !matches!(event, Event::BecameHost { .. }));
    let left_early = early
        .into_iter()
        .any(|event| matches!(event, Event::PlayerLeft { .. }));
    ensure!(
        6,
        !left_early,
        "on {me:.8}, a player left before `on_became_host`"
    );
    let is_other = |event: &Event| matches!(event, Event::PlayerLeft { player, was_host: true, .. } if *player != previous);
    ensure!(
        6,
        !after.any(is_other),
        "on {me:.8}, someone other than {previous:.8} left as host"
    );
}
