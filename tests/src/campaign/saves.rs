//! A save that is made at any moment must load to what a host made.

use torchpass::{Snapshot, SnapshotError, prelude::*, sim::Cluster};

use super::{
    ensure,
    game::{Bank, game},
    journal,
    view::{Holds, View, check_secrets},
};

/// Saves on any machine that is in the game, and checks what loads.
pub(super) fn check_save(session: &mut Session) -> Option<()> {
    let me = session.me();
    let (snapshot, holds) = match session.capture() {
        Ok(snapshot) => (snapshot, Holds::All),
        Err(SnapshotError::NoGame) => return None,
        Err(SnapshotError::Partial) if !session.is_host() => {
            let partial = session
                .capture_partial()
                .expect("a client can save in part");
            (partial, Holds::None)
        }
        Err(error) => panic!("promise 2: {me:.8} cannot save: {error}"),
    };
    let cx = session.cx()?;
    // A host saves its open tick, with all that it has done since the last.
    let expected = if cx.is_host() {
        View::of(Bank::of(&cx), &cx)
    } else {
        last_tick(&cx)
    };
    check_load(&snapshot, expected, holds);
    Some(())
}

/// Checks what a host that lost a merge is handed.
pub(super) fn check_dropped_play(snapshot: &Snapshot, cx: &Context) {
    check_load(snapshot, last_tick(cx), Holds::All);
}

fn last_tick(cx: &Context) -> View {
    let made = journal::with(|journal| {
        journal.reigns[Bank::of(cx).reign]
            .tick(cx.tick().get())
            .cloned()
    });
    made.expect("what a machine shows has been checked")
}

fn check_load(snapshot: &Snapshot, expected: View, holds: Holds) {
    journal::with(|journal| journal.is_closed = true);
    let mut cluster = Cluster::new(u64::MAX, game);
    let loaded = cluster.launch(Config::default(), |config| {
        Session::host_saved(game(), snapshot, config)
    });
    let reader = loaded.unwrap_or_else(|error| panic!("promise 2: a save does not load: {error}"));
    let cx = &mut cluster.cx(reader);
    cx.despawn(reader);

    let bank = Bank::of(cx);
    if let Err(difference) = View::of(bank, cx).saved().shows(&expected.saved(), reader) {
        panic!("promise 2: a save loads to no tick: {difference}");
    }
    check_secrets(bank, cx, holds);
    let is_marked =
        snapshot.lacks_hidden_state() == (holds == Holds::None || bank.secret_losses > 0);
    ensure!(
        8,
        is_marked,
        "a save is wrong about whether it lacks hidden state"
    );
    let fuse = bank.fuse;
    ensure!(2, cx.cancel_timer(fuse), "a save lost a timer");
    journal::with(|journal| {
        journal.is_closed = false;
        journal.count("seen: saves loaded");
    });
}
