//! The next host is one who is current, and whom the others can reach.

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

const SECOND: Duration = Duration::from_secs(1);

fn cluster() -> Cluster {
    Cluster::new(1, || Game::new("succession", "1"))
}

fn risks(cluster: &Cluster, player: PlayerId) -> Vec<Option<(Vec<PlayerId>, bool)>> {
    let risks = cluster
        .events(player)
        .iter()
        .filter_map(|event| match event {
            Event::SuccessionAtRisk {
                cut_off, is_behind, ..
            } => Some(Some((cut_off.clone(), *is_behind))),
            Event::SuccessionRiskOver => Some(None),
            _ => None,
        });
    risks.collect()
}

#[test]
fn an_heir_who_reaches_only_the_host_is_passed_over() {
    for ending in ["hand over", "leave", "crash"] {
        let mut cluster = cluster();
        let [host, lonely, rest @ ..] = cluster.start::<6>();
        cluster.network().split(&[lonely], &rest);
        for _ in 0..20 {
            cluster.run_for(SECOND);
            // Each heir is sent the secrets, so nobody is made one just to try them.
            assert!(!cluster.session(host).heirs().contains(&rest[2]));
        }
        assert_eq!(cluster.session(host).heirs(), &rest[..2]);
        match ending {
            "hand over" => cluster.session(host).hand_over(None).unwrap(),
            "leave" => cluster.leave(host),
            _ => cluster.crash(host),
        }
        cluster.run_for(15 * SECOND);
        assert_eq!(cluster.hosts(), [rest[0]], "{ending}");
        assert!(rest.iter().all(|&it| cluster.cx(it).host() == rest[0]));
    }
}

#[test]
fn an_heir_who_can_be_reached_again_has_its_place_back() {
    let mut cluster = cluster();
    let [host, lonely, rest @ ..] = cluster.start::<4>();
    cluster.network().split(&[lonely], &rest);
    cluster.run_until(|cluster| !cluster.session(host).heirs().contains(&lonely));
    cluster.network().heal();
    cluster.run_until(|cluster| cluster.session(host).heirs()[0] == lonely);
}

#[test]
fn everyone_is_told_while_no_heir_reaches_the_rest() {
    let mut cluster = cluster();
    let players @ [_, first, second] = cluster.start();
    cluster.network().cut(first, second);
    cluster.run_for(5 * SECOND);
    cluster.network().heal();
    cluster.run_for(10 * SECOND);
    for player in players {
        assert_eq!(risks(&cluster, player), [Some((vec![second], false)), None]);
    }
}

#[test]
fn the_host_is_told_while_its_only_heir_is_far_behind() {
    let mut cluster = cluster();
    let [host, guest] = cluster.start();
    cluster.hang(guest);
    cluster.run_for(3 * SECOND);
    cluster.resume(guest);
    cluster.run_for(SECOND);
    cluster.hang(guest);
    cluster.run_for(3 * SECOND);
    cluster.resume(guest);
    cluster.run_for(7 * SECOND);
    assert_eq!(risks(&cluster, host), [Some((vec![], true)), None]);
}

#[test]
fn after_a_crash_a_current_heir_hosts_in_place_of_one_who_is_a_second_behind() {
    let mut cluster = cluster();
    let [host, behind, current, _] = cluster.start();
    cluster.network().cut_one_way(host, behind);
    cluster.run_for(SECOND);
    let last = cluster.cx(current).tick();
    cluster.crash(host);
    cluster.run_until(|cluster| !cluster.hosts().is_empty());
    assert_eq!(cluster.hosts(), [current]);
    assert!(cluster.cx(current).tick() > last);
    cluster.assert_agreement();
}

#[test]
fn a_host_who_is_offline_for_less_than_the_timeout_goes_on() {
    let mut cluster = cluster();
    cluster.network().set_conditions(Conditions::wifi());
    let players @ [host, ..] = cluster.start::<4>();
    cluster.network().isolate(host);
    cluster.run_for(SECOND * 16 / 10);
    cluster.network().heal();
    cluster.run_for(5 * SECOND);
    assert!(players.iter().all(|&it| cluster.cx(it).epoch().get() == 1));
}
