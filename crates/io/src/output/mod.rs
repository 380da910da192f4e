//! Results on their way out.

mod destination;
mod frame;
mod table;
pub(crate) mod text;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use arrow_schema::SchemaRef;
pub use destination::{check_destination, check_model_destination};
pub(crate) use destination::{privacy_of, write_file};
pub use frame::Frame;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use prefrank::{Error, Result, message};
pub use table::printable;

/// How results are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns
    Table,
    /// Comma-separated, with formulas guarded
    Csv,
    /// Tab-separated, likewise
    Tsv,
    /// One array of objects
    Json,
    /// One object a line
    Jsonl,
    /// Apache Parquet
    Parquet,
}

/// Where results go: by default standard output, as a table on a terminal and as CSV otherwise.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(about = None, long_about = None))]
#[cfg_attr(feature = "clap", command(next_help_heading = "Output"))]
pub struct Output {
    /// Write to a .csv, .tsv, .json, .jsonl or .parquet file
    #[cfg_attr(feature = "clap", arg(short = 'o', long = "output", value_name = "FILE"))]
    pub file: Option<PathBuf>,
    /// By default a table on a terminal, and CSV otherwise
    #[cfg_attr(feature = "clap", arg(long))]
    pub format: Option<Format>,
}

impl Output {
    /// A file in the format that its extension names. It is replaced atomically.
    pub fn to_file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), format: None }
    }

    /// Refuses an output that cannot be written, or that would replace one of `inputs`.
    pub fn check(&self, inputs: &[impl AsRef<Path>]) -> Result<()> {
        self.path().map_or(Ok(()), |path| check_destination(path, inputs))?;
        self.chosen_format().map(drop)
    }

    /// Writes `frames` as they come. All have the columns of the first, which may have no row.
    pub fn write<'a>(&self, frames: impl IntoIterator<Item = Result<Frame<'a>>>) -> Result<()> {
        self.write_each(&mut frames.into_iter())
    }

    /// Not generic, so that no caller compiles the writers again.
    fn write_each<'a>(&self, frames: &mut dyn Iterator<Item = Result<Frame<'a>>>) -> Result<()> {
        let format = self.chosen_format()?;
        let frames = frames.map(|frame| frame.map_err(io::Error::other));
        if let Some(path) = self.path() {
            return write_file(path, Default::default(), |file| write_frames(file, format, frames));
        }
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
        let written = write_frames(&mut out, format, frames).and_then(|()| out.flush());
        written.map_err(Error::at("standard output")).map_err(destination::unwrapped)
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|&path| path != Path::new("-"))
    }

    fn chosen_format(&self) -> Result<Format> {
        let Some(path) = self.path() else {
            return match (self.format, io::stdout().is_terminal()) {
                (Some(Format::Parquet), true) => {
                    Err(Error::usage("Parquet is not for a terminal; give -o FILE"))
                }
                (format, terminal) => {
                    Ok(format.unwrap_or(if terminal { Format::Table } else { Format::Csv }))
                }
            };
        };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let named = match extension.as_str() {
            "csv" => Some(Format::Csv),
            "tsv" => Some(Format::Tsv),
            "json" => Some(Format::Json),
            "jsonl" | "ndjson" => Some(Format::Jsonl),
            "parquet" => Some(Format::Parquet),
            _ => None,
        };
        let problem = match (self.format, named) {
            (Some(Format::Json), Some(Format::Jsonl)) => return Ok(Format::Jsonl),
            (Some(given), Some(named)) if given != named => {
                message!("its extension and ", [format], " disagree")
            }
            (Some(format), _) | (_, Some(format)) => return Ok(format),
            _ if matches!(extension.as_str(), "" | "txt") => return Ok(Format::Csv),
            _ => message!(
                "end its name in .csv, .tsv, .json, .jsonl or .parquet, or give ",
                [format]
            ),
        };
        Err(Error::Usage(message!((path.display().to_string()), ": ", problem)))
    }
}

fn write_frames<'a>(
    out: &mut (dyn Write + Send),
    format: Format,
    mut frames: impl Iterator<Item = io::Result<Frame<'a>>>,
) -> io::Result<()> {
    match format {
        Format::Table => {
            let mut widths = Vec::new();
            frames.try_for_each(|frame| table::write(out, &frame?, &mut widths))
        }
        Format::Csv | Format::Tsv => {
            let delimiter = if format == Format::Csv { b',' } else { b'\t' };
            frames
                .enumerate()
                .try_for_each(|(at, frame)| text::write_csv(out, &frame?, delimiter, at == 0))
        }
        Format::Json | Format::Jsonl => {
            let [first, between, last, nothing] = if format == Format::Json {
                ["[\n", ",\n", "\n]\n", "[]\n"]
            } else {
                ["", "\n", "\n", ""]
            };
            let mut rows = 0;
            for frame in frames {
                let frame = frame?;
                text::write_json(out, &frame, if rows == 0 { first } else { between }, between)?;
                rows += frame.rows();
            }
            out.write_all(if rows == 0 { nothing } else { last }.as_bytes())
        }
        Format::Parquet => {
            let Some(first) = frames.next().transpose()?.map(|frame| frame.to_arrow()) else {
                return Ok(());
            };
            let mut writer = parquet_writer(out, first.schema())?;
            writer.write(&first)?;
            frames.try_for_each(|frame| io::Result::Ok(writer.write(&frame?.to_arrow())?))?;
            Ok(writer.close().map(drop)?)
        }
    }
}

pub(crate) fn parquet_writer<W: Write + Send>(
    out: W,
    schema: SchemaRef,
) -> io::Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(ArrowWriter::try_new(out, schema, Some(properties))?)
}
