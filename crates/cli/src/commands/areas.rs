//! `list --tree`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use trodden_flow::fs;
use trodden_project::SelectedFlow;
use trodden_project::areas::{Area, Entry};

use crate::terminal;

pub fn print_tree(root: &Area, flows: &[SelectedFlow], pending: &HashMap<String, u32>, json: bool) -> Result<()> {
    if json {
        return terminal::print_json(root);
    }
    let flows = flows.iter().map(|flow| (absolute(flow.plan.file.path()), flow)).collect();
    let mut rows = Rows { flows, pending, rows: Vec::new() };
    rows.add(root, 0);
    terminal::print_table(["NAME", "STATUS", "STRENGTH", "FILE", "MADE"], &rows.rows);
    Ok(())
}

struct Rows<'a> {
    flows: HashMap<PathBuf, &'a SelectedFlow>,
    pending: &'a HashMap<String, u32>,
    rows: Vec<[String; 5]>,
}

impl Rows<'_> {
    fn add(&mut self, area: &Area, depth: usize) {
        let (indent, folder) = ("  ".repeat(depth), area.folder.display().to_string());
        self.rows.push([format!("{indent}{}/", area.name), String::new(), String::new(), folder, String::new()]);
        for entry in &area.entries {
            match entry {
                Entry::Area(inner) => self.add(inner, depth + 1),
                Entry::Flow(path) => self.rows.extend(self.flows.get(&absolute(path)).map(|flow| {
                    [
                        format!("{indent}  {}", flow.flow().name),
                        super::versions::status(flow, self.pending),
                        flow.strength_in_words(),
                        path.display().to_string(),
                        flow.flow().provenance().unwrap_or_default(),
                    ]
                })),
            }
        }
    }
}

fn absolute(path: &std::path::Path) -> PathBuf {
    fs::tidy(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}
