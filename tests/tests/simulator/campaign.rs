//! A short run of the campaign. `docs/testing.md` has the long one.

use std::ops::Range;

use torchpass_tests::campaign;

fn assert_pass(seeds: Range<u64>) {
    for seed in seeds {
        if let Some(failure) = campaign::run(seed).failures.first() {
            panic!("{failure}\nsee its story with `campaign replay {seed}`");
        }
    }
}

#[test]
fn the_first_hundred_seeds_keep_every_promise() {
    assert_pass(0..100);
}

#[test]
fn the_second_hundred_seeds_keep_every_promise() {
    assert_pass(100..200);
}

#[test]
fn a_seed_tells_the_same_story_every_time() {
    for seed in 0..10 {
        assert_eq!(campaign::replay(seed), campaign::replay(seed));
    }
}

#[test]
fn seeds_that_once_failed_keep_every_promise() {
    for seed in [
        4_224, 6_833, 8_894, 11_175, 11_720, 23_804, 59_022, 71_960, 76_785, 86_479, 88_285,
        86_027, 86_430, 88_289, 89_727, 92_213, 96_738,
    ] {
        assert_pass(seed..seed + 1);
    }
}
