//! Kicks and bans never keep two sides apart.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

const EXPULSIONS: [fn(&mut Context, PlayerId); 2] = [
    |cx, player| cx.kick(player, "lagging"),
    |cx, player| cx.ban(player, "lagging"),
];

#[test]
fn a_host_whose_own_link_is_down_cannot_put_its_heir_out_of_the_game() {
    for expel in EXPULSIONS {
        each_link(game, |mut cluster| {
            let [h, a, _] = cluster.gather();
            cluster.network().isolate(h);
            expel(&mut cluster.cx(h), a);
            cluster.run_for(secs(8));

            cluster.network().heal();
            cluster.settle();
            assert_eq!((cluster.current_host(), cluster.players().len()), (a, 3));
        });
    }
}

#[test]
fn there_is_one_game_whoever_is_cut_off_and_put_out() {
    for (count, cut_off) in
        (2..=5).flat_map(|count| (1..count).map(move |cut_off| (count, cut_off)))
    {
        for expel in EXPULSIONS {
            let mut cluster = Cluster::new(1, game);
            let h = cluster.host();
            let guests: Vec<PlayerId> = (1..count).map(|_| cluster.join()).collect();
            cluster.settle();
            let (far, near) = guests.split_at(cut_off);
            cluster.network().split(far, &[near, &[h]].concat());
            expel(&mut cluster.cx(h), far[0]);
            cluster.run_for(secs(3));

            cluster.network().heal();
            cluster.run_for(secs(5));
            cluster.settle();
            let (host, playing) = (cluster.current_host(), cluster.players().len());
            assert_eq!(
                playing,
                count - usize::from(host == h),
                "{cut_off} of {count} were cut off"
            );
            assert_eq!(cluster.cx(host).players().len(), playing);
        }
    }
}

#[test]
fn a_guest_who_is_kicked_in_an_outage_hears_of_it() {
    for outage in [secs(1), secs(5), secs(30)] {
        each_link(game, |mut cluster| {
            let [h, a] = cluster.gather();
            cluster.network().isolate(a);
            cluster.run_for(outage / 2);
            cluster.cx(h).kick(a, "idle");
            cluster.run_for(outage / 2);

            cluster.network().heal();
            assert_eq!(cluster.ending(a), EndReason::Kicked("idle".into()));
            assert_eq!(cluster.hosts(), [h]);
        });
    }
}

#[test]
fn a_newcomer_whom_the_join_hook_kicks_is_sent_no_state_and_is_turned_away_again() {
    let mut cluster = Cluster::new(1, game);
    let [h, a] = cluster.gather();
    cluster.edit(h, FARM, |farm| farm.is_closed = true);
    cluster.cx(h).set_variable("motto", "members only");
    let ticket = cluster.ticket(h);
    let stranger = cluster.join_with(game(), &ticket, Config::default());
    for _ in 0..2 {
        cluster.network().tap(stranger);
        assert_eq!(cluster.ending(stranger), EndReason::Kicked("closed".into()));
        assert!(!cluster.was_sent(stranger, "members only"));
        assert!(!cluster.events(stranger).contains(&Event::Joined));
        cluster.restart_with(stranger, game(), &ticket, Config::default());
    }
    assert_eq!(cluster.cx(a).absent_players().len(), 0);
}
