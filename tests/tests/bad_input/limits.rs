//! The limits can be set, and no client can push the game past them.

use torchpass::{Limits, RequestError, StartError, prelude::*, sim::Cluster};

use crate::{
    game::{Hand, Order, Round, Unit, game},
    support::*,
};

const MESSAGE_BYTES: usize = 160_000;
/// A sixteenth of that.
const SHARE_BYTES: usize = 10_000;

fn with_limits(change: impl FnOnce(&mut Limits)) -> Config {
    let mut limits = Limits::default();
    change(&mut limits);
    Config::default().limits(limits)
}

pub fn with_messages_of(bytes: usize) -> Config {
    with_limits(|limits| limits.max_message_bytes = bytes)
}

/// A host and a bystander with low limits, and a client that does not keep to them.
fn game_with_a_rogue() -> (Cluster, PlayerId, PlayerId) {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| with_messages_of(MESSAGE_BYTES));
    let [host, _] = cluster.start();
    cluster.set_config(Config::default);
    let rogue = cluster.join();
    cluster.set_config(|| with_messages_of(MESSAGE_BYTES));
    cluster.assert_agreement();
    (cluster, host, rogue)
}

#[test]
fn a_message_over_the_limit_drops_its_sender() {
    let (mut cluster, host, rogue) = game_with_a_rogue();
    send(&cluster, rogue, host, &vec![0; MESSAGE_BYTES + 1]);
    assert_dropped(&mut cluster, rogue, "over the size limit");
}

#[test]
fn a_call_that_would_not_fit_in_a_frame_is_never_passed_on() {
    let (mut cluster, _, rogue) = game_with_a_rogue();
    let speech = Round::say("a".repeat(MESSAGE_BYTES - 40));
    cluster.cx(rogue).send(Ref::system(), speech);
    assert_dropped(&mut cluster, rogue, "arguments");
}

#[test]
fn an_owner_write_that_would_not_fit_in_a_frame_is_never_passed_on() {
    let (mut cluster, _, rogue) = game_with_a_rogue();
    let hand = Ref::<Hand>::player(rogue);
    cluster.cx(rogue).get_mut(hand).unwrap().name = "a".repeat(MESSAGE_BYTES - 100);
    assert_dropped(&mut cluster, rogue, "owner fields");
    cluster.join();
}

#[test]
fn small_owner_writes_cannot_add_up_to_more_than_a_snapshot_holds() {
    let (mut cluster, host, rogue) = game_with_a_rogue();
    let units = [(); 50].map(|()| cluster.cx(host).spawn(Unit::default()));
    for unit in units {
        cluster.cx(host).set_owner(unit, Some(rogue), Orphan::Hold);
    }
    cluster.assert_agreement();

    for unit in units {
        if let Some(mut cx) = cluster.session(rogue).cx() {
            cx.get_mut(unit).unwrap().banner = "a".repeat(SHARE_BYTES * 2 / 5);
        }
        cluster.run_for(SECOND / 4);
    }
    cluster.join();
    assert!(
        ending(&mut cluster, rogue)
            .to_string()
            .contains("owner fields")
    );
}

#[test]
fn a_hosts_frames_may_rewrite_values_for_ever_but_not_pile_them_up() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| with_limits(|limits| limits.max_memory_bytes = 1 << 20));
    let [host, client] = cluster.start();
    let units = [(); 40].map(|()| cluster.cx(host).spawn(Unit::default()));
    let write = |cluster: &mut Cluster, unit: Ref<Unit>, turn: usize| {
        cluster.cx(host).get_mut(unit).unwrap().banner = turn.to_string() + &"a".repeat(100_000);
        cluster.run_for(SECOND / 10);
    };

    (0..40).for_each(|turn| write(&mut cluster, units[0], turn));
    assert_eq!(cluster.players(), [host, client]);

    units
        .into_iter()
        .for_each(|unit| write(&mut cluster, unit, 0));
    let reason = ending(&mut cluster, client).to_string();
    assert!(reason.contains("max_memory_bytes"), "{reason}");
}

#[test]
fn an_owner_may_rewrite_its_share_for_ever() {
    let (mut cluster, host, owner) = game_with_a_rogue();
    let hand = Ref::<Hand>::player(owner);
    let name = |turn: usize| format!("{turn:0width$}", width = SHARE_BYTES * 2 / 5);
    for turn in 0..=20 {
        cluster.cx(owner).get_mut(hand).unwrap().name = name(turn);
        cluster.run_for(SECOND / 4);
    }
    assert_eq!(cluster.cx(host).get(hand).unwrap().name, name(20));
}

#[test]
fn an_owner_write_that_nests_too_deeply_is_never_passed_on() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| with_limits(|limits| limits.max_depth = 20));
    let [host, _, owner] = cluster.start();
    let unit = cluster.cx(host).spawn(Unit::default());
    cluster.cx(host).set_owner(unit, Some(owner), Orphan::Hold);
    cluster.assert_agreement();
    let nested = |depth| (0..depth).fold(Order::Flee, |order, _| Order::Repeat(Box::new(order)));

    // With the list and the innermost order, this is the deepest that is allowed.
    cluster.cx(owner).get_mut(unit).unwrap().orders = vec![nested(18)];
    cluster.assert_agreement();
    cluster.cx(owner).get_mut(unit).unwrap().orders = vec![nested(19)];
    assert_dropped(&mut cluster, owner, "max_depth");
}

#[test]
fn a_player_with_low_limits_keeps_to_them_when_it_sends() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| with_messages_of(MESSAGE_BYTES));
    let [host, player] = cluster.start();
    let mut say = |bytes| {
        let speech = Round::say("a".repeat(bytes));
        cluster.cx(player).send(Ref::system(), speech)
    };
    let too_long = say(SHARE_BYTES);
    for _ in 0..40 {
        say(SHARE_BYTES / 2);
    }

    cluster.run_until(|cluster| round(cluster, host, |round| round.heard) == 40);
    let failure = cluster.events(player).iter().find_map(|event| match event {
        Event::RequestFailed { request, error, .. } => Some((*request, error)),
        _ => None,
    });
    assert!(matches!(failure, Some((id, RequestError::BadArguments(_))) if id == too_long));
}

#[test]
fn limits_under_which_no_game_could_run_are_refused() {
    let changes: [fn(&mut Limits); 4] = [
        |limits| limits.max_message_bytes = 100,
        |limits| limits.max_memory_bytes = 100,
        |limits| limits.max_depth = 2,
        |limits| limits.max_depth = usize::MAX,
    ];
    for change in changes {
        let mut cluster = Cluster::new(1, game);
        let started = cluster.launch(with_limits(change), |config| Session::host(game(), config));
        assert!(matches!(
            started,
            Err(StartError::Setting {
                setting: "limits",
                ..
            })
        ));
    }
}
