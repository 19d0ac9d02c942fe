//! Sending mail as an app would, and a real Mailpit to send it to.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::wait_until;

#[derive(Clone, Copy)]
pub struct Smtp {
    pub port: u16,
    /// The lines that sign in before each mail.
    pub auth: &'static [&'static str],
}

/// Stops when it is dropped.
pub struct Mailpit {
    pub smtp: Smtp,
    pub url: String,
    child: Child,
    _folder: TempDir,
}

impl Smtp {
    pub fn on_free_port() -> Self {
        Self { port: free_port(), auth: &[] }
    }

    pub fn send(self, to: &str, html: &str) -> io::Result<()> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        let mut replies = BufReader::new(stream.try_clone()?).lines();
        let mut await_reply = || match replies.by_ref().flatten().find(|line| line.get(3..4) != Some("-")) {
            Some(reply) if reply.starts_with(['2', '3']) => Ok(()),
            other => Err(io::Error::other(format!("the server said {other:?}"))),
        };
        let recipient = format!("RCPT TO:<{to}>");
        let mail =
            format!("From: club@club.test\r\nTo: {to}\r\nSubject: Club\r\nContent-Type: text/html\r\n\r\n{html}\r\n.");
        await_reply()?;
        for line in [&["EHLO club.test"], self.auth, &["MAIL FROM:<club@club.test>", &recipient, "DATA", &mail, "QUIT"]]
            .concat()
        {
            stream.write_all(format!("{line}\r\n").as_bytes())?;
            await_reply()?;
        }
        Ok(())
    }
}

impl Mailpit {
    pub fn start() -> Self {
        let (smtp, web_port, folder) = (Smtp::on_free_port(), free_port(), TempDir::new().unwrap());
        let child = Command::new(super::services::tool("mailpit"))
            .args(["--listen", &format!("127.0.0.1:{web_port}"), "--smtp", &format!("127.0.0.1:{}", smtp.port)])
            .args(["--disable-version-check", "--smtp-disable-rdns"])
            .env("TMPDIR", folder.path())
            .stdout(Stdio::null())
            .spawn()
            .expect("scripts/setup installs Mailpit");
        [smtp.port, web_port].into_iter().for_each(wait_for_port);
        Self { smtp, url: format!("http://127.0.0.1:{web_port}"), child, _folder: folder }
    }
}

impl Drop for Mailpit {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A connection that its server has closed keeps the system from handing the port to another test for a minute. A server that
/// asks for it by its number still gets it.
pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let _client = TcpStream::connect(address).unwrap();
    drop(listener.accept().unwrap());
    address.port()
}

pub fn wait_for_port(port: u16) {
    wait_until("the port is open", || TcpStream::connect(("127.0.0.1", port)).is_ok());
}
