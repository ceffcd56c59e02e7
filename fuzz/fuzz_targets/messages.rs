#![no_main]

use torchpass_fuzz::{seed, trials};

libfuzzer_sys::fuzz_target!(init: seed("messages", trials::real_messages()), |input: &[u8]| trials::messages(input));
