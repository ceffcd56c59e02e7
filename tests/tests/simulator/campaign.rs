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
        784, 1_490, 1_780, 1_836, 2_803, 3_334, 4_458, 4_582, 4_669, 4_699, 5_461, 6_793, 12_413,
        13_503, 16_066, 23_843, 32_007, 34_822, 35_075, 44_449, 48_297, 52_568, 58_487, 59_155,
        61_600,
    ] {
        assert_pass(seed..seed + 1);
    }
}
