//! An SMTP server on loopback that keeps what it is sent in memory, and passes nothing on.

mod api;

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use mailin::{Action, AuthMechanism, Handler, Response, SessionBuilder, response};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use trodden_common::{Error, Result};

use crate::content::Mail;

const LARGEST_MAIL: usize = 32 << 20;
const MOST_MAILS: usize = 1000;

pub struct MailCatcher {
    pub(super) caught: Inbox,
    pub(super) tasks: JoinSet<()>,
}

#[derive(Clone, Default)]
pub(super) struct Inbox(Arc<Mutex<VecDeque<Arc<CaughtMail>>>>);

pub(super) struct CaughtMail {
    pub id: String,
    pub arrived: DateTime<Utc>,
    pub recipients: Vec<String>,
    pub mail: Mail,
}

impl MailCatcher {
    /// It stops when it is dropped.
    pub async fn listen(port: u16) -> Result<Self> {
        let taken = |error| {
            let help = "if Mailpit or `trodden mail` is running there, name its web address as `mailpit` under `mail`";
            Error::Request(format!("cannot catch mail on port {port}: {error}; {help}"))
        };
        let first = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(taken)?;
        // To many apps, "localhost" is this one.
        let second = TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await.ok();
        let mut catcher = Self { caught: Inbox::default(), tasks: JoinSet::new() };
        for listener in std::iter::once(first).chain(second) {
            let inbox = catcher.caught.clone();
            catcher.tasks.spawn(async move {
                while let Ok((stream, _)) = listener.accept().await {
                    tokio::spawn(converse(stream, inbox.clone()));
                }
            });
        }
        Ok(catcher)
    }

    pub(super) fn to(&self, address: &str) -> Vec<Arc<CaughtMail>> {
        self.caught.to(address)
    }

    pub(super) fn read(&self, id: &str) -> Option<Mail> {
        self.caught.read(id)
    }
}

impl Inbox {
    /// Newest first.
    pub fn to(&self, address: &str) -> Vec<Arc<CaughtMail>> {
        let is_for =
            |caught: &&Arc<CaughtMail>| caught.recipients.iter().any(|each| each.eq_ignore_ascii_case(address));
        self.0.lock().iter().filter(is_for).cloned().collect()
    }

    pub fn read(&self, id: &str) -> Option<Mail> {
        self.0.lock().iter().find(|caught| caught.id == id).map(|caught| caught.mail.clone())
    }
}

async fn converse(stream: TcpStream, inbox: Inbox) -> io::Result<()> {
    let session = |with_auth: bool| {
        let mut builder = SessionBuilder::new("trodden");
        if with_auth {
            builder
                .enable_auth(AuthMechanism::Plain)
                .enable_auth(AuthMechanism::Login)
                .insecure_enable_plaintext_auth();
        }
        builder.build(
            IpAddr::V4(Ipv4Addr::LOCALHOST),
            Envelope { inbox: inbox.clone(), recipients: Vec::new(), content: Vec::new() },
        )
    };
    let (mut smtp, mut stream) = (session(true), BufReader::new(stream));
    stream.write_all(&smtp.greeting().buffer()?).await?;
    let mut line = Vec::new();
    while (&mut stream).take(LARGEST_MAIL as u64).read_until(b'\n', &mut line).await? > 0 {
        let mut reply = smtp.process(&line);
        // The library demands a sign-in if it offers one. An app may give any, or none.
        if reply.code == 503 && line.to_ascii_uppercase().starts_with(b"MAIL") {
            smtp = session(false);
            smtp.process(b"EHLO app\r\n");
            reply = smtp.process(&line);
        }
        stream.write_all(&reply.buffer()?).await?;
        if reply.action == Action::Close {
            break;
        }
        line.clear();
    }
    Ok(())
}

struct Envelope {
    inbox: Inbox,
    recipients: Vec<String>,
    content: Vec<u8>,
}

impl Handler for Envelope {
    fn auth_plain(&mut self, _: &str, _: &str, _: &str) -> Response {
        response::AUTH_OK
    }

    fn auth_login(&mut self, _: &str, _: &str) -> Response {
        response::AUTH_OK
    }

    fn data_start(&mut self, _: &str, _: &str, _: bool, recipients: &[String]) -> Response {
        (self.recipients, self.content) = (recipients.to_vec(), Vec::new());
        response::OK
    }

    fn data(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.content.extend(bytes);
        if self.content.len() > LARGEST_MAIL { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }

    fn data_end(&mut self) -> Response {
        let mail = mail_parser::MessageParser::default().parse(&self.content).map(|message| Mail {
            subject: message.subject().unwrap_or_default().to_owned(),
            text: message.body_text(0).unwrap_or_default().into_owned(),
            html: message.body_html(0).unwrap_or_default().into_owned(),
        });
        let id = format!("{:016x}", fastrand::u64(..));
        let caught = CaughtMail {
            id,
            arrived: Utc::now(),
            recipients: std::mem::take(&mut self.recipients),
            mail: mail.unwrap_or_default(),
        };
        let mut inbox = self.inbox.0.lock();
        inbox.push_front(Arc::new(caught));
        inbox.truncate(MOST_MAILS);
        response::OK
    }
}
