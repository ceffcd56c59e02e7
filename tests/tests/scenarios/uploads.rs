//! What players send the host on a slow line, and calls that may be lost.

use torchpass::{
    RequestError,
    prelude::*,
    sim::{Cluster, Conditions},
};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Migratable, Default)]
struct Easel {
    #[sync(owner)]
    picture: Vec<u8>,
    #[sync(owner)]
    brush: u32,
    /// The size of the picture, at each call.
    #[sync]
    shown: Vec<usize>,
    #[sync]
    gift: Vec<u8>,
    #[local]
    sparks: Vec<u32>,
}

#[torchpass::methods]
impl Easel {
    #[rpc(host)]
    fn show(&mut self, _: &mut Context) {
        self.shown.push(self.picture.len());
    }

    #[rpc(host)]
    fn give(&mut self, _: &mut Context, gift: Vec<u8>) {
        self.gift = gift;
    }

    #[rpc(all, unreliable)]
    fn spark(&mut self, _: &mut Context, number: u32, _glitter: Vec<u8>) {
        self.sparks.push(number);
    }
}

fn game() -> Game {
    Game::new("easels", "1").player::<Easel>()
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..bytes).map(|_| rng.u8(..)).collect()
}

fn easel<R>(
    cluster: &mut Cluster,
    on: PlayerId,
    of: PlayerId,
    f: impl FnOnce(&mut Easel) -> R,
) -> R {
    f(cluster.cx(on).get_mut(Ref::player(of)).unwrap())
}

fn slow_pair() -> (Cluster, [PlayerId; 2]) {
    let mut cluster = Cluster::new(1, game);
    let players: [PlayerId; 2] = cluster.start();
    cluster.network().set_conditions(Conditions::wifi());
    cluster.network().set_uplink(players[1], 125_000);
    (cluster, players)
}

fn failures(cluster: &Cluster, player: PlayerId) -> Vec<&RequestError> {
    let errors = cluster
        .events(player)
        .iter()
        .filter_map(|event| match event {
            Event::RequestFailed { error, .. } => Some(error),
            _ => None,
        });
    errors.collect()
}

#[test]
fn a_large_owner_write_is_sent_once_and_what_follows_it_runs() {
    let (mut cluster, [host, owner]) = slow_pair();
    easel(&mut cluster, owner, owner, |it| it.picture = noise(200_000));
    for brush in 1..=30 {
        cluster.run_for(SECOND / 30);
        easel(&mut cluster, owner, owner, |it| it.brush = brush);
    }
    cluster.cx(owner).send(Ref::player(owner), Easel::show());
    cluster.run_for(2 * SECOND);
    let seen = easel(&mut cluster, host, owner, |it| (it.shown.clone(), it.brush));
    assert_eq!(seen, (vec![200_000], 30));
    assert!(cluster.network().traffic(owner).bytes_sent < 230_000);
}

#[test]
fn a_call_outlasts_the_slow_upload_that_it_waits_for() {
    let (mut cluster, [host, owner]) = slow_pair();
    cluster.network().set_uplink(owner, 24_000);
    easel(&mut cluster, owner, owner, |it| it.picture = noise(240_000));
    cluster.run_for(SECOND / 10);
    cluster.cx(owner).send(Ref::player(owner), Easel::show());
    cluster.run_for(20 * SECOND);
    assert_eq!(
        easel(&mut cluster, host, owner, |it| it.shown.clone()),
        [240_000]
    );
}

#[test]
fn a_leavers_large_write_is_sent_once_and_arrives_however_slow_its_line() {
    let (mut cluster, [host, owner]) = slow_pair();
    cluster.network().set_uplink(owner, 12_000);
    easel(&mut cluster, owner, owner, |it| it.picture = noise(200_000));
    cluster.leave(owner);
    cluster.run_until(|cluster| !cluster.players().contains(&owner));
    assert_eq!(
        easel(&mut cluster, host, owner, |it| it.picture.len()),
        200_000
    );
    assert!(cluster.network().traffic(owner).bytes_sent < 300_000);
}

#[test]
fn unreliable_calls_that_overtake_each_other_all_run() {
    let mut cluster = Cluster::new(1, game);
    let [host, sender] = cluster.start();
    cluster
        .network()
        .set_conditions(Conditions::default().jitter(SECOND / 10));
    for number in 0..100 {
        cluster
            .cx(sender)
            .send(Ref::player(sender), Easel::spark(number, Vec::new()));
        cluster.step();
    }
    cluster.run_for(SECOND);
    assert_eq!(easel(&mut cluster, host, sender, |it| it.sparks.len()), 100);
}

#[test]
fn an_owner_who_rewrites_more_than_its_line_carries_does_not_fall_behind() {
    let (mut cluster, [host, owner]) = slow_pair();
    for frame in 0..150 {
        easel(&mut cluster, owner, owner, |it| {
            it.picture = noise(50_000 + frame)
        });
        cluster.run_for(SECOND / 30);
    }
    cluster.run_for(2 * SECOND);
    assert_eq!(
        easel(&mut cluster, host, owner, |it| it.picture.len()),
        50_149
    );
}

