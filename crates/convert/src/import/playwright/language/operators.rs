//! Operators and conditions, on values that are known before the test runs.

use trodden_flow::template;

use super::{ScopeId, Value};
use crate::import::address;
use crate::import::playwright::Interpreter;
use crate::import::playwright::api::Handle;
use crate::import::playwright::syntax::{BinaryOperator, Expr, LogicalOperator, UnaryOperator};
use crate::import::problem::{Problem, Result, Span};

impl Interpreter<'_> {
    pub(super) fn condition(&mut self, test: &Expr, scope: ScopeId) -> Result<bool> {
        self.evaluate(test, scope)?.truth().ok_or_else(|| open_condition(test.span))
    }

    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &Expr,
        scope: ScopeId,
        span: Span,
    ) -> Result<Value> {
        if operator == UnaryOperator::LogicalNot {
            return Ok(Value::Bool(!self.condition(operand, scope)?));
        }
        match (operator, self.evaluate(operand, scope)?) {
            (UnaryOperator::UnaryNegation, Value::Number(number)) => Ok(Value::Number(-number)),
            (UnaryOperator::Void, value) => self.settle(value, span).map(|_| Value::Undefined),
            (_, value) => Err(Problem::unsupported(format!("`{}` on {}", operator.as_str(), value.kind()), span)),
        }
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, left: Value, right: Value, span: Span) -> Result<Value> {
        use BinaryOperator::*;
        let refusal =
            || Problem::unsupported(format!("`{}` on {} and {}", operator.as_str(), left.kind(), right.kind()), span);
        match (operator, &left, &right) {
            (StrictEquality | Equality, Value::Handle(Handle::Probe(probe)), _) => {
                probe.equals(&right).ok_or_else(refusal)
            }
            (StrictEquality | StrictInequality | Equality | Inequality, ..) => {
                let is_strict = matches!(operator, StrictEquality | StrictInequality);
                let is_equal = are_equal(&left, &right, is_strict).ok_or_else(|| open_condition(span))?;
                Ok(Value::Bool(is_equal == matches!(operator, StrictEquality | Equality)))
            }
            (_, Value::Number(left), Value::Number(right)) => Ok(match operator {
                Addition => Value::Number(left + right),
                Subtraction => Value::Number(left - right),
                Multiplication => Value::Number(left * right),
                Division => Value::Number(left / right),
                Remainder => Value::Number(left % right),
                LessThan => Value::Bool(left < right),
                LessEqualThan => Value::Bool(left <= right),
                GreaterThan => Value::Bool(left > right),
                GreaterEqualThan => Value::Bool(left >= right),
                _ => return Err(refusal()),
            }),
            // A small range is a choice among a few, and no way to tell runs apart.
            (Multiplication, Value::Random, Value::Number(1000.0..)) => Ok(Value::Random),
            (Addition, Value::String(_), _) | (Addition, _, Value::String(_)) => self.joined(&[left, right], span),
            _ => Err(refusal()),
        }
    }

    pub(super) fn logical(
        &mut self,
        operator: LogicalOperator,
        left: &Expr,
        right: &Expr,
        scope: ScopeId,
    ) -> Result<Value> {
        let value = self.evaluate(left, scope)?;
        if let (LogicalOperator::And, Value::Handle(Handle::Probe(probe))) = (operator, &value) {
            return probe.and(&self.evaluate(right, scope)?).ok_or_else(|| open_condition(right.span));
        }
        let is_app_url = value.text().is_some_and(|text| text.written() == template::placeholder(template::APP_URL));
        if operator != LogicalOperator::And && (is_app_url || matches!(value, Value::Handle(Handle::ResponseStatus(_))))
        {
            return Ok(value);
        }
        if operator != LogicalOperator::And && value.text().is_some_and(|text| text.constant().is_none()) {
            let fallback = self.evaluate(right, scope)?;
            return self.without_fallback(value, fallback, right.span);
        }
        let truth = value.truth().ok_or_else(|| open_condition(left.span))?;
        let is_settled = match operator {
            LogicalOperator::Or => truth,
            LogicalOperator::And => !truth,
            LogicalOperator::Coalesce => !matches!(value, Value::Undefined | Value::Null),
        };
        if is_settled { Ok(value) } else { self.evaluate(right, scope) }
    }

    /// `process.env.NAME || fallback`. A flow's placeholders have no defaults.
    fn without_fallback(&mut self, value: Value, fallback: Value, span: Span) -> Result<Value> {
        let is_from_environment = value.text().is_some_and(|text| text.is_environment_variable());
        match fallback.constant() {
            Some(text) if text.is_empty() => Ok(value),
            // The app's address is given to the run, so only the paths on it matter.
            Some(text) if is_from_environment && address::is_web_address(&text) => Ok(fallback),
            _ if is_from_environment => {
                let warning = Problem::new("this default is not kept; the flow needs the variable to be set", span);
                self.warn(Problem { is_sensitive: true, ..warning });
                Ok(value)
            }
            _ => Err(open_condition(span)),
        }
    }
}

/// None if it is not known yet, or would take JavaScript's conversions.
fn are_equal(left: &Value, right: &Value, is_strict: bool) -> Option<bool> {
    left.truth().and(right.truth())?;
    match (left, right) {
        (Value::Undefined, Value::Undefined) | (Value::Null, Value::Null) => Some(true),
        (Value::Undefined, Value::Null) | (Value::Null, Value::Undefined) => Some(!is_strict),
        (Value::Undefined | Value::Null, _) | (_, Value::Undefined | Value::Null) => Some(false),
        _ => (is_strict || left.kind() == right.kind()).then_some(left.json()? == right.json()?),
    }
}

fn open_condition(span: Span) -> Problem {
    Problem::new("this condition is known only when the test runs", span)
        .help("a flow has no branches; make a test of each case")
}
