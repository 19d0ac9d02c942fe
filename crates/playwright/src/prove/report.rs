//! What the proof of a suite has found. The serialised form is the output of `prove --json`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_common::{Masked, Masker, sarif};
use trodden_proof::Strength;
use trodden_store::{FlowResult, Proof, Proposal, Score, Trial, Verdict};

const NO_ASSERTION: &str =
    "no assertion could be written for it; load the record anew after that line, and expect what it should hold";

#[derive(Default, Serialize)]
pub struct SuiteReport {
    /// In the history.
    pub run: i64,
    pub score: Score,
    pub tests: Vec<TestReport>,
    pub left_behind: Vec<Masked>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestReport {
    pub file: String,
    pub line: usize,
    pub title: Masked,
    pub project: Masked,
    /// Without any sabotage.
    pub verdict: Verdict,
    pub strength: Strength,
    pub only_reads: bool,
    /// Why it, or a part of it, is not judged.
    pub reasons: Vec<Masked>,
    pub writes: Vec<WriteReport>,
    pub runs: usize,
    /// Its source and its writes are as they were in an earlier proof, whose findings these are.
    pub is_unchanged: bool,
    /// It is on the list of known weak tests.
    pub is_known: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WriteReport {
    pub request: Masked,
    /// Of the action that sends it.
    pub file: String,
    pub line: usize,
    pub sabotage: Masked,
    pub outcome: WriteOutcome,
    pub detail: Masked,
    /// For a loss that was missed: whether the test at least fails when the request does.
    pub notices_error: Option<bool>,
    pub assertion: Option<AssertionReport>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteOutcome {
    Noticed,
    Missed,
    Untried,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AssertionReport {
    pub file: String,
    pub after_line: usize,
    pub code: Vec<Masked>,
}

impl TestReport {
    pub(super) fn new(file: String, line: usize, title: Masked, project: Masked) -> Self {
        Self {
            file,
            line,
            title,
            project,
            verdict: Verdict::Cancelled,
            strength: Strength::Unproven,
            only_reads: false,
            reasons: Vec::new(),
            writes: Vec::new(),
            runs: 0,
            is_unchanged: false,
            is_known: false,
        }
    }

    /// As the list of known weak tests has it. It stays the same when lines are added to the file.
    pub fn name(&self) -> String {
        format!("{} › {}", self.file, self.title.replace(char::is_control, " ").trim())
    }

    /// True if it has passed and may write, and has not been shown to notice when that is lost.
    pub fn falls_short(&self) -> bool {
        self.verdict == Verdict::Passed && self.strength != Strength::Strong && !self.only_reads
    }

    /// As the history, the terminal and the reports have it.
    pub(super) fn as_result(&self, names_project: bool) -> FlowResult {
        let mask = |text: String| Masker::default().mask(text);
        let project = if names_project { format!(" [{}]", self.project) } else { String::new() };
        let name = mask(format!("{}:{} {}{project}", self.file, self.line, self.title));
        let mut result = FlowResult::new(format!("{}{project}", self.name()), self.file.clone(), name);
        result.verdict = self.verdict;
        if self.verdict != Verdict::Passed {
            result.notes = self.reasons.iter().cloned().map(Into::into).collect();
            return result;
        }
        let remarks = [(self.is_unchanged, "unchanged"), (self.is_known && self.falls_short(), "known")];
        result.notes.extend(remarks.iter().filter(|(holds, _)| *holds).map(|(_, it)| mask((*it).to_owned()).into()));
        let (untried, tried): (Vec<_>, Vec<_>) = self.writes.iter().partition(|it| it.outcome == WriteOutcome::Untried);
        let trial = |it: &WriteReport| Trial {
            sabotage: it.sabotage.clone(),
            subject: String::new(),
            request: Some(it.request.clone()),
            is_noticed: it.outcome == WriteOutcome::Noticed,
            outcome: mask(it.finding()),
            trace: None,
            differences: Vec::new(),
        };
        let untried = untried.into_iter().map(|it| mask(format!("{}; {}", it.sabotage, it.detail)));
        let reasons = self.reasons.iter().filter(|_| !self.only_reads).cloned();
        let is_unmended = |it: &WriteReport| it.outcome == WriteOutcome::Missed && it.assertion.is_none();
        result.proof = Some(Proof {
            extra_runs: self.runs.saturating_sub(1),
            trials: tried.into_iter().map(trial).collect(),
            doubts: reasons.chain(untried).collect(),
            only_reads: self.only_reads,
            notes: Vec::from_iter(self.writes.iter().any(is_unmended).then(|| mask(NO_ASSERTION.into()))),
            ..Proof::new(self.strength)
        });
        let lines = self.writes.iter().filter_map(|it| it.assertion.as_ref()).flat_map(|it| {
            [mask(format!("// after {}:{}", it.file, it.after_line))].into_iter().chain(it.code.iter().cloned())
        });
        let steps = Vec::from_iter(lines);
        result.proposal = (!steps.is_empty()).then(|| Proposal { steps, flow: Default::default() });
        result
    }
}

impl WriteReport {
    fn finding(&self) -> String {
        let more =
            if self.notices_error == Some(false) { ", also when the request was answered with an error" } else { "" };
        format!("{}{more}", self.detail)
    }
}

impl SuiteReport {
    pub(super) fn of(run: i64, tests: Vec<TestReport>, left_behind: Vec<Masked>) -> Self {
        let score = Score::of(&Vec::from_iter(tests.iter().map(|it| it.as_result(false))));
        Self { run, score, tests, left_behind }
    }

    /// Those that fall short, and are not known to.
    pub fn new_weak_tests(&self) -> impl Iterator<Item = &TestReport> {
        self.tests.iter().filter(|it| it.falls_short() && !it.is_known)
    }

    /// For after the tests' own lines.
    pub fn summary(&self) -> String {
        let mut text = format!("{}\n", self.score);
        for (heading, lines) in
            [("Writes that no test guards", &self.score.unguarded), ("Left in the app by all runs", &self.left_behind)]
        {
            text.extend(lines.first().map(|_| format!("\n{heading}\n")));
            text.extend(lines.iter().map(|line| format!("  {}\n", line.replace('\n', " "))));
        }
        text
    }

    pub fn sarif(&self) -> String {
        let result = |test: &TestReport, rule: &str, (file, line): (&str, usize), message: String| {
            let suppressions = Vec::from_iter(test.is_known.then(|| json!({ "kind": "external" })));
            json!({
                "ruleId": rule,
                "level": if rule == "weak-test" { "warning" } else { "note" },
                "message": { "text": format!("{}: {message}", test.title) },
                "locations": [sarif::location(file, line)],
                "partialFingerprints": { "trodden/v1": trodden_flow::digest(format!("{} {rule} {file}", test.name())) },
                "suppressions": suppressions,
            })
        };
        let results_of = |test: &TestReport| -> Vec<Value> {
            let missed = test.writes.iter().filter(|it| it.outcome == WriteOutcome::Missed).map(|it| {
                let code = it.assertion.iter().flat_map(|it| &it.code).map(|line| format!("\n{line}"));
                let message = format!("{} was lost, and {}.{}", it.request, it.finding(), String::from_iter(code));
                result(test, "weak-test", (&it.file, it.line), message)
            });
            let reasons = test
                .reasons
                .iter()
                .chain(test.writes.iter().filter(|it| it.outcome == WriteOutcome::Untried).map(|it| &it.detail));
            missed
                .chain(reasons.map(|why| result(test, "unproven-test", (&test.file, test.line), why.to_string())))
                .collect()
        };
        let rules = [
            ("weak-test", "The test passes although its write is lost"),
            ("unproven-test", "A write of the test could not be lost"),
        ];
        let rules = rules.map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
        let is_whole = self.tests.iter().all(|it| !matches!(it.verdict, Verdict::Error | Verdict::Cancelled));
        let results = self.tests.iter().filter(|it| it.falls_short()).flat_map(results_of);
        sarif::log(rules.into(), json!({ "executionSuccessful": is_whole }), results.collect())
    }
}
