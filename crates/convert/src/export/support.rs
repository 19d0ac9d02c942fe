//! The one module that goes with exported specs, joined from the parts in `support/`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

/// That of the parts, which Prettier has laid out.
const PRINT_WIDTH: usize = 120;

macro_rules! parts {
    ($($name:literal),*) => { [$(include_str!(concat!("../../support/", $name, ".ts"))),*] };
}

pub static SUPPORT_SOURCE: LazyLock<String> = LazyLock::new(|| {
    let import = Regex::new(r"(?m)^import \{([^}]*)\} from '([^']+)';\r?\n").expect("the pattern is fixed");
    let parts = parts![
        "common", "values", "checks", "order", "tables", "actions", "requests", "events", "cleanup", "commands",
        "people", "mail", "schema"
    ];
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (_, [names, module]) in parts.iter().flat_map(|part| import.captures_iter(part)).map(|it| it.extract()) {
        if !module.starts_with('.') {
            imports.entry(module).or_default().extend(names.split(',').map(str::trim).filter(|it| !it.is_empty()));
        }
    }
    let mut source = "// What exported tests need beyond Playwright. `trodden export` writes this file.\n".to_owned();
    for (module, names) in imports {
        let names = Vec::from_iter(names);
        let line = format!("import {{ {} }} from '{module}';\n", names.join(", "));
        let block = format!("import {{\n  {},\n}} from '{module}';\n", names.join(",\n  "));
        source += if line.trim_end().len() <= PRINT_WIDTH { &line } else { &block };
    }
    source.extend(parts.map(|part| format!("\n{}", import.replace_all(part, ""))));
    source
});
