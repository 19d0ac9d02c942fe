//! The real programs that a team's server, its workers and the vault stand on, each on loopback and in a folder of its own.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{free_port, repository, wait_for_port, wait_until};

/// Ends when it is dropped.
pub struct Service(Child, Signal);

pub struct Postgres {
    port: u16,
    _service: Service,
    _folder: TempDir,
}

pub struct Seaweed {
    pub endpoint: String,
    _service: Service,
    _folder: TempDir,
}

pub struct Nats {
    port: u16,
    service: Option<Service>,
    pub folder: TempDir,
}

/// With the settings of deploy/nginx.conf.
pub struct Nginx {
    pub url: String,
    /// Its own, which nobody else has signed.
    pub certificate: PathBuf,
    _service: Service,
    _folder: TempDir,
}

/// GNOME's, unlocked, on a session bus of its own.
pub struct Keyring {
    pub bus: String,
    _services: [Service; 2],
    _folder: TempDir,
}

/// From where scripts/setup or Debian has put it, or else from the PATH.
pub fn tool(name: &str) -> PathBuf {
    let of_postgres =
        std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|it| it.path().join("bin"));
    let folders = [repository().join(format!(".tools/{name}/bin")), "/usr/sbin".into()].into_iter().chain(of_postgres);
    folders.map(|folder| folder.join(name)).find(|path| path.exists()).unwrap_or(name.into())
}

impl Service {
    pub fn start(command: &mut Command, end: Signal) -> Self {
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Self(child.expect("scripts/setup installs it"), end)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = kill_process(Pid::from_child(&self.0), self.1);
        _ = self.0.wait();
    }
}

impl Keyring {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let (socket, config) = (folder.path().join("bus"), folder.path().join("bus.conf"));
        let bus = format!("unix:path={}", socket.display());
        // With no services listed, the bus starts no second keyring by itself.
        let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
        std::fs::write(&config, format!("<busconfig><listen>{bus}</listen>{policy}</busconfig>")).unwrap();
        let daemon =
            Service::start(Command::new("dbus-daemon").arg("--nofork").arg("--config-file").arg(config), Signal::KILL);
        wait_until("the bus is there", || socket.exists());
        let mut command = Command::new("bash");
        command.args(["-c", "exec gnome-keyring-daemon --foreground --unlock --components=secrets <<< teapot"]);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", folder.path())
            .env("XDG_RUNTIME_DIR", folder.path());
        let keyring = Service::start(command.env("DBUS_SESSION_BUS_ADDRESS", &bus), Signal::KILL);
        let mut ask = Command::new("dbus-send");
        ask.args([
            &format!("--bus={bus}"),
            "--print-reply",
            "--dest=org.freedesktop.secrets",
            "/org/freedesktop/secrets",
        ]);
        ask.args(["org.freedesktop.Secret.Service.ReadAlias", "string:default"]);
        wait_until("the keyring is open", || {
            String::from_utf8_lossy(&ask.output().unwrap().stdout).contains("collection")
        });
        Self { bus, _services: [keyring, daemon], _folder: folder }
    }
}

impl Postgres {
    pub fn start() -> Self {
        const NOBODY: u32 = 65534;
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        // It refuses to run as root.
        let user = Some(folder.path().metadata().unwrap().uid()).filter(|own| *own != 0).unwrap_or(NOBODY);
        std::os::unix::fs::chown(folder.path(), Some(user), None).unwrap();
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o700)).unwrap();
        let command = |name: &str| {
            let mut command = Command::new(tool(name));
            command.uid(user).current_dir(folder.path()).args(["-D", "data"]);
            command
        };
        let made = command("initdb")
            .args(["--username=trodden", "--auth=trust", "--no-sync", "--locale=C", "-E", "UTF8"])
            .output()
            .unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        let service = Service::start(
            command("postgres").args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]),
            Signal::QUIT,
        );
        let postgres = Self { port, _service: service, _folder: folder };
        wait_until("PostgreSQL is ready", || postgres.client("pg_isready").output().unwrap().status.success());
        postgres
    }

    fn client(&self, name: &str) -> Command {
        let mut command = Command::new(tool(name));
        command.args(["-h", "127.0.0.1", "-U", "trodden", "-p", &self.port.to_string()]);
        command
    }

    /// Gives its address.
    pub fn create_database(&self, name: &str) -> String {
        assert!(self.client("createdb").arg(name).status().unwrap().success());
        format!("postgres://trodden@127.0.0.1:{}/{name}", self.port)
    }

    /// psql, in that database.
    pub fn shell(&self, name: &str) -> Command {
        let mut command = self.client("psql");
        command.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", name]);
        command
    }

    pub fn dump(&self, name: &str) -> Vec<u8> {
        self.client("pg_dump").arg(name).output().unwrap().stdout
    }
}

