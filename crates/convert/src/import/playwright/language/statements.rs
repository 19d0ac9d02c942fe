//! Statements, with loops unrolled, and the binding of patterns.

use super::{Closure, ScopeId, Value};
use crate::import::limits;
use crate::import::playwright::Interpreter;
use crate::import::playwright::api::Round;
use crate::import::playwright::syntax::{Expr, ExprKind, Pattern, Statement, StatementKind};
use crate::import::problem::{Problem, Result, Span};

/// How a statement ended.
pub enum Exit {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Interpreter<'_> {
    pub fn run_all(&mut self, statements: &[Statement], scope: ScopeId) -> Result<Exit> {
        for statement in statements {
            if let StatementKind::Function(name, function) = &statement.kind {
                self.memory.declare(scope, name, Value::Function(Closure { function: function.clone(), scope }));
            }
        }
        for statement in statements {
            match self.run_one(statement, scope) {
                Ok(Exit::Next) => {}
                Err(problem) if self.recovers && !problem.is_final => self.recover(statement, scope, problem),
                other => return other,
            }
        }
        Ok(Exit::Next)
    }

    fn run_block(&mut self, statements: &[Statement], around: ScopeId) -> Result<Exit> {
        let scope = self.memory.new_scope(Some(around));
        self.run_all(statements, scope)
    }

    fn run_one(&mut self, statement: &Statement, scope: ScopeId) -> Result<Exit> {
        let span = statement.span;
        self.budget.spend(1, span)?;
        match &statement.kind {
            StatementKind::Expr(expr) => {
                let value = self.evaluate(expr, scope)?;
                self.settle(value, span)?;
            }
            StatementKind::Declare(pattern, value) => {
                let value = match value {
                    Some(value) => self.evaluate_for(pattern.names().first().copied(), value, scope)?,
                    None => Value::Undefined,
                };
                self.bind(pattern, value, scope, span)?;
            }
            StatementKind::Function(..) => {}
            StatementKind::Import(name, pattern) => self.import(name, pattern.as_ref(), scope, span)?,
            StatementKind::Block(body) => return self.run_block(body, scope),
            StatementKind::If(test, then, otherwise) => {
                let branch = if self.condition(test, scope)? { then } else { otherwise };
                return self.run_block(branch, scope);
            }
            StatementKind::ForOf(pattern, items, body) => return self.run_for_of(pattern, items, body, scope),
            StatementKind::For { start, test, update, body } => {
                let scope = self.memory.new_scope(Some(scope));
                self.run_all(start, scope)?;
                return self.run_for(test.as_ref(), update.as_ref(), body, scope, span);
            }
            StatementKind::Return(None) => return Ok(Exit::Return(Value::Undefined)),
            StatementKind::Return(Some(value)) => return self.evaluate(value, scope).map(Exit::Return),
            StatementKind::Break => return Ok(Exit::Break),
            StatementKind::Continue => return Ok(Exit::Continue),
            StatementKind::Unsupported(what) => return Err(Problem::unsupported(what, span)),
        }
        Ok(Exit::Next)
    }

    fn run_for_of(&mut self, pattern: &Pattern, items: &Expr, body: &[Statement], around: ScopeId) -> Result<Exit> {
        let list = self.evaluate(items, around)?;
        for item in self.items(&list, items.span)? {
            let scope = self.memory.new_scope(Some(around));
            self.bind(pattern, item, scope, items.span)?;
            let round = Round { scope, names: pattern.names().into_iter().map(str::to_owned).collect() };
            let outer = self.suite.round.replace(round);
            let exit = self.run_all(body, scope);
            self.suite.round = outer;
            match exit? {
                Exit::Next | Exit::Continue => {}
                Exit::Break => break,
                result @ Exit::Return(_) => return Ok(result),
            }
        }
        Ok(Exit::Next)
    }

    fn run_for(
        &mut self,
        test: Option<&Expr>,
        update: Option<&Expr>,
        body: &[Statement],
        mut scope: ScopeId,
        span: Span,
    ) -> Result<Exit> {
        for _ in 0..=limits::LOOP_ROUNDS {
            if !test.map_or(Ok(true), |test| self.condition(test, scope))? {
                return Ok(Exit::Next);
            }
            match self.run_block(body, scope)? {
                Exit::Next | Exit::Continue => {}
                Exit::Break => return Ok(Exit::Next),
                result @ Exit::Return(_) => return Ok(result),
            }
            // A test declared in this round keeps this round's counter.
            scope = self.memory.copy_scope(scope);
            if let Some(update) = update {
                self.evaluate(update, scope)?;
            }
        }
        Err(Problem::over_limit("rounds of a loop", limits::LOOP_ROUNDS, span))
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: Value, scope: ScopeId, span: Span) -> Result<()> {
        match pattern {
            Pattern::Name(name) => self.memory.declare(scope, name, value),
            Pattern::Default(pattern, default) => {
                let value = if matches!(value, Value::Undefined) { self.evaluate(default, scope)? } else { value };
                self.bind(pattern, value, scope, span)?;
            }
            Pattern::Array(patterns, rest) => {
                let mut items = self.items(&value, span)?.into_iter();
                for pattern in patterns {
                    let item = items.next().unwrap_or(Value::Undefined);
                    pattern.as_ref().map_or(Ok(()), |pattern| self.bind(pattern, item, scope, span))?;
                }
                if let Some(rest) = rest {
                    let others = self.memory.new_array(items.collect());
                    self.bind(rest, others, scope, span)?;
                }
            }
            Pattern::Object(patterns, rest) => {
                let mut taken = Vec::new();
                for (key, pattern) in patterns {
                    let name = self.key(key, scope)?;
                    let member = self.member(&value, &name, key.span)?;
                    self.bind(pattern, member, scope, span)?;
                    taken.push(name);
                }
                if let Some(rest) = rest {
                    let mut others = self.entries(&value, span)?;
                    others.retain(|key, _| !taken.contains(key));
                    let others = Value::Object(self.memory.new_object(others));
                    self.bind(rest, others, scope, span)?;
                }
            }
        }
        Ok(())
    }

    /// Marks what the statement would have set, so that later uses repeat this problem and raise no new one.
    fn recover(&mut self, statement: &Statement, scope: ScopeId, problem: Problem) {
        let unknown = Value::Unknown(problem.clone().into());
        match &statement.kind {
            StatementKind::Declare(pattern, _) => {
                pattern.names().into_iter().for_each(|name| self.memory.declare(scope, name, unknown.clone()));
                if !self.run.is_test {
                    return;
                }
            }
            StatementKind::Expr(Expr { kind: ExprKind::Assign(place, _), .. }) => {
                _ = self.assign(place, unknown, scope)
            }
            _ => {}
        }
        if self.run.is_test {
            self.run.draft.errors.push(problem);
        } else {
            self.suite.lose(self.text_at(statement.span), problem);
        }
    }
}
