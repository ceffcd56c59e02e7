//! Values reach the right component, however its neighbours come and go.

use std::collections::BTreeMap;

use fastrand::Rng;
use torchpass::{prelude::*, sim::Cluster};

#[derive(Migratable, Default)]
struct Counter {
    #[sync]
    count: u32,
    #[sync(on_change = rung)]
    bell: u32,
}

impl Counter {
    fn rung(&mut self, cx: &mut Context, _old: u32) {
        let ring = (cx.this(), self.bell);
        cx.with(LOG, |log, _| log.rung.push(ring));
    }
}

/// Keeps an object alive while it has no counter.
#[derive(Migratable, Default)]
struct Post;

#[derive(Migratable, Default)]
struct Log {
    #[local]
    rung: Vec<(Ref<Counter>, u32)>,
}

const LOG: Ref<Log> = Ref::system();

fn cluster(seed: u64) -> Cluster {
    let game = || Game::new("rows", "1").system::<Log>();
    Cluster::new(seed, move || {
        game().component::<Counter>().component::<Post>()
    })
}

fn raise_posts(cx: &mut Context) -> Vec<Ref<Post>> {
    (0..20).map(|_| cx.spawn(Post)).collect()
}

/// Adds and removes a few counters, and gives the others new counts.
fn churn(cluster: &mut Cluster, posts: &[Ref<Post>], rng: &mut Rng) {
    let host = cluster.current_host();
    for _ in 0..20 {
        let mut cx = cluster.cx(host);
        for &post in posts {
            if rng.u8(..8) == 0 && !cx.remove(post.sibling::<Counter>()) {
                cx.insert(post, Counter::default());
            }
        }
        cx.each(|counter: &mut Counter, _| counter.count = rng.u32(..));
        cluster.step();
    }
}

fn counts(cx: &Context) -> BTreeMap<Ref<Counter>, u32> {
    cx.iter()
        .map(|(id, it): (_, &Counter)| (id, it.count))
        .collect()
}

#[test]
fn components_that_are_removed_and_added_again_keep_their_own_values() {
    for seed in 0..8 {
        let (mut cluster, rng) = (cluster(seed), &mut Rng::with_seed(seed));
        let [host, near, far] = cluster.start();
        let posts = raise_posts(&mut cluster.cx(host));
        for _ in 0..3 {
            churn(&mut cluster, &posts, rng);
            // It then hears at once that a counter has gone, and that it is back in another row.
            cluster.network().cut_one_way(host, far);
            churn(&mut cluster, &posts, rng);
            cluster.network().heal();
            cluster.run_for(Duration::from_secs(1));

            let truth = counts(&cluster.cx(host));
            assert_eq!(counts(&cluster.cx(near)), truth, "seed {seed}");
            assert_eq!(counts(&cluster.cx(far)), truth, "seed {seed}");
        }
    }
}

#[test]
fn change_hooks_run_in_the_same_order_for_early_and_late_joiners() {
    let mut cluster = cluster(1);
    let [host, early] = cluster.start();
    let posts = raise_posts(&mut cluster.cx(host));
    churn(&mut cluster, &posts, &mut Rng::with_seed(1));
    let late = cluster.join();

    (cluster.cx(host)).each(|counter: &mut Counter, _| counter.bell += 1);
    cluster.run_for(Duration::from_secs(1));

    let mut rung = |player| cluster.cx(player).get(LOG).unwrap().rung.clone();
    assert!(rung(early).len() > 5);
    assert_eq!(rung(early), rung(late));
}
