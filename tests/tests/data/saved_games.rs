//! Saving a game, and hosting from it.

use torchpass::{Snapshot, SnapshotError, prelude::*, sim::Cluster};

use crate::support::{capture, crash_host, load, read, saved, settle, skipped, try_load, write};

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Quest {
    #[sync]
    pub ends: TimeUntil,
    #[sync]
    pub horse: Ref<Prop>,
    #[sync]
    pub bells_rung: u32,
    #[sync]
    pub wind: u32,
    #[sync(hidden)]
    pub traitor: Option<PlayerId>,
    /// As if it were in a physics engine.
    #[local]
    real_wind: u32,
    #[local]
    hooks: Vec<&'static str>,
}

#[torchpass::check]
impl MigratableHooks for Quest {
    fn on_session_start(&mut self, _: &mut Context) {
        self.hooks.push("start");
    }

    fn on_spawn(&mut self, cx: &mut Context) {
        self.hooks.push("spawn");
        self.bells_rung = 0;
        if cx.is_host() {
            self.horse = cx.spawn(Prop { health: 50 });
        }
    }

    fn on_before_capture(&mut self, _: &mut Context) {
        self.wind = self.real_wind;
    }

    fn on_after_restore(&mut self, _: &mut Context) {
        self.hooks.push("restore");
        self.real_wind = self.wind;
    }

    fn on_player_joined(&mut self, _: &mut Context, _: PlayerId) {
        self.hooks.push("joined");
    }

    fn on_player_restored(&mut self, _: &mut Context, _: PlayerId) {
        self.hooks.push("back");
    }
}

#[torchpass::methods]
impl Quest {
    #[rpc(host)]
    pub fn ring(&mut self, _cx: &mut Context, times: u32) {
        self.bells_rung += times;
    }
}

#[derive(Migratable, Default, PartialEq, Debug)]
pub struct Prop {
    #[sync]
    pub health: u8,
}

#[derive(Migratable, Default)]
pub struct Purse {
    #[sync(private)]
    pub coins: u32,
}

pub fn game() -> Game {
    Game::new("quest", "1")
        .system::<Quest>()
        .component::<Prop>()
        .player::<Purse>()
}

const SECOND: Duration = Duration::from_secs(1);

fn quit_everyone(cluster: &mut Cluster) {
    for player in cluster.players() {
        cluster.crash(player);
    }
}

#[test]
fn a_player_comes_back_to_their_state_objects_and_permissions() {
    let mut cluster = Cluster::new(1, game);
    let [host, friend, cheat] = cluster.start();
    let horse = read(&mut cluster, host, |it: &Quest| it.horse);
    let mut cx = cluster.cx(host);
    cx.get_mut(Ref::<Purse>::player(friend)).unwrap().coins = 12;
    cx.set_owner(horse, Some(friend), Orphan::Despawn);
    cx.grant(friend, "ride");
    cx.ban(cheat, "flying");
    cx.set_variable("mode", "hard");
    let snapshot = capture(&mut cluster);
    quit_everyone(&mut cluster);

    let start = |config| Session::host_saved(game(), &snapshot, config);
    let new_host = cluster.launch(Config::default(), start).unwrap();
    cluster.run_for(SECOND);
    assert_eq!(cluster.cx(new_host).players().len(), 1);
    cluster.restart(friend);
    settle(&mut cluster);

    let cx = cluster.cx(friend);
    assert_eq!(cx.get(Ref::<Purse>::player(friend)).unwrap().coins, 12);
    assert_eq!(cx.owner(horse), Some(friend));
    assert!(cx.player(friend).unwrap().has_permission("ride"));
    assert!(cx.is_banned(cheat));
    assert_eq!(cx.variable("mode"), Some("hard".to_owned()));
    let hooks = read(&mut cluster, new_host, |it: &Quest| it.hooks.clone());
    assert_eq!(hooks, ["spawn", "restore", "joined", "back"]);
}

