//! The rules, tested as any game can test its own: on the simulator, with no sockets.

use torchpass::{RequestError, prelude::*, sim::Cluster};

use super::{
    level::{Cell, Direction, Tile},
    *,
};

const MOMENT: Duration = Duration::from_millis(300);

/// Three players who have loaded the level. There are no units, so nobody is stung.
pub fn start() -> (Cluster, [PlayerId; 3]) {
    let mut cluster = Cluster::new(1, arena);
    let players = cluster.start();
    load_level(&mut cluster, &players);
    (cluster, players)
}

/// A host, its two heirs, and a player who has only a view.
pub fn start_in_fog(units: u32) -> (Cluster, [PlayerId; 4]) {
    let mut cluster = Cluster::new(1, arena);
    let host = cluster.launch(Config::default(), |config| host_in_fog(config, units));
    let players = [
        host.unwrap(),
        cluster.join(),
        cluster.join(),
        cluster.join(),
    ];
    load_level(&mut cluster, &players);
    (cluster, players)
}

fn load_level(cluster: &mut Cluster, players: &[PlayerId]) {
    for &player in players {
        let events = cluster.take_events(player);
        follow(&events, &mut cluster.cx(player));
    }
}

fn first(tile: Tile) -> Cell {
    Cell::all().find(|cell| cell.tile() == tile).unwrap()
}

fn pawn<'a>(cx: &'a mut Context) -> &'a mut Pawn {
    cx.get_mut(Ref::player(cx.me())).unwrap()
}

fn walk_into(cluster: &mut Cluster, player: PlayerId, cell: Cell) {
    let mut cx = cluster.cx(player);
    pawn(&mut cx).at = cell.next(Direction::Right);
    walk(&mut cx, Direction::Left);
    cluster.run_for(MOMENT);
}

fn bag(cx: &Context, player: PlayerId) -> Vec<Item> {
    let inventory = cx.get(Ref::<Inventory>::player(player));
    inventory.unwrap().bag.clone()
}

#[test]
fn a_gem_is_scored_and_comes_back_under_the_next_host() {
    let (mut cluster, [host, heir, runner]) = start();
    let gem = first(Tile::Pickup(Item::Gem));
    let is_taken = |cx: Context| cx.get::<Pickup>(gem.placed(&cx)).unwrap().is_taken;
    walk_into(&mut cluster, runner, gem);
    assert!(is_taken(cluster.cx(heir)));
    assert_eq!(bag(&cluster.cx(runner), runner), [Item::Gem]);
    assert_eq!(bag(&cluster.cx(heir), runner), []);

    cluster.crash(host);
    walk_into(&mut cluster, runner, Cell::default());
    cluster.run_until(|cluster| !is_taken(cluster.cx(runner)));
    assert_eq!(pawn(&mut cluster.cx(runner)).score, 1);

    cluster.run_for(Duration::from_secs(90));
    let cx = cluster.cx(heir);
    let round = cx.get(Ref::<Round>::system()).unwrap();
    assert_eq!((round.number, round.last_winner), (2, Some(runner)));
}

#[test]
fn a_door_takes_a_key_and_is_then_open_to_a_newcomer() {
    let (mut cluster, [_, _, runner]) = start();
    let door = first(Tile::Door);
    walk_into(&mut cluster, runner, door);
    assert_ne!(pawn(&mut cluster.cx(runner)).at, door);
    assert!(cluster.events(runner).iter().any(|event| matches!(
        event,
        Event::RequestFailed { error: RequestError::Rejected(why), .. } if why.contains("locked")
    )));

    walk_into(&mut cluster, runner, first(Tile::Pickup(Item::Key)));
    walk_into(&mut cluster, runner, door);
    let newcomer = cluster.join();
    level::load(&mut cluster.cx(newcomer));
    walk_into(&mut cluster, newcomer, door);
    assert_eq!(pawn(&mut cluster.cx(newcomer)).at, door);
}

