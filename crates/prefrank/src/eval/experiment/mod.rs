//! An A/B test, with the user as the unit.

mod sample;

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::Figure;
use super::bootstrap::Estimate;
use crate::data::log::{Labels, Log};
use crate::{Error, Observer, Result, message};
use sample::Sample;

/// The chance that any of the looks at an interval misses.
const ALPHA: f64 = 0.05;
/// A split is lopsided if chance gives one as far off less often than this (Kohavi et al. 2020).
const LOPSIDED: f64 = 0.001;
/// What logs call the variant that the other is held against.
const CONTROLS: [&str; 8] =
    ["a", "control", "ctrl", "baseline", "original", "default", "old", "holdout"];

/// How to judge an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct Experiment {
    /// The column that says which variant served a row
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "COLUMN", default_value_t = Self::default().variant_col)
    )]
    pub variant_col: String,
    /// The share of users that b was meant to get
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHARE", default_value_t = Self::default().variant_share)
    )]
    pub variant_share: f64,
    /// How often you may look at the result and act on it; 1 gives the usual, narrower intervals
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "N", default_value_t = Self::default().looks)
    )]
    pub looks: u16,
    /// Say how many more users it takes to show a lift of this share
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHARE", default_value_t = Self::default().lift)
    )]
    pub lift: f64,
}

impl Default for Experiment {
    fn default() -> Self {
        Self { variant_col: "variant".into(), variant_share: 0.5, looks: 30, lift: 0.05 }
    }
}

/// What one user did from their first row with a variant on.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// That row's time and variant.
    first: Option<(i64, usize)>,
    has_both: bool,
    clicks: f64,
    top_grades: f64,
    weight: f64,
}

