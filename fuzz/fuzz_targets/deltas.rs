#![no_main]

use torchpass_fuzz::{seed, trials};

libfuzzer_sys::fuzz_target!(init: seed("deltas", trials::real_deltas()), |input: &[u8]| trials::deltas(input));