#[test]
fn a_player_who_does_not_come_back_in_time_loses_their_state() {
    let mut cluster = Cluster::new(1, game);
    let [host, friend] = cluster.start();
    let horse = read(&mut cluster, host, |it: &Quest| it.horse);
    cluster
        .cx(host)
        .set_owner(horse, Some(friend), Orphan::Despawn);

    let config = Config::default().rejoin_window(3 * SECOND);
    let (mut later, host) = try_load(game, config, &capture(&mut cluster)).unwrap();
    let is_kept = |cx: &Context| (cx.exists(friend), cx.exists(horse));
    later.run_for(2 * SECOND);
    assert_eq!(is_kept(&later.cx(host)), (true, true));
    later.run_for(2 * SECOND);
    assert_eq!(is_kept(&later.cx(host)), (false, false));
}

#[test]
fn the_clock_and_timers_run_on_from_where_they_were() {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    cluster.run_for(5 * SECOND);
    let mut cx = cluster.cx(host);
    let saved_at = cx.now();
    cx.get_mut(Ref::<Quest>::system()).unwrap().ends = TimeUntil::after(saved_at, 2 * SECOND);
    cx.send_after(2 * SECOND, Ref::system(), Quest::ring(3));
    let cancelled = cx.send_after(2 * SECOND, Ref::system(), Quest::ring(100));
    let snapshot = capture(&mut cluster);
    assert_eq!(snapshot.time(), saved_at);

    let (mut later, host) = load(game, &snapshot);
    assert!(later.cx(host).cancel_timer(cancelled));
    for expected in [(false, 0), (true, 3), (true, 3)] {
        later.run_for(Duration::from_millis(1500));
        let now = later.cx(host).now();
        let seen = read(&mut later, host, |it: &Quest| {
            (it.ends.is_due(now), it.bells_rung)
        });
        assert_eq!(seen, expected);
    }
}

#[test]
fn the_level_is_as_it_was_left() {
    let place = |cx: &mut Context| ["gate", "vase"].map(|name| cx.place(name, Prop { health: 9 }));
    let snapshot = saved(game, |cx| {
        cx.set_level("castle".into());
        let [gate, vase] = place(cx).map(Option::unwrap);
        cx.get_mut(gate).unwrap().health = 4;
        cx.despawn(vase);
    });

    let (mut cluster, host) = load(game, &snapshot);
    for player in [host, cluster.join()] {
        let is_castle = |event: &Event| matches!(event, Event::LevelChanged { level, .. } if level.as_str() == "castle");
        assert_eq!(
            cluster
                .events(player)
                .iter()
                .filter(|it| is_castle(it))
                .count(),
            1
        );
        let mut cx = cluster.cx(player);
        let [gate, vase] = place(&mut cx);
        assert_eq!(
            (cx.get(gate.unwrap()), vase),
            (Some(&Prop { health: 4 }), None)
        );
    }
}

#[test]
fn capture_hooks_carry_state_that_is_kept_elsewhere() {
    let snapshot = saved(game, |cx| {
        cx.get_mut(Ref::<Quest>::system()).unwrap().real_wind = 8;
    });
    let (mut cluster, host) = load(game, &snapshot);
    assert_eq!(read(&mut cluster, host, |it: &Quest| it.real_wind), 8);
}

#[test]
fn a_spawn_hook_neither_overwrites_saved_values_nor_spawns_again() {
    let snapshot = saved(game, |cx| {
        cx.get_mut(Ref::<Quest>::system()).unwrap().bells_rung = 5;
    });
    let (mut cluster, host) = load(game, &snapshot);
    assert_eq!(read(&mut cluster, host, |it: &Quest| it.bells_rung), 5);
    assert_eq!(cluster.cx(host).iter::<Prop>().count(), 1);
    assert!(skipped(&cluster, host).is_empty());
}

#[test]
fn a_loaded_game_makes_no_id_twice_even_from_the_same_seed() {
    let mut cluster = Cluster::new(99, game);
    cluster.host();
    let (mut later, host) = load(game, &capture(&mut cluster));

    let horse = read(&mut later, host, |it: &Quest| it.horse);
    assert_ne!(later.cx(host).spawn(Prop::default()), horse);
}