impl Seaweed {
    pub const KEYS: [(&str, &str); 2] =
        [("AWS_ACCESS_KEY_ID", "trodden"), ("AWS_SECRET_ACCESS_KEY", "walnut-gravel-12")];

    /// With a bucket `trodden`.
    pub fn start() -> Self {
        let (folder, s3) = (TempDir::new().unwrap(), free_port());
        let others = [
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc",
        ];
        let mut command = Command::new(tool("weed"));
        command.args(["server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        command.args([
            "-master.electionTimeout=300ms",
            "-master.volumeSizeLimitMB=64",
            "-s3.port.iceberg=0",
            &format!("-s3.port={s3}"),
        ]);
        command.args(others.map(|name| format!("-{name}={}", free_port())));
        let service = Service::start(
            command.current_dir(folder.path()).env("HOME", folder.path()).envs(Self::KEYS),
            Signal::KILL,
        );
        wait_for_port(s3);
        let (endpoint, user) = (format!("http://127.0.0.1:{s3}"), format!("{}:{}", Self::KEYS[0].1, Self::KEYS[1].1));
        let mut create = Command::new("curl");
        create.args([
            "--silent",
            "--fail",
            "--noproxy",
            "*",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "--user",
            &user,
            "-X",
            "PUT",
        ]);
        create.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", &format!("{endpoint}/trodden")]);
        wait_until("the bucket is made", || create.output().unwrap().status.success());
        Self { endpoint, _service: service, _folder: folder }
    }
}

impl Nginx {
    pub fn before(inner_port: u16) -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let (own, path) =
            (rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap(), folder.path().display());
        let site = std::fs::read_to_string(repository().join("deploy/nginx.conf")).unwrap();
        let site =
            site.replace("listen 443", &format!("listen 127.0.0.1:{port}")).replace("/etc/trodden", &path.to_string());
        let site = site.replace(":7350", &format!(":{inner_port}"));
        let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let buffers = String::from_iter(kinds.map(|kind| format!("{kind}_temp_path {path}/{kind};")));
        let config = format!(
            "user root; daemon off; master_process off; pid {path}/pid; events {{}} http {{ access_log off; {buffers}\n{site} }}"
        );
        let pem = |kind: &str, der: &[u8]| {
            format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(der))
        };
        for (name, text) in [
            ("certificate.pem", pem("CERTIFICATE", own.cert.der())),
            ("key.pem", pem("PRIVATE KEY", &own.signing_key.serialize_der())),
            ("nginx.conf", config),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut command = Command::new(tool("nginx"));
        let service =
            Service::start(command.args(["-e", "stderr", "-c"]).arg(folder.path().join("nginx.conf")), Signal::KILL);
        wait_for_port(port);
        let (url, certificate) = (format!("https://127.0.0.1:{port}"), folder.path().join("certificate.pem"));
        Self { url, certificate, _service: service, _folder: folder }
    }
}

impl Nats {
    const PASSWORD: &str = "heron@ladder";

    pub fn start() -> Self {
        let mut nats = Self { port: free_port(), service: None, folder: TempDir::new().unwrap() };
        nats.restart();
        nats
    }

    /// By kill -9.
    pub fn restart(&mut self) {
        self.service = None;
        let (mut command, folder): (_, &Path) = (Command::new(tool("nats-server")), self.folder.path());
        command.args([
            "-js",
            "-a",
            "127.0.0.1",
            "-p",
            &self.port.to_string(),
            "--user",
            "team",
            "--pass",
            Self::PASSWORD,
        ]);
        self.service = Some(Service::start(command.arg("-sd").arg(folder), Signal::KILL));
        wait_for_port(self.port);
    }

    pub fn url(&self) -> String {
        format!("nats://team:{}@127.0.0.1:{}", Self::PASSWORD.replace('@', "%40"), self.port)
    }
}
