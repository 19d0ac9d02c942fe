//! An import never panics, and each flow that it gives can be read back.

use std::sync::LazyLock;

use tempfile::TempDir;
use trodden_convert::Importer;
use trodden_flow::{FlowFile, Source};

pub fn import(name: &str, bytes: &[u8]) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("there is a temporary folder"));
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).expect("it can be written");
    for imported in Importer::new(&FOLDER.path().join("flows")).import(&path).flows {
        let text = imported.flow.to_yaml();
        let read = FlowFile::parse(Source::new(&imported.path, &*text));
        assert!(read.is_ok(), "{text}\n{read:?}");
    }
}