#[test]
fn hidden_state_is_in_a_hosts_snapshot_and_a_clients_says_that_it_is_not() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir] = cluster.start();
    write(&mut cluster, host, |it: &mut Quest| it.traitor = Some(heir));
    settle(&mut cluster);

    for (player, traitor) in [(host, Some(heir)), (heir, None)] {
        let snapshot = cluster.session(player).capture_partial().unwrap();
        let snapshot = Snapshot::from_bytes(snapshot.as_bytes()).unwrap();
        assert_eq!(snapshot.lacks_hidden_state(), traitor.is_none());

        let (mut later, host) = load(game, &snapshot);
        assert_eq!(
            later.events(host).contains(&Event::HiddenStateLost),
            traitor.is_none()
        );
        let joiner = later.join();
        settle(&mut later);
        assert_eq!(read(&mut later, joiner, |it: &Quest| it.traitor), None);
        crash_host(&mut later);
        assert_eq!(read(&mut later, joiner, |it: &Quest| it.traitor), traitor);
    }
}

#[test]
fn what_a_save_captured_between_ticks_still_reaches_the_clients() {
    let mut cluster = Cluster::new(1, game);
    let [host, client] = cluster.start();
    write(&mut cluster, host, |it: &mut Quest| it.bells_rung = 1);
    capture(&mut cluster);
    settle(&mut cluster);
    assert_eq!(read(&mut cluster, client, |it: &Quest| it.bells_rung), 1);
}

#[test]
fn a_host_can_still_save_everything_once_its_game_has_ended() {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    write(&mut cluster, host, |it: &mut Quest| it.traitor = Some(host));
    cluster.session(host).leave();
    cluster.run_for(SECOND);
    assert_eq!(cluster.session(host).phase(), torchpass::Phase::Ended);

    let (mut later, new_host) = load(game, &cluster.session(host).capture().unwrap());
    assert_eq!(
        read(&mut later, new_host, |it: &Quest| it.traitor),
        Some(host)
    );
}

#[test]
fn a_player_who_is_still_joining_has_nothing_to_save() {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(game(), &ticket, Config::default());
    assert!(matches!(
        cluster.session(joiner).capture(),
        Err(SnapshotError::NoGame)
    ));
}

#[test]
fn saving_replaces_the_file_whole_and_leaves_nothing_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot 1.save");
    let long = saved(game, |cx| cx.set_variable("diary", "a".repeat(9000)));
    long.save(&path).unwrap();
    let old = folder.path().join("old");
    std::fs::hard_link(&path, &old).unwrap();

    let short = saved(game, |_| {});
    short.save(&path).unwrap();
    assert_eq!(Snapshot::open(&path).unwrap().as_bytes(), short.as_bytes());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    // The old file was never written to, so a crash could not have left it half changed.
    assert_eq!(Snapshot::open(old).unwrap(), long);
}

#[test]
fn saving_replaces_a_file_that_a_scanner_has_open() {
    let folder = tempfile::tempdir().unwrap();
    let (path, snapshot) = (folder.path().join("game.save"), saved(game, |_| {}));
    std::fs::write(&path, "old").unwrap();
    let scanned = std::fs::File::open(&path).unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(SECOND / 4);
        drop(scanned);
    });
    snapshot.save(&path).unwrap();
    assert_eq!(Snapshot::open(&path).unwrap(), snapshot);
}

#[test]
#[cfg(unix)]
fn saving_follows_a_link_and_replaces_only_ordinary_files() {
    use std::os::unix::{fs::symlink, net::UnixListener};

    let folder = tempfile::tempdir().unwrap();
    let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
    std::fs::write(&file, "old").unwrap();
    symlink(&file, &link).unwrap();
    let _listener = UnixListener::bind(&socket).unwrap();

    let snapshot = saved(game, |_| {});
    snapshot.save(&link).unwrap();
    assert_eq!(std::fs::read(&file).unwrap(), snapshot.as_bytes());
    assert!(matches!(
        snapshot.save(&socket),
        Err(SnapshotError::Write { .. })
    ));
}

#[test]
fn a_save_that_fails_names_the_path_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("taken")).unwrap();
    for name in ["taken", "missing/slot"] {
        let error = saved(game, |_| {})
            .save(folder.path().join(name))
            .unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
