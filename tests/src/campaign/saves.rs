//! A save that is made at any moment must load to what a host made.

use torchpass::{Snapshot, SnapshotError, prelude::*, sim::Cluster};

use super::{
    ensure,
    game::{Bank, Forest, game, has_views},
    journal,
    sightings::{self, Wolves},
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
        Err(SnapshotError::OnlyAView) if !session.is_host() && has_views() => {
            (session.capture_partial().ok()?, Holds::None)
        }
        Err(error) => panic!("promise 2: {me:.8} cannot save: {error}"),
    };
    let cx = session.cx()?;
    // A host saves its open tick, with all that it has done since the last.
    let expected = if cx.is_host() {
        Expected::Open(View::of(Bank::of(&cx), &cx), sightings::wolves(&cx))
    } else {
        Expected::last_tick(&cx)
    };
    check_load(&snapshot, expected, holds);
    Some(())
}

/// Checks what a host that lost a merge is handed.
pub(super) fn check_dropped_play(snapshot: &Snapshot, cx: &Context) {
    check_load(snapshot, Expected::last_tick(cx), Holds::All);
}

/// What a save must load to.
enum Expected {
    Open(View, Wolves),
    /// By reign and number.
    Tick(usize, u64),
    /// Any tick, since it may be of a backup.
    AnyTick,
}

impl Expected {
    fn last_tick(cx: &Context) -> Self {
        if has_views() {
            Self::AnyTick
        } else {
            Self::Tick(Bank::of(cx).reign, cx.tick().get())
        }
    }

    /// Returns what the rest of the game that has been loaded must be.
    fn check_forest(self, loaded: &Context) -> View {
        let (reign, tick) = match self {
            Self::Open(view, wolves) => {
                ensure!(
                    11,
                    sightings::wolves(loaded) == wolves,
                    "a host's save lacks some of the forest"
                );
                return view;
            }
            Self::Tick(reign, tick) => (reign, tick),
            Self::AnyTick => (
                Bank::of(loaded).reign,
                loaded
                    .get(Ref::<Forest>::system())
                    .expect("systems stay")
                    .tick,
            ),
        };
        sightings::check_whole(&sightings::wolves(loaded), reign, tick);
        let made = journal::with(|journal| journal.reigns[reign].tick(tick).cloned());
        made.expect("promise 2: a save is of a tick that a host made")
    }
}

fn check_load(snapshot: &Snapshot, expected: Expected, holds: Holds) {
    journal::with(|journal| journal.is_closed = true);
    let mut cluster = Cluster::new(u64::MAX, game);
    let loaded = cluster.launch(Config::default(), |config| {
        Session::host_saved(game(), snapshot, config)
    });
    let reader = loaded.unwrap_or_else(|error| panic!("promise 2: a save does not load: {error}"));
    let cx = &mut cluster.cx(reader);
    cx.despawn(reader);

    let bank = Bank::of(cx);
    let expected = expected.check_forest(cx);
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
