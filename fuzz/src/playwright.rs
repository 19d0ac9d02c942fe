#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| trodden_fuzz::import("a.spec.ts", bytes));
