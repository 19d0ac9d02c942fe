//! The pages that an app's source declares by the names of its files.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use trodden_common::{Error, Result};
use url::Url;
use walkdir::{DirEntry, WalkDir};

use crate::seeds::conventions::{CONVENTIONS, Convention, RouteFile};

const BUILD_OUTPUT: [&str; 6] = ["build", "coverage", "dist", "out", "target", "vendor"];
/// First segments of routes that nobody browses to.
const NO_PAGES: [&str; 3] = ["api", "404", "500"];
/// How far below the folder an app may be, as in `apps/web`.
const DEEPEST_PROJECT: usize = 3;

/// The sorted paths of the static routes of Next.js, Nuxt, SvelteKit or Remix. If the folder is no such project, they
/// are those of the projects in it.
pub fn from_source(folder: &Path) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Err(Error::Request(format!("there is no folder {}", folder.display())));
    }
    let mut paths = routes_of_project(folder);
    if paths.is_empty() {
        let may_hold_source = |entry: &DirEntry| {
            entry.depth() == 0 || (is_own(entry) && !BUILD_OUTPUT.iter().any(|name| entry.file_name() == *name))
        };
        let inner = WalkDir::new(folder).max_depth(DEEPEST_PROJECT).into_iter().filter_entry(may_hold_source).flatten();
        let projects = inner.filter(|entry| entry.path().join("package.json").is_file());
        paths = projects.flat_map(|project| routes_of_project(project.path())).collect();
    }
    if paths.is_empty() {
        return Err(Error::Request(format!(
            "{} has no static routes of Next.js, Nuxt, SvelteKit or Remix; give the folder of the app's package.json",
            folder.display()
        )));
    }
    Ok(paths.into_iter().collect())
}

/// In other projects `src/pages` holds mere components, so a package.json has to name the framework if there is one.
fn routes_of_project(root: &Path) -> BTreeSet<String> {
    let manifest = std::fs::read(root.join("package.json")).ok();
    let manifest = manifest.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let depends_on = |package: &&str| {
        let lists = ["dependencies", "devDependencies"];
        manifest.as_ref().is_none_or(|it| lists.iter().any(|list| it[list].get(package).is_some()))
    };
    let used = CONVENTIONS.iter().filter(|convention| convention.packages.iter().any(depends_on));
    used.flat_map(|convention| routes_by(convention, root)).collect()
}

fn routes_by(convention: &Convention, root: &Path) -> Vec<String> {
    let Some(folder) = convention.folders.iter().map(|name| root.join(name)).find(|it| it.is_dir()) else {
        return Vec::new();
    };
    let route = |entry: DirEntry| {
        let path = entry.path();
        let folders = path.parent()?.strip_prefix(&folder).ok()?.iter().map(|name| name.to_str());
        let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?.to_str()?);
        let is_beside_page = [".test", ".spec", ".stories"].iter().any(|end| stem.ends_with(end))
            || (stem.ends_with(".d") && extension == "ts");
        let file = RouteFile { path, folders: folders.collect::<Option<_>>()?, stem, extension };
        let segments = (convention.route)(&file).filter(|_| !is_beside_page)?;
        segments.first().is_none_or(|first| !NO_PAGES.contains(&first.as_str())).then(|| path_of(&segments))
    };
    let entries = WalkDir::new(&folder).into_iter().filter_entry(is_own).flatten();
    entries.filter(|entry| entry.path().is_file()).filter_map(route).collect()
}

fn is_own(entry: &DirEntry) -> bool {
    entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && name != "node_modules")
}

fn path_of(segments: &[String]) -> String {
    let mut url = Url::parse("http://localhost").expect("it is an address");
    url.path_segments_mut().expect("it has a path").extend(segments.iter().filter(|name| !name.is_empty()));
    url.path().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file has a component, but for those that are named `resource`.
    fn routes(package: &str, files: &str) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        for name in files.split_whitespace() {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let content = match path.file_stem().unwrap().to_str().unwrap() {
                "package" => format!(r#"{{ "devDependencies": {{ "{package}": "*" }} }}"#),
                "resource" => "export const loader = () => null".into(),
                _ => "export default () => null".into(),
            };
            std::fs::write(path, content).unwrap();
        }
        from_source(folder.path()).map(|paths| paths.join(" "))
    }

    #[test]
    fn next_routes_come_from_both_routers() {
        let app =
            "package.json src/app/page.tsx src/app/(shop)/cart/page.js src/app/cart/layout.tsx src/app/build/page.mdx
            src/app/[id]/page.tsx src/app/_parts/page.tsx src/app/%5Fa/page.tsx src/app/feed/route.ts
            src/app/@modal/(.)photo/page.tsx src/app/@team/members/page.tsx src/app/docs/[[...slug]]/page.tsx";
        assert_eq!(routes("next", app).unwrap(), "/ /_a /build /cart /docs /members");
        let pages =
            "pages/index.js pages/blog/index.tsx pages/blog/[slug].tsx pages/_app.tsx pages/404.tsx pages/api/me.ts
            pages/café.jsx pages/a.test.tsx pages/a.css";
        assert_eq!(routes("", pages).unwrap(), "/ /blog /caf%C3%A9");
    }

    #[test]
    fn nuxt_routes() {
        let files =
            "package.json app/pages/index.vue app/pages/(ads)/about.vue app/pages/map.client.vue app/pages/-old.vue
            app/pages/users-[group]/index.vue app/pages/users/_id.vue app/pages/[[lang]]/help.vue";
        assert_eq!(routes("nuxt", files).unwrap(), "/ /about /help /map");
    }

    #[test]
    fn svelte_kit_routes() {
        let files = "package.json src/routes/+page.svelte src/routes/(app)/a/+page@.svelte src/routes/b/+server.ts
            src/routes/c/+layout.svelte src/routes/[id]/+page.svelte src/routes/[[lang]]/d/+page.svelte
            src/routes/e[x+3f]/+page.svelte src/routes/f/Card.svelte";
        assert_eq!(routes("@sveltejs/kit", files).unwrap(), "/ /a /d /e%3F");
    }

    #[test]
    fn remix_routes() {
        let names = "_index.tsx _auth.tsx _auth.login.tsx a.b.tsx a_.c.tsx a.$id.tsx $.tsx ($lang).d.tsx v1[.]0.tsx
            e._index/route.tsx e._index/card.tsx f/g/route.tsx resource.ts api.me.tsx";
        let files: String = names.split_whitespace().map(|name| format!(" app/routes/{name}")).collect();
        assert_eq!(
            routes("@remix-run/react", &format!("package.json{files}")).unwrap(),
            "/ /a/b /a/c /d /e /login /v1.0"
        );
    }

    #[test]
    fn only_the_source_of_a_known_framework_has_routes() {
        let files = "apps/web/package.json apps/web/pages/a.js node_modules/x/package.json node_modules/x/pages/b.js
            dist/package.json dist/pages/c.js .next/package.json .next/pages/d.js";
        assert_eq!(routes("next", files).unwrap(), "/a");
        assert!(
            routes("vite", "package.json src/pages/Home.tsx").unwrap_err().to_string().contains("no static routes")
        );
        assert_eq!(from_source("missing".as_ref()).unwrap_err().to_string(), "there is no folder missing");
    }
}
