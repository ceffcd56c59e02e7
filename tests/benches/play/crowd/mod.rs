//! The crowd's figures: sixteen players in a large world, each with a view.

mod ages;
mod game;
mod rig;

use torchpass::prelude::*;

use self::{
    ages::Ages,
    rig::{Crowd, Played, UNITS, UPLINK},
};
use crate::{
    figures::{Figures, SEEDS, TIME, millis},
    rig::{links::MEGABIT, simulated::Ending},
};

pub fn crowd(figures: &mut Figures) {
    let (mut all, mut upload, mut lost, mut handovers) =
        (Ages::default(), 0.0_f64, Duration::ZERO, Vec::new());
    for seed in SEEDS {
        let mut crowd = Crowd::new(seed, UNITS, UPLINK, Config::default);
        let played = crowd.play(TIME);
        upload = upload.max(played.bytes_per_second);
        all.add(played.ages);
        // Each host but the first has had its view and its backup from another.
        for _ in 0..2 {
            handovers.push(crowd.change_host(Ending::Handover));
            lost = lost.max(crowd.change_host(Ending::Crash).lost);
        }
    }
    figures.note("crowd_units_in_view", all.units_in_view());
    figures.at_most("crowd_upload_megabits", upload / MEGABIT as f64, 4.5);
    figures.note("crowd_age_p50_ms", all.millis(50));
    figures.at_most("crowd_age_p99_ms", all.millis(99), 110.0);
    figures.at_most("crowd_crash_lost_ms", millis(lost), 500.0);
    let longest = |of: fn(&rig::Change) -> Duration| {
        millis(handovers.iter().map(of).max().unwrap_or_default())
    };
    figures.at_most("crowd_handover_lost_ms", longest(|it| it.lost), 0.0);
    figures.at_most("crowd_handover_pause_ms", longest(|it| it.pause), 250.0);
    starved(figures);
    ten_times(figures);
}

/// The heirs' backups must share what is left, too.
fn starved(figures: &mut Figures) {
    let without_heirs = || Config::default().heirs(0);
    let need = Crowd::new(SEEDS[0], UNITS, UPLINK, without_heirs)
        .play(TIME / 6)
        .bytes_per_second;
    figures.note("crowd_views_need_megabits", need / MEGABIT as f64);
    let (mut all, mut settled) = (Played::default(), 0.0_f64);
    for seed in SEEDS {
        let mut crowd = Crowd::new(seed, UNITS, need as u64 / 2, Config::default);
        let played = crowd.play(TIME);
        settled = settled.max(crowd.play(TIME).ages.millis(100));
        all.ages.add(played.ages);
        (all.frames, all.frames_without_pawn) = (
            all.frames + played.frames,
            all.frames_without_pawn + played.frames_without_pawn,
        );
    }
    let client_seconds = TIME.as_secs_f64() * (SEEDS.len() * (rig::PLAYERS - 1)) as f64;
    figures.note(
        "crowd_starved_frames_per_second",
        all.frames as f64 / client_seconds,
    );
    figures.at_most(
        "crowd_starved_frames_without_own_pawn",
        all.frames_without_pawn as f64,
        0.0,
    );
    figures.note("crowd_starved_age_p50_ms", all.ages.millis(50));
    figures.note("crowd_starved_age_p99_ms", all.ages.millis(99));
    figures.at_most("crowd_starved_age_max_ms", all.ages.millis(100), 1000.0);
    figures.note("crowd_starved_later_age_max_ms", settled);
}

/// The two worlds take turns, so that a busy machine slows both.
fn ten_times(figures: &mut Figures) {
    let (mut bytes, mut times) = ([0, 0], [Vec::new(), Vec::new()]);
    for seed in SEEDS {
        let mut crowds =
            [UNITS, 10 * UNITS].map(|units| Crowd::new(seed, units, UPLINK, Config::default));
        for _ in 0..10 {
            for (size, crowd) in crowds.iter_mut().enumerate() {
                bytes[size] += crowd.time_clients(Duration::from_millis(500), &mut times[size]);
            }
        }
    }
    let [small, large] = times.map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2]
    });
    figures.note("crowd_apply_microseconds", small.as_secs_f64() * 1e6);
    figures.at_most(
        "crowd_ten_times_bytes_ratio",
        bytes[1] as f64 / bytes[0] as f64,
        1.2,
    );
    figures.at_most(
        "crowd_ten_times_apply_ratio",
        large.div_duration_f64(small),
        1.2,
    );
}
