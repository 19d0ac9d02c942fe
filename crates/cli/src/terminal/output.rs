//! The printing macros. Unlike the usual ones, they do not panic if the disk is full.

use std::fmt::Arguments;
use std::io::{ErrorKind, Write};

pub fn to_stdout(text: Arguments<'_>) {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_fmt(text).and_then(|()| stdout.flush()) {
        // Whoever has closed the pipe has read enough.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            to_stderr(format_args!("error: the output cannot be written: {error}\n"));
            std::process::exit(3);
        }
        _ => {}
    }
}

pub fn to_stderr(text: Arguments<'_>) {
    _ = anstream::stderr().lock().write_fmt(text);
}

macro_rules! out {
    ($($text:tt)*) => { $crate::terminal::output::to_stdout(format_args!($($text)*)) };
}

macro_rules! out_line {
    () => { $crate::terminal::print!("\n") };
    ($($text:tt)*) => { $crate::terminal::print!("{}\n", format_args!($($text)*)) };
}

macro_rules! err {
    ($($text:tt)*) => { $crate::terminal::output::to_stderr(format_args!($($text)*)) };
}

macro_rules! err_line {
    () => { $crate::terminal::eprint!("\n") };
    ($($text:tt)*) => { $crate::terminal::eprint!("{}\n", format_args!($($text)*)) };
}

pub(crate) use {err as eprint, err_line as eprintln, out as print, out_line as println};
