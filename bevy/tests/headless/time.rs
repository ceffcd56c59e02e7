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

#[test]
fn its_fixed_steps_add_up_to_the_time_played_at_any_frame_rate() {
    #[derive(Resource, Default)]
    struct Sums([Duration; 2]);

    fn add_up<const AT: usize>(time: Res<Time<Shared>>, mut sums: ResMut<Sums>) {
        sums.0[AT] += time.delta();
    }

    for rate in [30, 144] {
        let mut party = Party::new(|app| {
            app.add_plugins(bevy::time::TimePlugin)
                .init_resource::<Sums>()
                .add_systems(FixedUpdate, add_up::<0>)
                .add_systems(Update, add_up::<1>);
        });
        party.set_frame_rate(rate);
        let [host] = party.start();
        party[host].insert_resource(Sums::default());
        party.run_for(Duration::from_secs(2));
        party[host]
            .commands()
            .with_context(|cx| cx.set_paused(true));
        party.run_for(Duration::from_secs(1));
        for sum in party[host].resource::<Sums>().0 {
            assert!(
                sum.abs_diff(Duration::from_secs(2)) < Duration::from_millis(100),
                "{sum:?}"
            );
        }
    }
}
