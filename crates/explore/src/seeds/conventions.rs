//! How each framework turns the names of files into paths.

const SCRIPTS: [&str; 6] = ["js", "jsx", "ts", "tsx", "md", "mdx"];

pub(super) struct Convention {
    /// Any of these in package.json means that the project uses it.
    pub packages: &'static [&'static str],
    /// Where the routes may be, from the project's root. Only the first that exists counts.
    pub folders: &'static [&'static str],
    /// The segments of a file's path, if it is a page that needs no parameter.
    pub route: fn(&RouteFile) -> Option<Vec<String>>,
}

pub(super) struct RouteFile<'a> {
    pub path: &'a std::path::Path,
    /// From the folder of routes.
    pub folders: Vec<&'a str>,
    pub stem: &'a str,
    pub extension: &'a str,
}

pub(super) const CONVENTIONS: [Convention; 5] = [
    Convention { packages: &["next"], folders: &["app", "src/app"], route: next_app },
    Convention { packages: &["next"], folders: &["pages", "src/pages"], route: next_pages },
    Convention { packages: &["nuxt", "nuxt3"], folders: &["app/pages", "pages", "src/pages"], route: nuxt },
    Convention { packages: &["@sveltejs/kit"], folders: &["src/routes"], route: svelte_kit },
    Convention { packages: &["@remix-run/react", "@react-router/fs-routes"], folders: &["app/routes"], route: remix },
];

fn next_app(file: &RouteFile) -> Option<Vec<String>> {
    (file.stem == "page" && SCRIPTS.contains(&file.extension)).then_some(())?;
    let shown = file.folders.iter().filter(|name| !is_group(name) && !name.starts_with('@') && !is_optional(name));
    // `(.)photo` intercepts a route that has a page of its own.
    shown.map(|name| (is_fixed(name) && !name.starts_with('(')).then(|| name.replace("%5F", "_"))).collect()
}

fn next_pages(file: &RouteFile) -> Option<Vec<String>> {
    SCRIPTS.contains(&file.extension).then_some(())?;
    fixed(with_stem(&file.folders, file.stem))
}

/// Before Nuxt 3, it is `_` that marks a parameter.
fn nuxt(file: &RouteFile) -> Option<Vec<String>> {
    let is_page = ["vue", "js", "jsx", "mjs", "ts", "tsx"].contains(&file.extension);
    (is_page && !file.stem.starts_with('-')).then_some(())?;
    let stem = file.stem.trim_end_matches(".client").trim_end_matches(".server");
    // What follows `@` names a view of the page.
    fixed(with_stem(&file.folders, stem.split('@').next()?).filter(|name| !is_group(name)))
}

fn svelte_kit(file: &RouteFile) -> Option<Vec<String>> {
    // What follows `@` names a layout.
    (file.stem.split('@').next() == Some("+page") && ["svelte", "md", "svx"].contains(&file.extension)).then_some(())?;
    let unescape = |name: &&str| {
        let mut parts = name.split('[');
        let mut plain = parts.next()?.to_owned();
        for part in parts {
            let (code, rest) = part.strip_prefix("x+").or(part.strip_prefix("u+"))?.split_once(']')?;
            plain.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
            plain.push_str(rest);
        }
        Some(plain)
    };
    file.folders.iter().filter(|name| !is_group(name) && !is_optional(name)).map(unescape).collect()
}

fn remix(file: &RouteFile) -> Option<Vec<String>> {
    let name = match (&file.folders[..], file.stem) {
        ([], name) | (&[name], "route" | "index") => name,
        _ => return None,
    };
    let segments = flat_segments(name);
    let is_layout = segments.last().is_some_and(|last| last.starts_with('_') && *last != "_index");
    let is_module = name.ends_with(".server") || name.ends_with(".client");
    (SCRIPTS.contains(&file.extension) && !is_layout && !is_module && has_component(file)).then_some(())?;
    let shown = segments.into_iter().map(|name| name.trim_end_matches('_'));
    let shown = shown.filter(|name| !name.starts_with('_') && !is_group(name));
    shown.map(|name| (!name.starts_with('$')).then(|| name.replace(['[', ']'], ""))).collect()
}

/// A dot parts them, unless it is in brackets.
fn flat_segments(name: &str) -> Vec<&str> {
    let mut is_escaped = false;
    let is_break = |c| {
        is_escaped = c == '[' || (is_escaped && c != ']');
        c == '.' && !is_escaped
    };
    name.split(is_break).collect()
}

/// Without one it is a resource route, which may do anything when it is opened, such as signing out.
fn has_component(file: &RouteFile) -> bool {
    let exports_default =
        |code: String| ["export default", "as default", "{ default"].iter().any(|it| code.contains(it));
    file.extension.starts_with("md") || std::fs::read_to_string(file.path).is_ok_and(exports_default)
}

fn with_stem<'a>(folders: &[&'a str], stem: &'a str) -> impl Iterator<Item = &'a str> {
    folders.iter().copied().chain((stem != "index").then_some(stem))
}

fn fixed<'a>(names: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    names.filter(|name| !is_optional(name)).map(|name| is_fixed(name).then(|| name.to_owned())).collect()
}

fn is_fixed(name: &str) -> bool {
    !name.starts_with('_') && !name.contains('[')
}

fn is_group(name: &str) -> bool {
    name.starts_with('(') && name.ends_with(')')
}

/// The route also matches without such a parameter.
fn is_optional(name: &str) -> bool {
    name.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).is_some_and(|inner| !inner.contains('['))
}
