//! A short, seeded version of what the fuzz targets do at length.

use fastrand::Rng;

use crate::trials;

const ROUNDS: u64 = 100;

fn mutate(input: &mut Vec<u8>, rng: &mut Rng) {
    const HUGE: [u8; 10] = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1];
    let at = rng.usize(..input.len());
    match rng.u8(..6) {
        0 => input[at] = rng.u8(..),
        1 => input[at] ^= 1 << rng.u8(..8),
        2 => input[at] = input[at].wrapping_add(1),
        3 => input[at] = 0,
        4 => input.truncate(at + 1),
        _ => drop(input.splice(at..=at, HUGE[rng.usize(..9)..].iter().copied())),
    }
}

fn try_mutations(real: &[Vec<u8>], trial: fn(&[u8])) {
    for seed in 0..ROUNDS {
        let mut rng = Rng::with_seed(seed);
        let mut input = rng.choice(real).unwrap().clone();
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut input, &mut rng));
        let outcome = std::panic::catch_unwind(|| trial(&input));
        assert!(outcome.is_ok(), "mutation {seed} did harm: {input:?}");
    }
}

#[test]
fn altered_messages_do_no_harm() {
    try_mutations(&trials::real_messages(), trials::messages);
}

#[test]
fn a_replica_that_took_altered_deltas_can_be_promoted() {
    try_mutations(&trials::real_deltas(), trials::deltas);
}

#[test]
fn an_altered_saved_game_is_refused_or_can_be_joined() {
    try_mutations(&trials::real_saved_games(), trials::saved_game);
}
