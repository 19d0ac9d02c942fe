//! An exported spec calls its parts' functions from other modules. Here those become a part of its own text.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use trodden_common::pattern;
use trodden_flow::Source;

use super::limits;
use crate::PART_SUFFIX;

/// As deep as flows may use each other.
const DEEPEST: usize = 8;

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^import \{\s*([^{}]*?),?\s*\} from ['"]([^\n]+)['"];$"#));

/// The spec's own lines keep their numbers. A part that cannot be read stays an import, which the reader then refuses.
pub fn appended_to(text: &str, spec: &Path) -> String {
    let (mut imports, mut room) = (String::new(), limits::FILE_BYTES);
    let (own, parts) = split(text, spec, DEEPEST, &mut imports, &mut room);
    if parts.is_empty() { own } else { format!("{own}\n{imports}{parts}") }
}

/// Gives the text without its parts' imports, and a constant for each of those. Their own imports go to `imports`.
fn split(text: &str, file: &Path, depth: usize, imports: &mut String, room: &mut u64) -> (String, String) {
    let mut parts = String::new();
    let own = IMPORT.replace_all(text, |found: &Captures<'_>| {
        let module =
            found[2].strip_suffix(".js").filter(|it| it.starts_with('.') && it.ends_with(PART_SUFFIX) && depth > 0);
        let source = module.and_then(|module| Source::read(&file.with_file_name(format!("{module}.ts")), *room).ok());
        let Some(source) = source else { return found[0].to_owned() };
        *room = room.saturating_sub(source.text.len() as u64);
        let (part, inner) =
            split(&source.text[source.start()..].replace("\r\n", "\n"), &source.path, depth - 1, imports, room);
        imports.extend(IMPORT.find_iter(&part).flat_map(|import| [import.as_str(), "\n"]));
        let body = IMPORT.replace_all(&part, "").replace("\nexport async function ", "\nasync function ");
        let (name, local) = found[1].split_once(" as ").unwrap_or((&found[1], &found[1]));
        parts += &format!("const {local} = (() => {{\n{inner}{body}\nreturn {name};\n}})();\n");
        "\n".repeat(found[0].matches('\n').count())
    });
    (own.into_owned(), parts)
}
