//! Migration and loss on the simulator's clock, and the processor time of a promotion.

use crate::{
    SIZES,
    report::{Report, millis},
    rig::{
        Sessions, TICK, TICKS_PER_SECOND, median, promotion,
        simulated::{Ending, Match, ROUND_TRIP, staleness},
    },
};

/// A seed sets how the machines' frames lie against each other. Each figure is the worst.
const SEEDS: [u64; 3] = [1, 2, 3];

pub fn measure(report: &mut Report) {
    for size in SIZES {
        for ending in [Ending::Handover, Ending::Crash] {
            let pause = worst(|seed| Match::new(seed, size).pause(ending));
            let what = format!("{ending:?}, {size} units");
            report.within(
                &format!("{what}: pause"),
                pause,
                ending.longest_pause(ROUND_TRIP),
            );
            let bytes = worst(|seed| Match::new(seed, size).bytes_to_resume(ending));
            report.at_most(&format!("{what}: to resume"), bytes as f64, 999.0, "B");
        }
    }

    let promotion = median((0..5).map(|_| millis(promotion(&mut Sessions::new(), 100_000))));
    report.at_most(
        "promoting a replica of 100000 units",
        promotion,
        millis(TICK),
        "ms",
    );

    for tick_rate in [30, TICKS_PER_SECOND] {
        let limit = ROUND_TRIP / 2 + TICK * 3 * TICKS_PER_SECOND / tick_rate;
        let what = |state| format!("5% loss, {tick_rate} Hz: age of {state}, 99th percentile");
        report.within(
            &what("frames"),
            worst(|seed| staleness(seed, tick_rate).on_client),
            limit,
        );
        report.within(
            &what("owner writes"),
            worst(|seed| staleness(seed, tick_rate).on_host),
            limit,
        );
    }
}

fn worst<T: Ord>(figure: impl Fn(u64) -> T) -> T {
    SEEDS
        .into_iter()
        .map(figure)
        .max()
        .expect("there are seeds")
}
