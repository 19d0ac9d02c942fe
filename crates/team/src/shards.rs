//! A shard's results as one file, and all shards' files as one run.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored};
use trodden_project::Project;
use trodden_project::shard::Shard;
use trodden_store::{DistributedRun, Emit, NewRun, Run, Store};
use trodden_verify::Job;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::bundle::ResultBundle;
use crate::wire::LARGEST_BLOB;

const HEAD: &str = "shard.json";
const ENDING: &str = ".shard.zip";

#[derive(Serialize, Deserialize)]
struct Head {
    shard: Shard,
    division: String,
    topic: String,
    run: Run,
    #[serde(rename = "parcel")]
    bundle: ResultBundle,
}

/// Every shard of one run.
pub struct Shards(BTreeMap<usize, (Head, PathBuf)>);

pub fn folder(project: &Project) -> PathBuf {
    project.state_folder().join("shards")
}

fn file_of(project: &Project, shard: Shard) -> PathBuf {
    folder(project).join(format!("{}-of-{}{ENDING}", shard.number, shard.of))
}

/// For before it runs. If it never ends, an earlier run's file must not stand in for it.
pub fn forget(project: &Project, shard: Shard) {
    _ = std::fs::remove_file(file_of(project, shard));
}

/// Gives the file.
pub async fn write(project: &Project, job: &Job, shard: Shard, run: i64) -> Result<PathBuf> {
    let report = Store::report(project, Some(run)).await?;
    let (bundle, blobs) = ResultBundle::with_review(project, report.flows.into_iter().enumerate().collect());
    let (topic, commit) = (job.topic.clone(), crate::checkout::of(project).commit);
    let division = trodden_flow::digest(format!("{:?}", (&job.division, &topic, commit)));
    let head = Head { shard, division, topic, run: report.run, bundle };
    let path = file_of(project, shard);
    let pack = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder(project))?;
        let mut archive = ZipWriter::new(tempfile::NamedTempFile::new_in(folder(project))?);
        archive.start_file(HEAD, SimpleFileOptions::default())?;
        archive.write_all(stored::to_text(&head).as_bytes())?;
        for (name, blob) in &blobs {
            archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
            archive.write_all(&blob.read().map_err(std::io::Error::other)?)?;
        }
        Ok(archive.finish()?.persist(&path).map(drop)?)
    };
    pack().map_err(Error::writing(&path))?;
    Ok(path)
}

impl Shards {
    /// From files, or folders that hold them.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut all = BTreeMap::<usize, (Head, PathBuf)>::new();
        for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
            let entry = entry.map_err(|error| Error::Request(format!("cannot read the shards: {error}")))?;
            if entry.path().is_dir() || (entry.depth() > 0 && !entry.file_name().to_string_lossy().ends_with(ENDING)) {
                continue;
            }
            let path = entry.into_path();
            let head: Head =
                stored::parse(&read_entry(&mut open(&path)?, HEAD, &path)?).map_err(|why| unfit(&path, why))?;
            if let Some((_, other)) =
                all.values().find(|(it, _)| (it.shard.of, &it.division) != (head.shard.of, &head.division))
            {
                let (one, other) = (path.display(), other.display());
                return Err(Error::Request(format!(
                    "{one} and {other} are not of one run: their commits, flows, flags or timings differ"
                )));
            }
            // A shard that was run again replaces its earlier try.
            if all.get(&head.shard.number).is_none_or(|(earlier, _)| earlier.run.started < head.run.started) {
                all.insert(head.shard.number, (head, path));
            }
        }
        Ok(Self(all))
    }

    /// A run with a shard missing could pass for a whole one.
    fn check(&self) -> Result<()> {
        let of =
            self.0.values().next().ok_or_else(|| Error::Request(format!("there is no *{ENDING} there")))?.0.shard.of;
        match &Vec::from_iter((1..=of).filter(|it| !self.0.contains_key(it)).take(20).map(|it| format!("{it}/{of}")))[..]
        {
            [] => Ok(()),
            missing => {
                Err(Error::Team(format!("the run is not whole; there is no file for shard {}", missing.join(", "))))
            }
        }
    }

    pub fn topic(&self) -> String {
        self.0.values().next().map(|(head, _)| head.topic.clone()).unwrap_or_default()
    }

    /// It took as long as its slowest shard.
    pub async fn merge(self, project: &Project, emit: Emit<'_>) -> Result<Run> {
        self.check()?;
        let heads = || self.0.values().map(|(head, _)| head);
        let like = |Run { environment, url, suite, .. }| NewRun { environment, url, suite, ..NewRun::default() };
        let place = heads().next().map(|head| like(head.run.clone())).unwrap_or_default();
        let (flows, millis) =
            (heads().map(|it| it.bundle.results.len()).sum(), heads().filter_map(|it| it.run.millis).max());
        let (mut distributed, mut positions) = (DistributedRun::begin(project, place, flows, emit).await?, 0..);
        for (head, path) in self.0.into_values() {
            let mut archive = open(&path)?;
            let results =
                head.bundle.unpack(project, distributed.id(), async |name| read_entry(&mut archive, name, &path));
            for ((_, result), position) in results.await?.into_iter().zip(&mut positions) {
                distributed.add(position, result).await?;
            }
        }
        distributed.finish(millis.unwrap_or_default()).await
    }
}

fn unfit(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Request(format!("{} is not a shard's file: {why}", path.display()))
}

fn open(path: &Path) -> Result<ZipArchive<File>> {
    ZipArchive::new(File::open(path).map_err(|why| unfit(path, why))?).map_err(|why| unfit(path, why))
}

fn read_entry(archive: &mut ZipArchive<File>, name: &str, path: &Path) -> Result<Vec<u8>> {
    let (entry, mut bytes) = (archive.by_name(name).map_err(|why| unfit(path, why))?, Vec::new());
    entry.take(4 * LARGEST_BLOB as u64).read_to_end(&mut bytes).map_err(|why| unfit(path, why))?;
    Ok(bytes)
}
