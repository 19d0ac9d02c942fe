//! For trouble that is got round, deep in a crate that never prints.

use std::sync::OnceLock;

static PRINTER: OnceLock<fn(&str)> = OnceLock::new();

pub fn print_with(printer: fn(&str)) {
    _ = PRINTER.set(printer);
}

pub fn warn(text: &str) {
    PRINTER.get().into_iter().for_each(|print| print(text));
}