#[test]
fn a_sting_sends_a_player_home_with_nothing() {
    let (mut cluster, [host, _, runner]) = start();
    walk_into(&mut cluster, runner, first(Tile::Pickup(Item::Gem)));
    // So few that every one is angry.
    let mut cx = cluster.cx(host);
    cx.with(Ref::<Swarm>::system(), |swarm, cx| swarm.release(cx, 1));
    cluster.run_until(|cluster| {
        let unit = cluster.cx(host).iter::<Unit>().next().unwrap().1.at.cell();
        let mut cx = cluster.cx(runner);
        let pawn = pawn(&mut cx);
        if pawn.stings == 0 {
            pawn.at = unit;
        }
        pawn.stings > 0
    });

    cluster.run_for(MOMENT);
    let mut cx = cluster.cx(runner);
    assert_eq!(bag(&cx, runner), []);
    assert_eq!(
        (pawn(&mut cx).at, pawn(&mut cx).score),
        (Cell::default(), 0)
    );
}

#[test]
fn in_a_fog_a_pickup_is_sent_only_while_it_is_near() {
    let (mut cluster, [host, _, _, runner]) = start_in_fog(0);
    let gem = first(Tile::Pickup(Item::Gem));
    let known = |cx: Context| {
        cx.get::<Pickup>(gem.placed(&cx))
            .map(|it| (it.at, it.is_taken))
    };
    cluster.run_for(MOMENT);
    assert_eq!(known(cluster.cx(runner)), None);

    pawn(&mut cluster.cx(runner)).at = gem.next(Direction::Down);
    cluster.run_for(MOMENT);
    assert_eq!(known(cluster.cx(runner)), Some((gem, false)));
    walk_into(&mut cluster, runner, gem);
    walk_into(&mut cluster, runner, Cell::default());
    assert_eq!(known(cluster.cx(runner)), None);
    assert_eq!(pawn(&mut cluster.cx(runner)).score, 1);
    assert_eq!(digest(&cluster.cx(runner)), digest(&cluster.cx(host)));

    // The next host was never near it either.
    cluster.crash(host);
    cluster.assert_agreement();
    walk_into(&mut cluster, runner, gem);
    assert_eq!(known(cluster.cx(runner)), Some((gem, true)));
}

#[test]
fn the_fog_outlasts_a_crash_and_a_save() {
    const UNITS: usize = 300;
    let units = |cx: Context| cx.iter::<Unit>().count();
    let assert_foggy = |cluster: &mut Cluster| {
        let (host, newcomer) = (cluster.current_host(), cluster.join());
        cluster.run_for(MOMENT);
        assert_eq!(units(cluster.cx(host)), UNITS);
        // A view covers about a quarter of the map.
        let sent = units(cluster.cx(newcomer));
        assert!((UNITS / 10..UNITS * 2 / 3).contains(&sent), "{sent}");
        assert!(Fog::is_down(&cluster.cx(newcomer)));
    };
    let (mut cluster, [host, ..]) = start_in_fog(UNITS as u32);
    cluster.run_for(MOMENT);
    cluster.crash(host);
    cluster.assert_agreement();
    assert_foggy(&mut cluster);

    let saved = cluster.session(cluster.current_host()).capture().unwrap();
    let mut cluster = Cluster::new(2, arena);
    let load = |config| Session::host_saved(arena(), &saved, config);
    cluster.launch(Config::default(), load).unwrap();
    assert_foggy(&mut cluster);
}

#[test]
fn the_digest_covers_what_the_host_writes_and_not_what_players_do() {
    let (mut cluster, [host, ..]) = start();
    let cx = &mut cluster.cx(host);
    let changes: [fn(&mut Context); 6] = [
        |cx| cx.each::<Round>(|round, _| round.coins += 1),
        |cx| cx.each::<Pawn>(|pawn, _| pawn.score += 1),
        |cx| cx.each::<Door>(|door, _| door.is_open = true),
        |cx| cx.each::<Pickup>(|pickup, _| pickup.is_taken = true),
        |cx| _ = cx.spawn(Unit::default()),
        |cx| cx.each::<Unit>(|unit, cx| unit.target = Some(cx.this())),
    ];
    for change in changes {
        let before = digest(cx);
        change(cx);
        assert_ne!(digest(cx), before);
    }

    let before = digest(cx);
    walk(cx, Direction::Up);
    assert_eq!(digest(cx), before);
}
