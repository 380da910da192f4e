//! A log that is read in parts, each in another process.
//!
//! Some things only a whole column can tell. Each part notes what it took them to be, and the notes
//! are then held against each other, so that parts are never read differently in silence.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatchReader;
use prefrank::log::Roles;
use prefrank::{Error, Message, Result, message};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::ratings::{Tally, off_scale};
use super::report::RowCount;
use super::times::Times;
use super::{LogReader, Reading, grades};
use crate::cell::number::{self, Marks, Number};
use crate::cell::{Column, listed, quoted, trim};
use crate::dialect::Decimal;
use crate::names::Role;
use crate::source::Table;
use crate::source::files::{self, Input};

/// Some of a log's files, each with the columns that its folders give it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LogPart {
    files: Vec<(PathBuf, Vec<(String, String)>)>,
    passed_over: Option<Message>,
}

impl LogPart {
    /// The files that `paths` name, in at most `count` parts of about one size.
    pub fn cut(paths: &[impl AsRef<Path>], count: usize) -> Result<Vec<Self>> {
        let inputs = files::inputs(paths)?;
        let size = |input: &Input| match input.path().metadata() {
            Ok(file) if file.is_file() => Ok(u128::from(file.len()) + 1),
            Ok(_) => Err(Error::usage(format!("{} is no file that can be read twice", input.name))),
            Err(cause) => Err(Error::at(input.path())(cause)),
        };
        let sizes = inputs.iter().map(size).collect::<Result<Vec<_>>>()?;
        let (total, mut before) = (sizes.iter().sum::<u128>(), 0);
        let mut parts = BTreeMap::<u128, Self>::new();
        let mut passed_over = files::passed_over(&inputs);
        for (input, size) in inputs.into_iter().zip(sizes) {
            let part = parts.entry((before + size / 2) * count as u128 / total).or_default();
            part.passed_over = part.passed_over.take().or(passed_over.take());
            part.files.push((input.path().into(), input.partitions));
            before += size;
        }
        Ok(parts.into_values().collect())
    }
}

/// What one part showed of the whole log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    name: String,
    /// For each question that this part could answer: the question, the answer, and the cure if
    /// another part's differs.
    answers: Vec<(String, String, Message)>,
    ratings: Option<Tally>,
    events: Vec<grades::Event>,
    roles: Roles,
    lines: Vec<String>,
    notices: Vec<Message>,
    counts: Vec<RowCount>,
}

/// How all parts of a log are to be taken.
#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    /// Those of the whole log.
    pub roles: Roles,
    /// The parts that cut ratings elsewhere than the whole log does. They must be read again with
    /// the `rating_middle` of `roles`.
    pub misread: Vec<usize>,
    /// What is routine, such as which column took which role.
    pub lines: Vec<String>,
    /// What was left out, and choices made for the user.
    pub notices: Vec<String>,
}

impl Findings {
    /// From the columns as they were gathered.
    pub(super) fn new(
        plan: &Plan,
        times: &Times,
        columns: &[Option<Column>],
        marks: Marks,
        ratings: Option<Tally>,
    ) -> Self {
        let mut findings = Self::default();
        let roles = Role::ALL
            .into_iter()
            .filter(|&role| !role.is_optional() && plan.column(role).is_some());
        let cure = "the files of one log need the same roles";
        findings.note("the roles", &listed(roles.map(|role| role.name().into())), cure);
        if let Some(order) = times.day_order() {
            findings.note("the dates", order, "spell all dates one way");
        }
        let kind = if times.are_compact_dates() { "year, month and day" } else { "other times" };
        findings.note("the times", kind, message!("give ", [time_format]));
        for role in [Role::Grade, Role::Weight] {
            let Some(column) = &columns[role as usize] else { continue };
            let texts = column.distinct.texts();
            let values = texts.iter().zip(number::numbers(&texts, marks)).filter_map(|read| {
                if let (text, Number::Value(value)) = read {
                    Some((trim(text), value))
                } else {
                    None
                }
            });
            let values: Vec<(&str, f64)> = values.collect();
            let shown: BTreeSet<_> = values.iter().filter_map(decimal_mark).collect();
            if marks.given.is_none() && !shown.is_empty() {
                let (question, cure) =
                    (format!("the {}s' decimal marks", role.name()), message!("give ", [decimal]));
                findings.note(&question, &listed(shown.into_iter().map(String::from)), cure);
            }
        }
        let kind = if ratings.is_some() { "ratings" } else { "no ratings" };
        findings.note("the grades", kind, "name the column \"rating\" or \"grade\" in all");
        Self { ratings, ..findings }
    }

    fn note(&mut self, question: &str, answer: &str, cure: impl Into<Message>) {
        self.answers.push((question.into(), answer.into(), cure.into()));
    }
}

/// The mark that a cell was read with, unless both give that value.
fn decimal_mark(&(text, value): &(&str, f64)) -> Option<&'static str> {
    match [Decimal::Point, Decimal::Comma].map(|mark| number::parse(text, mark) == Some(value)) {
        [true, false] => Some("points"),
        [false, true] => Some("commas"),
        _ => None,
    }
}