impl Experiment {
    /// The figures of the variants `a` and `b`, and of their `difference`, b less a. `log` has
    /// [the variants](Self::variant_col) as its first context column.
    pub fn measure(&self, log: &Log, observer: &dyn Observer) -> Result<Vec<Figure>> {
        self.check()?;
        let log = &*log.distinct(|_, _| false).0;
        let labels = log.context.first().map(|column| &column.values);
        let variants = variants(labels.unwrap_or(&Labels::default()), observer)?;
        let (tallies, has_stages) = tallies(log, &variants, observer);
        let arms = [0, 1].map(|arm| {
            Vec::from_iter(tallies.iter().filter(|it| it.first.is_some_and(|first| first.1 == arm)))
        });
        let users = arms.each_ref().map(Vec::len);
        if users.iter().any(|&users| users < 2) {
            let [a, b] = users;
            return Err(Error::input(format!(
                "each variant needs two users or more; a has {a}, and b {b}"
            )));
        }
        self.check_split(users, observer);

        // A name, whether the log has it, the most that it can be, and a user's value.
        type Metric = (&'static str, bool, f64, fn(&Tally) -> f64);
        let metrics: [Metric; 4] = [
            ("clicks_per_user", true, f64::MAX, |it| it.clicks),
            ("clicking_share", true, 1.0, |it| it.clicks.min(1.0)),
            ("top_grades_per_user", has_stages, f64::MAX, |it| it.top_grades),
            ("weight_per_user", log.weights.is_some(), f64::MAX, |it| it.weight),
        ];
        let count = |(name, users)| Figure::new(name, "users", Estimate::exactly(users as f64));
        let mut figures = Vec::from_iter(["a", "b"].into_iter().zip(users).map(count));
        // By Bonferroni's bound, which holds however a user's days depend on one another.
        let alpha = ALPHA / f64::from(self.looks);
        for (metric, _, most, value) in metrics.into_iter().filter(|metric| metric.1) {
            let [a, b] = arms
                .each_ref()
                .map(|arm| Sample::of(&Vec::from_iter(arm.iter().copied().map(value))));
            figures.push(Figure::new("a", metric, a.interval(&b, alpha, most)));
            figures.push(Figure::new("b", metric, b.interval(&a, alpha, most)));
            figures.push(Figure::new("difference", metric, b.less(&a, alpha)));
            let more = b.more_users(&a, self.lift, alpha).map(Estimate::exactly);
            figures.extend(
                more.map(|more| {
                    Figure::new("difference", format!("more_users_for_{metric}"), more)
                }),
            );
        }
        figures.sort_by(|a, b| a.model.cmp(&b.model));
        self.tell_terms(observer);
        Ok(figures)
    }

    fn check(&self) -> Result<()> {
        let Self { variant_share, looks, lift, .. } = *self;
        let fault = if !(variant_share > 0.0 && variant_share < 1.0) {
            message!([variant_share], " must be above 0 and below 1, not {variant_share}")
        } else if looks == 0 {
            message!([looks], " must be at least 1")
        } else if !(lift > 0.0 && lift <= 1.0) {
            message!([lift], " is a share above 0 and at most 1, as in 0.05 for 5%, and not {lift}")
        } else {
            return Ok(());
        };
        Err(Error::Usage(fault))
    }

    fn check_split(&self, [a, b]: [usize; 2], observer: &dyn Observer) {
        let (share, users, b) = (self.variant_share, (a + b) as u64, b as u64);
        let split = Binomial::new(share, users).expect("the share has been checked");
        if 2.0 * split.cdf(b).min(split.sf(b - 1)) < LOPSIDED {
            observer.tell(message!(
                "warning: the split is lopsided: b has {b} of {users} users, too far from a share \
                 of {share} for chance. Unless another ",
                [variant_share],
                " was meant, users are lost or assigned unevenly, and the figures cannot be trusted"
            ));
        }
    }

    fn tell_terms(&self, observer: &dyn Observer) {
        let (looks, percent) = (self.looks, (100.0 * self.lift) as f32);
        observer.tell(match looks {
            1 => message!(
                "the 95% intervals are for one look, at a time fixed beforehand; they are not \
                 valid if you look every day, for which give ",
                [looks]
            ),
            _ => message!(
                "the 95% intervals stay valid if you look every day, up to {looks} times; ",
                [looks],
                " sets that"
            ),
        });
        observer.tell(message!(
            "more_users are those that it still takes to show a lift of {percent}% four times in \
             five; ",
            [lift],
            " sets that"
        ));
    }
}

/// Each row's variant, if it has one: 0 for a and 1 for b.
fn variants(labels: &Labels, observer: &dyn Observer) -> Result<Vec<Option<usize>>> {
    let folded: Vec<String> = labels.ids().iter().map(str::to_lowercase).collect();
    let mut names: Vec<&str> = folded.iter().map(String::as_str).collect();
    names.sort_by_key(|name| (!CONTROLS.contains(name), *name));
    names.dedup();
    let [a, b] = names[..] else {
        let found = crate::model::first_few(names.iter()).unwrap_or("none".into());
        return Err(Error::input(format!(
            "an experiment has two variants, and the log has {found}"
        )));
    };
    if [a, b] != ["a", "b"] {
        observer.notice(&format!("a is {a:?}, and b is {b:?}"));
    }
    Ok(labels
        .codes()
        .iter()
        .map(|&code| Some(usize::from(folded.get(code as usize)? == b)))
        .collect())
}

/// Each user's tally, and whether some positives are of a lower grade than others.
fn tallies(log: &Log, variants: &[Option<usize>], observer: &dyn Observer) -> (Vec<Tally>, bool) {
    let mut tallies = vec![Tally::default(); log.users.ids().len()];
    let user = |row: usize| log.users.codes()[row] as usize;
    for (row, variant) in variants.iter().enumerate().filter_map(|(row, it)| Some((row, (*it)?))) {
        let (tally, own) = (&mut tallies[user(row)], (log.time(row), variant));
        let first = tally.first.get_or_insert(own);
        tally.has_both |= first.1 != variant;
        if own.0 < first.0 {
            *first = own;
        }
    }
    let counted = (0..log.len())
        .filter(|&row| tallies[user(row)].first.is_some_and(|first| log.time(row) >= first.0));
    let actions: Vec<usize> = counted.filter(|&row| log.grade(row) != 0.0).collect();
    // A click counts though it has no weight, as where the weight is revenue.
    let clicks =
        || actions.iter().copied().filter(|&row| log.grade(row) > 0.0 && log.quantity(row) >= 0.0);
    let top = clicks().map(|row| log.grade(row)).fold(0.0, f32::max);
    for row in clicks() {
        tallies[user(row)].clicks += 1.0;
        tallies[user(row)].top_grades += f64::from(log.grade(row) == top);
    }
    actions.iter().for_each(|&row| tallies[user(row)].weight += f64::from(log.weight(row)));

    if let both @ 1.. = tallies.iter().filter(|tally| tally.has_both).count() {
        observer.notice(&format!(
            "warning: {both} users have rows of both variants, and count under their first; read \
             one experiment at a time"
        ));
    }
    if let bare @ 1.. = actions.iter().filter(|&&row| variants[row].is_none()).count() {
        observer.notice(&format!(
            "{bare} events have no variant, and count under their user's earlier one"
        ));
    }
    let unweighed = clicks().filter(|&row| log.grade(row) == top && log.weight(row) == 0.0);
    if let unweighed @ 1.. = unweighed.count() {
        observer.notice(&format!("{unweighed} events of the top grade have no weight, and add 0"));
    }
    (tallies, clicks().any(|row| log.grade(row) < top))
}
