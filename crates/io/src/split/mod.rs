//! A log's rows, parted into a training and a test side.

mod parts;

use std::io;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatchReader;
use prefrank::settings::Validation;
use prefrank::{Error, Result, Split, message};
use serde::{Deserialize, Serialize};

use crate::output::{privacy_of, write_file};
use crate::source::files::Input;
use crate::{LogReader, Reading, Report, check_destination};
use parts::Parts;

/// What the user chose of a split.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct SplitOptions {
    /// `time`, `last` (each user's last event) or `random` [default: as `fit` validates]
    #[cfg_attr(feature = "clap", arg(long, visible_alias = "validation"))]
    #[cfg_attr(feature = "clap", arg(value_name = "METHOD", hide_possible_values = true))]
    pub by: Option<Validation>,
    /// The share of the positives to hold out by `time` or `random` [default: 0.2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub test_share: Option<f64>,
    /// Starts the draws of `random`
    #[cfg_attr(feature = "clap", arg(long))]
    pub seed: Option<u64>,
}

impl SplitOptions {
    fn split(&self) -> Result<Split> {
        Split::asked(self.by, self.test_share, self.seed)
    }

    /// The method, which rows are held out and how many, unless that is none or all.
    fn apply(
        &self,
        Reading { log, report }: &mut Reading,
    ) -> Result<(Validation, Vec<bool>, usize)> {
        let (by, held_out) = self.split()?.held_out(log)?;
        let test_rows = held_out.iter().filter(|&&held| held).count();
        if test_rows == 0 || test_rows == held_out.len() {
            return Err(Error::Input(message!(
                "a split by `{by}` leaves one side of this log empty; choose another ",
                [by],
                " or ",
                [test_share]
            )));
        }
        if self.test_share.is_some() && by == Validation::Last {
            report.notices.push(Split::share_unused());
        }
        if self.seed.is_some() && by != Validation::Random {
            report.notices.push(message!([seed], " had no effect: only ", [by], " random draws"));
        }
        Ok((by, held_out, test_rows))
    }
}

/// What [`split_files`] did.
#[derive(Debug)]
pub struct SplitFiles {
    /// How the log was read.
    pub report: Report,
    /// How rows were held out.
    pub by: Validation,
    /// The training file and the test file, each with its number of rows.
    pub files: [(PathBuf, usize); 2],
}

/// Splits an Arrow table. Returns how it was read and split, and the numbers of its training rows
/// and of its test rows, from 0. Rows that the log skips are in neither.
pub fn split_arrow(
    reader: &LogReader,
    batches: impl RecordBatchReader + Send,
    options: &SplitOptions,
) -> Result<(Report, Validation, [Vec<u64>; 2])> {
    let (mut reading, spans) = reader.read_batches(batches)?;
    let (by, held_out, _) = options.apply(&mut reading)?;
    let rows = |side| {
        let rows = (0..held_out.len()).filter(|&row| held_out[row] == side);
        rows.map(|row| spans[0].lines.line(row) - 1).collect()
    };
    Ok((reading.report, by, [false, true].map(rows)))
}

/// Writes `train` and `test` files into `folder`: Parquet or JSON Lines if all of the log is, and
/// otherwise text with the first file's delimiter. Rows that the log skips go into neither.
pub fn split_files(
    reader: &LogReader,
    paths: &[impl AsRef<Path>],
    options: &SplitOptions,
    folder: &Path,
) -> Result<SplitFiles> {
    options.split()?;
    let inputs =
        reader.tables(paths)?.into_iter().map(Input::repeatable).collect::<Result<Vec<_>>>()?;
    let (mut reading, spans) = reader.read_inputs(&inputs)?;
    let (by, held_out, test_rows) = options.apply(&mut reading)?;

    let parts = Parts { reader, inputs: &inputs, spans: &spans, held_out: &held_out };
    let [train, test] =
        ["train", "test"].map(|name| folder.join(name).with_extension(parts.extension()));
    prefrank::create_folder(folder)?;
    [&train, &test].into_iter().try_for_each(|path| check_destination(path, paths))?;
    let privacy = privacy_of(paths);
    write_file(&train, privacy, |train| {
        write_file(&test, privacy, |test| parts.write([train, test])).map_err(io::Error::other)
    })?;
    let files = [(train, held_out.len() - test_rows), (test, test_rows)];
    Ok(SplitFiles { report: reading.report, by, files })
}
