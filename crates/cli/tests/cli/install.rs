//! `trodden install`, against a mirror on loopback.
#![cfg(target_os = "linux")]

use std::io::{Cursor, Write};

use axum::Router;
use axum::routing::get;
use serde_json::json;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Outcome, Project, Server};

const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux64" };

/// An archive whose program starts this machine's own browser.
fn archive(program: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().unix_permissions(0o755);
    zip.start_file(format!("chrome-headless-shell-{PLATFORM}/{program}"), options).unwrap();
    write!(zip, "#!/bin/sh\nexec '{}' \"$@\"\n", trodden_browser::find::executable(false).unwrap().display()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn install(project: &Project, archive: Vec<u8>) -> Outcome {
    let files = Server::with(Router::new().route("/shell.zip", get(archive)));
    let downloads =
        json!({ "chrome-headless-shell": [{ "platform": PLATFORM, "url": format!("{}/shell.zip", files.url()) }] });
    let index = json!({ "channels": { "Stable": { "version": "150.0.1.2", "downloads": downloads } } });
    let mirror = Server::with(Router::new().route("/index.json", get(axum::Json(index))));
    project.trodden(&format!("install --index {}/index.json", mirror.url()))
}

#[test]
fn the_browser_is_fetched_once_and_then_used() {
    let project = Project::empty();
    let place = project.home().join(".cache/trodden/browsers/chrome-headless-shell/150.0.1.2").display().to_string();
    install(&project, archive("chrome-headless-shell")).exits(0).says(&format!("150.0.1.2 is now at {place}"));
    install(&project, Vec::new()).exits(0).says("is already at");
    project.command("doctor").env("TRODDEN_CHROME", "").run().exits(0).says(&place);
}

#[test]
fn a_bad_download_leaves_nothing_behind() {
    let project = Project::empty();
    for download in [b"<html>Sign in to the network".to_vec(), archive("something-else")] {
        install(&project, download).exits(3).says("the download is not the browser that was promised");
    }
    let mirror = Server::pages(&[]);
    project
        .trodden(&format!("install --index {}/gone.json", mirror.url()))
        .exits(3)
        .says("the download failed")
        .says("404");
    assert_eq!(project.all_files(), Vec::<std::path::PathBuf>::new());
}

/// A mirror of Mozilla's list of versions and of its archive, whose SHA256SUMS has `sum` or else the true one.
fn install_firefox(project: &Project, sum: Option<&str>) -> Outcome {
    let program = "#!/bin/sh\necho Mozilla Firefox 160.0.1\n";
    let mut archive = tar::Builder::new(lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap());
    let mut header = tar::Header::new_gnu();
    header.set_size(program.len() as u64);
    header.set_mode(0o755);
    archive.append_data(&mut header, "firefox/firefox", program.as_bytes()).unwrap();
    let archive = archive.into_inner().unwrap().finish().unwrap();
    let name = format!("linux-{}/en-US/firefox-160.0.1.tar.xz", std::env::consts::ARCH);
    let sum = sum.map_or_else(|| trodden_flow::digest(&archive), str::to_owned);
    let sums = format!("{}  {}\n{sum}  {name}\n", "0".repeat(64), name.replace("en-US", "de"));
    let versions = json!({ "FIREFOX_ESR": "153.1.0esr", "LATEST_FIREFOX_VERSION": "160.0.1" });
    let mirror = Server::with(
        Router::new()
            .route("/firefox_versions.json", get(axum::Json(versions)))
            .route("/releases/160.0.1/SHA256SUMS", get(sums))
            .route(&format!("/releases/160.0.1/{name}"), get(archive)),
    );
    let flags = format!("--firefox-index {0}/firefox_versions.json --firefox-archive {0}/releases", mirror.url());
    project.trodden(&format!("install --browser firefox {flags}"))
}

#[test]
fn firefox_is_kept_only_with_its_checksum_and_then_comes_before_the_systems() {
    let project = Project::empty();
    install_firefox(&project, Some(&"f".repeat(64))).exits(3).says("does not have the checksum");
    assert_eq!(project.all_files(), Vec::<std::path::PathBuf>::new());

    let place = project.home().join(".cache/trodden/browsers/firefox/160.0.1/firefox/firefox").display().to_string();
    install_firefox(&project, None).exits(0).says(&format!("Firefox 160.0.1 is now at {place}"));
    install_firefox(&project, None).exits(0).says("is already at");
    let doctor = project.command("doctor --browser chromium").env("TRODDEN_FIREFOX", "").run();
    doctor.exits(0).says(&format!("firefox: 160.0.1 at {place}"));
}
