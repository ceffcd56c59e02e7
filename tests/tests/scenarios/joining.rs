use torchpass::{StartError, prelude::*, sim::Conditions};

use crate::{story::*, town::*};

#[test]
fn the_last_ticket_works_after_its_host_has_gone() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, _] = cluster.start();
        cluster.settle();
        let ticket = cluster.ticket(h);
        cluster.migrate(going);

        let j = cluster.join_with(game(), &ticket, Config::default());
        cluster.run_until(|cluster| cluster.events(j).contains(&Event::Joined));

        assert_eq!(cluster.cx(j).host(), a);
        cluster.assert_progress();
    });
}

#[test]
fn a_ticket_leads_on_to_a_host_that_it_does_not_name() {
    let mut cluster = town();
    let h = cluster.host();
    let ticket = cluster.ticket(h);
    let a = cluster.join();
    cluster.session(h).hand_over(None).unwrap();
    cluster.await_successor(h);

    let j = cluster.join_with(game(), &ticket, Config::default());
    cluster.run_until(|cluster| cluster.events(j).contains(&Event::Joined));

    assert_eq!(cluster.cx(j).host(), a);
}

#[test]
fn a_joiner_gets_in_at_whatever_step_the_host_goes() {
    each_way(|going| {
        for steps in (0..30).step_by(2) {
            let mut cluster = town();
            cluster
                .network()
                .set_conditions(Conditions::default().latency(millis(30)));
            let [h, a, _] = cluster.start();
            cluster.settle();
            let ticket = cluster.ticket(h);

            let j = cluster.join_with(game(), &ticket, Config::default());
            (0..steps).for_each(|_| cluster.step());
            cluster.go(h, going);
            cluster.await_successor(h);

            let greetings = cluster.read(j, TOWN, |town| {
                town.greeted.iter().filter(|&&p| p == j).count()
            });
            assert_eq!(
                (cluster.cx(j).host(), greetings),
                (a, 1),
                "after {steps} steps"
            );
        }
    });
}

#[test]
fn a_join_ends_with_a_reason_if_the_only_host_crashes_before_its_first_tick() {
    let mut cluster = town();
    let h = cluster
        .launch(Config::default(), |config| Session::host(game(), config))
        .unwrap();
    let ticket = cluster.ticket(h);
    let j = cluster.join_with(game(), &ticket, Config::default());
    cluster.crash(h);

    let started = cluster.now();
    assert_eq!(cluster.ending(j), EndReason::Unreachable);
    assert!(cluster.now() - started < secs(9));
}

#[test]
fn what_the_join_hook_appends_is_there_once_on_the_joiner_too() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        assert_eq!(
            cluster.read(b, TOWN, |town| town.greeted.clone()),
            [h, a, b]
        );
        assert_eq!(cluster.hooks(h)[..2], [Seen::SessionStart, Seen::Joined(h)]);

        cluster.migrate(going);
        let j = cluster.join();

        assert_eq!(
            cluster.read(j, TOWN, |town| town.greeted.clone()),
            [h, a, b, j]
        );
        assert!(!cluster.hooks(a).contains(&Seen::SessionStart));
    });
}

#[test]
fn the_order_of_registration_does_not_matter() {
    each_way(|going| {
        let mut cluster = town();
        let h = cluster.host();
        let reordered = Game::new("town", "1")
            .component::<Tag>()
            .component::<Thing>()
            .player::<Bag>()
            .system::<Town>();
        let ticket = cluster.ticket(h);
        let a = cluster.join_with(reordered, &ticket, Config::default());
        cluster.run_until(|cluster| cluster.events(a).contains(&Event::Joined));
        let b = cluster.join();
        cluster.cx(h).spawn(Thing::worth(4));

        assert_eq!(cluster.migrate(going), a);
        assert_eq!(cluster.values(b), [4]);
        cluster.assert_progress();
    });
}

#[test]
fn another_build_is_refused_with_the_type_and_field_named() {
    #[derive(Migratable, Default)]
    #[migratable(rename = "Bag")]
    struct WiderBag {
        #[sync]
        items: Vec<u16>,
        #[sync(private)]
        hand: String,
    }
    let base = |name, version| {
        Game::new(name, version)
            .system::<Town>()
            .component::<Thing>()
    };
    let builds = [
        (
            base("town", "1").component::<Tag>().player::<WiderBag>(),
            "`Bag.items` is declared differently",
        ),
        (
            base("town", "1").player::<Bag>(),
            "`Tag` is missing from this build",
        ),
        (base("town", "2"), "another version of the game, `1`"),
        (base("city", "1"), "another game, `town`"),
    ];
    let mut cluster = town();
    let [h, _] = cluster.start();
    let ticket = cluster.ticket(h);

    for (build, expected) in builds {
        let j = cluster.join_with(build, &ticket, Config::default());
        let reason = cluster.ending(j).to_string();
        assert!(reason.contains(expected), "{reason}");
    }
    cluster.assert_progress();
}

#[test]
fn a_session_that_cannot_work_does_not_start() {
    #[derive(Migratable, Default)]
    #[migratable(rename = "Tag")]
    struct Twin;
    let mut cluster = town();
    let mut start = |game: Game, config| -> StartError {
        cluster
            .launch(config, |config| Session::host(game, config))
            .unwrap_err()
    };

    let twins = start(game().component::<Twin>(), Config::default()).to_string();
    let still = start(game(), Config::default().tick_rate(0)).to_string();
    let hasty = start(game(), Config::default().host_timeout(Duration::ZERO)).to_string();

    assert!(twins.contains("two types are named `Tag`"), "{twins}");
    assert_eq!(still, "`Config::tick_rate` must be from 1 to 1,000");
    assert!(hasty.contains("`Config::host_timeout`"), "{hasty}");
}
