//! The shooter's figures.

use torchpass::prelude::*;

use crate::{
    figures::{Figures, SEEDS, TIME, millis},
    rig::{
        shooter::{Feel, Link, ROUND_TRIP, Shooter},
        simulated::Ending,
    },
};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);

fn pooled(link: Link, frame_rate: u32, ending: Option<Ending>) -> Feel {
    SEEDS.into_iter().fold(Feel::default(), |feel, seed| {
        Shooter::new(seed, link, frame_rate).measure(TIME, ending, feel)
    })
}

fn delay_in_ticks(feel: &mut Feel, percentile: usize) -> f64 {
    feel.delays.sort_unstable();
    feel.delays[feel.delays.len() * percentile / 100].div_duration_f64(TICK)
}

pub fn shooter(figures: &mut Figures) {
    for (name, link, frame_rate, most_delay) in [
        ("clean", Link::Clean, 60, 1.5),
        ("60", Link::Bad, 60, 3.0),
        ("144", Link::Bad, 144, 3.0),
    ] {
        let mut feel = pooled(link, frame_rate, None);
        let name = |figure| format!("shooter_{name}_{figure}");
        figures.at_most(&name("frames_to_move"), feel.frames_to_move.into(), 1.0);
        figures.at_most(&name("frames_to_rocket"), feel.frames_to_rocket.into(), 1.0);
        figures.at_most(
            &name("still_enemies_percent"),
            feel.still_enemies.percent(),
            1.0,
        );
        figures.note(&name("frames_to_reverse"), feel.frames_to_reverse.into());
        figures.note(&name("delay_p50_ticks"), delay_in_ticks(&mut feel, 50));
        figures.at_most(
            &name("delay_p99_ticks"),
            delay_in_ticks(&mut feel, 99),
            most_delay,
        );
        figures.at_most(&name("misses_percent"), 100.0 - feel.hits.percent(), 1.0);
        exactness(figures, &name(""), &feel);
    }

    let handover = pooled(Link::Bad, 60, Some(Ending::Handover));
    exactness(figures, "shooter_handover_", &handover);
    figures.at_most(
        "shooter_handover_own_freeze_ms",
        millis(handover.own_freeze),
        0.0,
    );
    figures.at_most(
        "shooter_handover_enemy_freeze_ms",
        millis(handover.enemy_freeze),
        millis(ROUND_TRIP),
    );

    let crash = pooled(Link::Bad, 60, Some(Ending::Crash));
    exactness(figures, "shooter_crash_", &crash);
    figures.note("shooter_crash_own_freeze_ms", millis(crash.own_freeze));
    figures.note("shooter_crash_enemy_freeze_ms", millis(crash.enemy_freeze));
}

fn exactness(figures: &mut Figures, prefix: &str, feel: &Feel) {
    figures.at_most(
        &format!("{prefix}corrections"),
        feel.corrections as f64,
        0.0,
    );
    figures.at_most(
        &format!("{prefix}inputs_miscounted"),
        feel.inputs_miscounted as f64,
        0.0,
    );
}
