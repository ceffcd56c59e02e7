use std::sync::Arc;

use torchpass::{prelude::*, sim::Cluster};

use crate::{story::*, town::*};

#[derive(Migratable, Default)]
struct Mill {
    #[sync]
    starts: u32,
    #[sync]
    turns: u32,
    #[sync]
    next_turn: TimeUntil,
    /// The running task holds a clone, so its count shows whether the task was dropped.
    #[local]
    token: Arc<()>,
}

#[torchpass::methods]
impl Mill {
    #[host_task]
    async fn grind(task: HostTask<Self>) {
        let _token = task
            .with(|mill, _| {
                mill.starts += 1;
                mill.token.clone()
            })
            .await;
        loop {
            task.until(|mill, cx| mill.next_turn.is_due(cx.now())).await;
            task.with(|mill, cx| {
                mill.turns += 1;
                mill.next_turn = TimeUntil::after(cx.now(), secs(10));
            })
            .await;
        }
    }
}

fn milling_town() -> Cluster {
    Cluster::new(1, || game().component::<Mill>())
}

#[test]
fn a_host_task_restarts_from_the_top_on_the_next_host() {
    each_way(|going| {
        let mut cluster = milling_town();
        let [h, _, b] = cluster.start();
        let mill = cluster.cx(h).spawn(Mill::default());

        cluster.migrate(going);
        assert_eq!(
            cluster.read(b, mill, |mill| (mill.starts, mill.turns)),
            (2, 1)
        );
        cluster.run_for(secs(10));

        assert_eq!(
            cluster.read(b, mill, |mill| (mill.starts, mill.turns)),
            (2, 2)
        );
    });
}

#[test]
fn a_host_task_is_dropped_with_the_role_and_with_its_object() {
    let mut cluster = milling_town();
    let [h, a] = cluster.start();
    let mill = cluster.cx(h).spawn(Mill::default());
    cluster.settle();
    let tokens =
        [h, a].map(|player| cluster.read(player, mill, |mill| Arc::downgrade(&mill.token)));
    let holders = || tokens.each_ref().map(|token| token.strong_count());
    assert_eq!(holders(), [2, 1]);

    cluster.session(h).hand_over(None).unwrap();
    cluster.await_successor(h);
    assert_eq!(holders(), [1, 2]);

    cluster.cx(a).despawn(mill);
    cluster.settle();
    assert_eq!(holders(), [0, 0]);
}

#[test]
fn local_tasks_and_delayed_closures_run_on_through_a_migration() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        let say = |cx: &mut Context, text: &str| cx.get_mut(TOWN).unwrap().heard.push(text.into());
        for player in [h, a, b] {
            let mut cx = cluster.cx(player);
            cx.invoke(secs(6), move |cx| say(cx, "invoked"));
            cx.spawn_task(|task| async move {
                task.until(move |cx| cx.host() != h).await;
                task.with(move |cx| say(cx, "new host")).await;
                task.sleep(secs(8)).await;
                task.with(move |cx| say(cx, "woke")).await;
            });
        }

        cluster.migrate(going);
        assert_eq!(
            cluster.read(a, TOWN, |town| town.heard.clone()),
            ["new host"]
        );
        cluster.run_for(secs(9));

        for player in [a, b] {
            assert_eq!(
                cluster.read(player, TOWN, |town| town.heard.clone()),
                ["new host", "invoked", "woke"]
            );
        }
    });
}

#[test]
fn a_task_that_never_waits_cannot_hang_the_game() {
    let mut cluster = town();
    let h = cluster.host();
    cluster.cx(h).spawn_task(|task| async move {
        loop {
            task.with(|cx| cx.get_mut(TOWN).unwrap().physics += 1).await;
        }
    });

    cluster.update(h);

    assert!((1..=100).contains(&cluster.read(h, TOWN, |town| town.physics)));
}
