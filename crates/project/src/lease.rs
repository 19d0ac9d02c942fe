//! A Trodden's claim on an app that one of them has started.
//!
//! Each holds a named pipe open for writing, and the app's shell reads it. That read ends when the last of them has,
//! even one that was killed. Windows has no such pipe, so there the app ends with whoever started it.

use std::io;
use std::path::Path;
use std::process::Stdio;

#[cfg(unix)]
pub(crate) struct Lease {
    writer: std::os::fd::OwnedFd,
    /// For the first, a way to see whether there are others.
    reader: Option<std::os::fd::OwnedFd>,
}

#[cfg(unix)]
impl Lease {
    /// Also gives the shell's input.
    pub fn create(path: &Path) -> io::Result<(Self, Stdio)> {
        use rustix::fs::{Mode, OFlags, open};
        _ = std::fs::remove_file(path);
        if !std::process::Command::new("mkfifo")
            .arg(Path::new(".").join(path))
            .stderr(Stdio::null())
            .status()
            .is_ok_and(|it| it.success())
        {
            // A file system without named pipes leaves the app to this Trodden alone.
            let (reader, writer) = io::pipe()?;
            return Ok((Self { writer: writer.into(), reader: None }, reader.into()));
        }
        let open = |flags| open(path, flags | OFlags::CLOEXEC, Mode::empty());
        let reader = Some(open(OFlags::RDONLY | OFlags::NONBLOCK)?);
        Ok((Self { writer: open(OFlags::WRONLY)?, reader }, open(OFlags::RDONLY)?.into()))
    }

    /// Absent if no Trodden has started the app.
    pub fn join(path: &Path) -> Option<Self> {
        use rustix::fs::{Mode, OFlags, open};
        let writer = open(path, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).ok()?;
        Some(Self { writer, reader: None })
    }

    /// True if it was the last.
    pub fn give_up(self) -> bool {
        drop(self.writer);
        self.reader.is_none_or(|reader| rustix::io::read(reader, &mut [0]) != Err(rustix::io::Errno::AGAIN))
    }
}

#[cfg(not(unix))]
pub(crate) struct Lease;

#[cfg(not(unix))]
impl Lease {
    pub fn create(_: &Path) -> io::Result<(Self, Stdio)> {
        Ok((Self, Stdio::null()))
    }

    pub fn join(_: &Path) -> Option<Self> {
        None
    }

    pub fn give_up(self) -> bool {
        true
    }
}
