use serde::{Deserialize, Serialize};

#[cfg(feature = "clap")]
const DATABASES: &str = "Databases (a log given as sqlite:FILE or postgres://..)";

/// How a file is spelt, where that cannot be told from the file, and which rows of a database are
/// the log. A model never stores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(about = None, long_about = None))]
#[cfg_attr(feature = "clap", command(next_help_heading = "File spelling (rarely needed)"))]
pub struct Dialect {
    /// The character or characters between cells, or `tab` or `space`
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHAR"))]
    pub delimiter: Option<String>,
    /// The log's first line is data: column 1 is the user and column 2 the item
    #[cfg_attr(feature = "clap", arg(long))]
    pub no_header: bool,
    /// The encoding of text that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// day-first, month-first, seconds, milliseconds, microseconds, nanoseconds, excel, or a
    /// pattern such as '%d/%m/%Y %H:%M'
    #[cfg_attr(feature = "clap", arg(long, value_name = "FORMAT"))]
    pub time_format: Option<String>,
    /// The decimal mark, for numbers such as 1,234 that can be read two ways
    #[cfg_attr(feature = "clap", arg(long, value_name = "MARK"))]
    pub decimal: Option<Decimal>,
    /// The sheet of a workbook that holds the log
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// The table or view that holds the log, in place of the event store
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = DATABASES))]
    pub table: Option<String>,
    /// A query that gives the log, in place of the event store; it cannot write
    #[cfg_attr(feature = "clap", arg(long, value_name = "SQL", help_heading = DATABASES))]
    pub query: Option<String>,
    /// Read the store's events from this time on, or from this long ago, as in 1d
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", help_heading = DATABASES))]
    pub since: Option<String>,
    /// Read the store's events before this time, or before this long ago
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", help_heading = DATABASES))]
    pub until: Option<String>,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
