//! A flow's rows, as a loop around its test.

use trodden_flow::{Plan, template};

use super::code::{Js, Statement};
use super::writer::{Param, Writer};

pub struct Rows {
    pub title: Js,
    declaration: Statement,
    head: String,
}

impl Rows {
    pub fn around(self, test: Js) -> Vec<Statement> {
        vec![self.declaration, Statement::Function(self.head, vec![Statement::Do(test)])]
    }
}

impl Writer<'_> {
    /// Makes each column a parameter. Absent if there is just one test.
    pub fn declare_examples(&mut self) -> Option<Rows> {
        let plan = self.plan;
        let columns = Vec::from_iter(plan.example().filter(|_| self.options.case.is_none())?.values.keys());
        let mut identifiers = Vec::new();
        for name in &columns {
            let own = self.names.claim(name);
            let is_open = plan
                .examples
                .iter()
                .any(|row| template::names(&self.with_variables(&row.values[*name])).next().is_some());
            let identifier = if is_open { self.support("fillIn").call([Js::word(&own)]).source() } else { own.clone() };
            self.params.insert((None, (*name).clone()), Param { identifier, constant: None });
            identifiers.push(own);
        }
        let [title, list] = ["title", "examples"].map(|name| self.names.claim(name));
        let row = |row: usize| {
            let cells = columns.iter().map(|name| Js::string(&self.with_variables(&plan.examples[row].values[*name])));
            let own_title = Js::string(&Plan { row, ..plan.clone() }.name());
            Js::Object([(title.clone(), own_title)].into_iter().chain(identifiers.iter().cloned().zip(cells)).collect())
        };
        Some(Rows {
            declaration: Statement::constant(&list, Js::Array((0..plan.examples.len()).map(row).collect())),
            head: format!("for (const {{ {title}, {} }} of {list})", identifiers.join(", ")),
            title: Js::Word(title),
        })
    }
}
