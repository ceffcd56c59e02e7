#![no_main]

use torchpass_fuzz::{seed, tickets};

libfuzzer_sys::fuzz_target!(init: seed("tickets", tickets::real_tickets()), |input: &[u8]| tickets::parse(input));
