//! Programs that sleep for as long as `next_update_in` says.

use torchpass::{Phase, prelude::*, sim::Network};

const SECOND: Duration = Duration::from_secs(1);
const MILLI: Duration = Duration::from_millis(1);

#[derive(Migratable, Default)]
struct Jar {
    #[sync]
    coins: u32,
}

#[torchpass::methods]
impl Jar {
    #[rpc(host)]
    fn drop_coin(&mut self, _: &mut Context) {
        self.coins += 1;
    }
}

struct Sleeper {
    session: Session,
    wakes: Duration,
    updates: u32,
    ticks: u32,
}

struct Dormitory {
    network: Network,
    sleepers: Vec<Sleeper>,
}

impl Dormitory {
    /// A host and two players, at rest.
    fn new(tick_rate: u32) -> Self {
        let network = Network::new(1);
        let game = || Game::new("jar", "1").system::<Jar>();
        let config = |seed| {
            Config::default()
                .tick_rate(tick_rate)
                .transport(network.endpoint())
                .seed(seed)
        };
        let host = Session::host(game(), config(0)).unwrap();
        let ticket = host.ticket().unwrap();
        let [a, b] = [1, 2].map(|seed| Session::join(game(), &ticket, config(seed)).unwrap());
        let sleeper = |session| Sleeper {
            session,
            wakes: Duration::ZERO,
            updates: 0,
            ticks: 0,
        };
        let sleepers = [host, a, b].map(sleeper).into();
        let mut dormitory = Self { network, sleepers };
        dormitory.run_for(4 * SECOND);
        for sleeper in &mut dormitory.sleepers {
            assert_eq!(sleeper.session.phase(), Phase::Playing);
            (sleeper.updates, sleeper.ticks) = (0, 0);
        }
        dormitory
    }

    fn run_until(&mut self, is_done: impl Fn(&mut Self) -> bool) -> Duration {
        let started = self.network.now();
        for _ in 0..100_000 {
            if is_done(self) {
                return self.network.now() - started;
            }
            let next = self.sleepers.iter_mut().min_by_key(|it| it.wakes).unwrap();
            self.network
                .advance(next.wakes.saturating_sub(self.network.now()));
            let events = next.session.update();
            next.updates += 1;
            next.ticks += events
                .iter()
                .filter(|it| matches!(it, Event::Ticked { .. }))
                .count() as u32;
            next.wakes = self.network.now() + next.session.next_update_in();
        }
        panic!("somebody never sleeps");
    }

    fn run_for(&mut self, time: Duration) {
        let end = self.network.now() + time;
        self.run_until(|it| it.network.now() >= end);
    }

    fn has_new_host(&mut self) -> bool {
        let mut survivors = self.sleepers.iter_mut().rev().take(2);
        survivors.all(|it| it.session.cx().unwrap().epoch().get() == 2)
    }
}

#[test]
fn sleepers_keep_the_tick_rate_and_wake_only_for_ticks_and_heartbeats() {
    for tick_rate in [1, 30, 144] {
        let mut dormitory = Dormitory::new(tick_rate);
        dormitory.run_for(10 * SECOND);
        for Sleeper { updates, ticks, .. } in dormitory.sleepers {
            assert!(
                ticks.abs_diff(10 * tick_rate) <= 2,
                "{ticks} ticks at {tick_rate}"
            );
            assert!(
                updates <= 10 * (tick_rate + 10) + 2,
                "{updates} updates at {tick_rate}"
            );
        }
    }
}

#[test]
fn a_call_cuts_the_sleep_short() {
    let mut dormitory = Dormitory::new(1);
    let client = &mut dormitory.sleepers[1].session;
    client.update();
    assert!(client.next_update_in() > Duration::ZERO);

    client.cx().unwrap().send(Ref::system(), Jar::drop_coin());
    assert_eq!(client.next_update_in(), Duration::ZERO);
    client.update();
    assert!(client.next_update_in() > Duration::ZERO);
}

#[test]
fn sleepers_replace_a_crashed_host_on_time() {
    let mut dormitory = Dormitory::new(30);
    let host = dormitory.sleepers.remove(0);
    dormitory.network.crash(host.session.me());
    let pause = dormitory.run_until(Dormitory::has_new_host);
    assert!(pause < 2 * SECOND + 100 * MILLI, "{pause:?}");
}

#[test]
fn a_sleeper_that_leaves_hands_over_at_once_and_then_rests() {
    let mut dormitory = Dormitory::new(30);
    let host = &mut dormitory.sleepers[0];
    host.session.leave();
    assert_eq!(host.session.next_update_in(), Duration::ZERO);

    let took = dormitory.run_until(Dormitory::has_new_host);
    assert!(took < 250 * MILLI, "{took:?}");
    dormitory.run_for(SECOND);
    let host = &dormitory.sleepers[0].session;
    assert_eq!(
        (host.phase(), host.next_update_in()),
        (Phase::Ended, SECOND / 30)
    );
}
