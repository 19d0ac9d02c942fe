//! Finding the app's source, and telling from it what kind of app it is.

use std::path::{Path, PathBuf};

use serde_json::Value;
use trodden_project::{Project, Template};

/// The first kind that one of an app's packages belongs to is the app's.
const SIGNS: [(Template, &[&str]); 6] = [
    (Template::Documentation, &["@docusaurus/core", "vitepress", "nextra", "@astrojs/starlight"]),
    (Template::Ecommerce, &["@medusajs/medusa", "@shopify/hydrogen", "@vendure/core"]),
    (Template::Cms, &["@strapi/strapi", "payload", "@keystone-6/core", "directus"]),
    (Template::Canvas, &["three", "konva", "fabric", "pixi.js", "tldraw"]),
    (Template::Saas, &["next", "nuxt", "@sveltejs/kit", "@remix-run/react"]),
    (Template::Spa, &["react", "vue", "svelte", "@angular/core", "solid-js"]),
];

/// The git repository that the project is in, or else the project's own folder.
pub(super) fn around(project: &Project) -> PathBuf {
    let here = Path::new(".").join(&project.root);
    let whole = here.canonicalize().unwrap_or(here.clone());
    let top = whole.ancestors().position(|folder| folder.join(".git").exists());
    (0..top.unwrap_or(0)).fold(here, |folder, _| folder.join(".."))
}

pub(super) fn template_of(repository: &Path) -> Option<Template> {
    let manifest: Value = serde_json::from_slice(&std::fs::read(repository.join("package.json")).ok()?).ok()?;
    let has =
        |package: &&str| ["dependencies", "devDependencies"].iter().any(|list| manifest[list].get(package).is_some());
    SIGNS.iter().find(|(_, packages)| packages.iter().any(has)).map(|(template, _)| *template)
}
