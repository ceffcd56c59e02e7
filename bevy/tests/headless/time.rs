use crate::prelude::*;

fn time(party: &Party, player: PlayerId) -> (Duration, Duration) {
    let time = party[player].resource::<Time<Shared>>();
    (time.elapsed(), time.delta())
}

#[test]
fn the_shared_time_agrees_counts_through_a_crash_and_stands_still_in_a_pause() {
    let mut party = Party::new(|app| {
        let check = |time: Res<Time<Shared>>| assert!(time.delta() < Duration::from_millis(100));
        app.add_systems(Update, check);
    });
    let [host, heir, other] = party.start();
    let before = party.network().now() - time(&party, host).0;
    party.crash(host);
    let (elapsed, delta) = time(&party, other);
    assert!(elapsed.abs_diff(party.network().now() - before) < Duration::from_millis(40));
    assert!(delta > Duration::ZERO);

    party[heir]
        .commands()
        .with_context(|cx| cx.set_paused(true));
    party.settle();
    let (paused, _) = time(&party, other);
    party.settle();
    assert_eq!(time(&party, other), (paused, Duration::ZERO));

    party[other].resource_mut::<Session>().leave();
    party.settle();
    assert_eq!(time(&party, other), (Duration::ZERO, Duration::ZERO));
}
