//! Converts between flows and other tools' tests.

mod export;
mod import;

pub use export::{
    Difference, ExportOptions, ExportedCase, ExportedFile, ExportedSpec, WithheldCredential, export, support_module,
    write_locator, write_string,
};
pub use import::{ConfigSetting, Imported, ImportedFlow, Importer, config_of, read_config, read_target};

/// The support module that exported specs import, at the top of the output folder.
const SUPPORT_MODULE: &str = "trodden";
/// Beside it, the folders of the files that steps read and of the modules that sign people in.
const FILES_FOLDER: &str = "files";
const SIGN_IN_FOLDER: &str = "sign-in";
/// What the module of a part's function is called, after the part's own name.
const PART_SUFFIX: &str = ".part";
/// The type of the annotation that a quarantined flow's test has.
const QUARANTINE: &str = "quarantine";