#[test]
fn a_large_owner_write_that_a_host_never_got_goes_to_the_next() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir, owner] = cluster.start();
    cluster.network().set_uplink(owner, 125_000);
    easel(&mut cluster, owner, owner, |it| it.picture = noise(200_000));
    cluster.run_for(SECOND / 2);
    cluster.leave(host);
    cluster.run_for(5 * SECOND);
    assert_eq!(
        easel(&mut cluster, heir, owner, |it| it.picture.len()),
        200_000
    );
}

#[test]
fn bytes_in_a_call_take_about_their_size_and_are_sent_once() {
    let (mut cluster, [host, sender]) = slow_pair();
    cluster.network().set_uplink(sender, 40_000);
    let gift = noise(560_000);
    cluster
        .cx(sender)
        .send(Ref::player(sender), Easel::give(gift.clone()));
    cluster.run_for(25 * SECOND);
    assert!(easel(&mut cluster, host, sender, |it| it.gift == gift));
    assert!(cluster.network().traffic(sender).bytes_sent < 620_000);
    assert_eq!(failures(&cluster, sender), [&RequestError::Unconfirmed; 0]);
}

#[test]
fn a_timer_with_many_bytes_is_saved_and_loaded() {
    let mut cluster = Cluster::new(1, game);
    let [host] = cluster.start();
    cluster
        .cx(host)
        .send_after(SECOND, Ref::player(host), Easel::give(noise(100)));
    let snapshot = cluster.session(host).capture().unwrap();
    let as_numbers = Vec::from_iter(
        noise(100)
            .into_iter()
            .flat_map(|byte| [0x18, byte].into_iter().skip(usize::from(byte < 0x18))),
    );
    assert!(
        snapshot
            .as_bytes()
            .windows(as_numbers.len())
            .any(|it| it == as_numbers)
    );

    let load = |config| Session::host_saved(game(), &snapshot, config);
    cluster.relaunch(host, Config::default(), load).unwrap();
    cluster.run_for(2 * SECOND);
    assert_eq!(
        easel(&mut cluster, host, host, |it| it.gift.clone()),
        noise(100)
    );
}

#[test]
fn an_honest_client_plays_at_a_thousand_ticks_a_second() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| Config::default().tick_rate(1000));
    let [host, client] = cluster.start();
    cluster.set_frame_rate(host, 1000);
    cluster.set_frame_rate(client, 1000);
    cluster.play_for(25 * SECOND, |cluster, player| {
        cluster.take_events(player);
        if player == client {
            easel(cluster, client, client, |it| it.brush += 1);
            cluster
                .cx(client)
                .send(Ref::player(client), Easel::give(Vec::new()));
            cluster
                .cx(client)
                .send(Ref::player(client), Easel::spark(0, Vec::new()));
        }
    });
    assert_eq!(cluster.players(), [host, client]);
}

#[test]
fn unreliable_calls_run_at_most_once_and_most_of_them_run() {
    let mut cluster = Cluster::new(1, game);
    let players @ [_, sender, _] = cluster.start();
    cluster
        .network()
        .set_conditions(Conditions::default().loss(0.1).duplication(0.3));
    for number in 0..200 {
        cluster
            .cx(sender)
            .send(Ref::player(sender), Easel::spark(number, Vec::new()));
        cluster.run_for(SECOND / 30);
    }
    cluster.run_for(SECOND);
    for player in players {
        let sparks = easel(&mut cluster, player, sender, |it| it.sparks.clone());
        assert!(sparks.is_sorted_by(|a, b| a < b), "{sparks:?}");
        assert!((160..200).contains(&sparks.len()), "{}", sparks.len());
    }
    assert!(failures(&cluster, sender).is_empty());
}

#[test]
fn unreliable_calls_do_not_pile_up_in_an_outage_or_a_migration() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir, other] = cluster.start();
    let spark = |cluster: &mut Cluster, from, number| {
        cluster
            .cx(from)
            .send(Ref::player(from), Easel::spark(number, Vec::new()));
        cluster.run_for(SECOND);
    };
    cluster.network().isolate(other);
    spark(&mut cluster, host, 1);
    cluster.network().heal();
    spark(&mut cluster, host, 2);
    assert_eq!(
        easel(&mut cluster, heir, host, |it| it.sparks.clone()),
        [1, 2]
    );
    assert_eq!(
        easel(&mut cluster, other, host, |it| it.sparks.clone()),
        [2]
    );

    cluster.crash(host);
    spark(&mut cluster, other, 3);
    cluster.assert_agreement();
    spark(&mut cluster, other, 4);
    assert_eq!(
        easel(&mut cluster, heir, other, |it| it.sparks.clone()),
        [4]
    );
}

#[test]
fn an_unreliable_call_too_large_for_a_datagram_is_refused() {
    let (mut cluster, [_, sender]) = slow_pair();
    cluster
        .cx(sender)
        .send(Ref::player(sender), Easel::spark(1, noise(1100)));
    cluster.step();
    assert!(
        matches!(failures(&cluster, sender)[..], [RequestError::BadArguments(why)] if why.contains("1000"))
    );
}