impl LogReader<'_> {
    /// Reads one part of a log; `None` if it has no event.
    pub fn read_part(&self, part: &LogPart) -> Result<Option<(Reading, Findings)>> {
        let input =
            |(path, partitions): &(PathBuf, Vec<_>)| Input::partitioned(path, partitions.clone());
        let inputs: Vec<Input> = part.files.iter().map(input).collect();
        let name = match &inputs[..] {
            [first, .., last] => format!("{} to {}", first.name, last.name),
            one => listed(one.iter().map(|input| input.name.clone())),
        };
        let mut read = self.part(inputs.iter().map(|input| self.open(input)), name)?;
        read.iter_mut().for_each(|(_, found)| found.notices.extend(part.passed_over.clone()));
        Ok(read)
    }

    /// Like [`Self::read_part`], for Arrow record batches that messages call `name`.
    pub fn read_arrow_part(
        &self,
        batches: impl RecordBatchReader + Send,
        name: &str,
    ) -> Result<Option<(Reading, Findings)>> {
        let mut table = Table::from_arrow(batches)?;
        table.head.origin.name = name.into();
        self.part([Ok(Some(table))].into_iter(), name.into())
    }

    fn part<'t>(
        &self,
        tables: impl Iterator<Item = Result<Option<Table<'t>>>>,
        name: String,
    ) -> Result<Option<(Reading, Findings)>> {
        self.dialect.check_databases(false, false)?;
        let Some(gathered) = self.gather(tables)?.filter(|gathered| gathered.all.rows > 0) else {
            return Ok(None);
        };
        let mut found = Findings::default();
        let (reading, _) = self.finish(gathered, &name, Some(&mut found))?;
        let Reading { log, report } = &reading;
        let flags = log.roles.grade_cols.iter().flat_map(|flags| flags.iter());
        let flags = listed(flags.map(|(name, _)| quoted(name)));
        let flags = if flags.is_empty() { "none" } else { &flags };
        found.note(
            "the flags of grades",
            flags,
            message!("give ", [grade_cols], ", or ", [grade_col], " none"),
        );
        let (mut notices, counts) = (report.notices.clone(), report.counts.clone());
        notices.retain(|notice| counts.iter().all(|count| count.message() != *notice));
        let lines = report.routine();
        let (events, roles) = (report.events.clone(), log.roles.clone());
        Ok(Some((reading, Findings { name, events, roles, lines, notices, counts, ..found })))
    }

    /// Settles how the whole log is to be taken, or refuses parts that were read differently.
    pub fn agree(&self, parts: &[Findings]) -> Result<Agreement> {
        let first = parts.first().ok_or_else(|| Error::input("the log has no events"))?;
        let (mut answered, mut events) = (BTreeMap::new(), BTreeMap::new());
        for Findings { name, answers, events: counts, .. } in parts {
            for (question, answer, cure) in answers {
                let (earlier, place) = *answered.entry(question).or_insert((answer, name));
                if earlier != answer {
                    return Err(Error::Input(message!(
                        "{question} are {earlier} in {place}, and {answer} in {name}; ",
                        cure
                    )));
                }
            }
            for (event, _, count) in counts {
                *events.entry(event.clone()).or_default() += count;
            }
        }
        grades::graded(&events, first.roles.grades.as_ref()).map_err(Error::Input)?;

        let mut roles = first.roles.clone();
        if roles.min_grade.is_none() && self.options.merged().rating_middle.is_none() {
            let all: Tally =
                parts.iter().flat_map(|part| &part.ratings).flat_map(Tally::counts).collect();
            if let Some(stray) = all.stray(None) {
                let has_it = |part: &&Findings| {
                    part.ratings.iter().flat_map(Tally::counts).any(|it| it.0 == stray)
                };
                let name = &parts.iter().find(has_it).unwrap_or(first).name;
                return Err(Error::Input(message!("{name}: ", (off_scale(stray)))));
            }
            roles.rating_middle = all.middle();
        }
        let misread = |&at: &usize| parts[at].roles.rating_middle != roles.rating_middle;
        let mut lines: Vec<String> = Vec::new();
        for line in parts.iter().flat_map(|part| &part.lines) {
            if !lines.contains(line) {
                lines.push(line.clone());
            }
        }
        Ok(Agreement {
            misread: (0..parts.len()).filter(misread).collect(),
            notices: notices(parts),
            roles,
            lines,
        })
    }
}

/// Each notice once, with the rows of all parts added up.
fn notices(parts: &[Findings]) -> Vec<String> {
    let mut totals: Vec<RowCount> = Vec::new();
    for count in parts.iter().flat_map(|part| &part.counts) {
        match totals
            .iter_mut()
            .find(|total| (&total.before, &total.after) == (&count.before, &count.after))
        {
            Some(total) => total.rows += count.rows,
            None => totals.push(count.clone()),
        }
    }
    let others: BTreeSet<&str> =
        parts.iter().flat_map(|part| &part.notices).map(|notice| &**notice).collect();
    totals
        .iter()
        .map(|total| total.message().to_string())
        .chain(others.into_iter().map(String::from))
        .collect()
}
