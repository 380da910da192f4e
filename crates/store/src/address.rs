use std::fmt;
use std::path::{Path, PathBuf};

use prefrank::{Error, Result};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

const POSTGRES: [&str; 2] = ["postgres://", "postgresql://"];

/// Where a database is. It is displayed without its password.
#[derive(Clone)]
pub enum Address {
    /// `sqlite:FILE`
    Sqlite(PathBuf),
    /// `postgres://USER@HOST/DATABASE`. libpq's variables and `~/.pgpass` fill what it leaves out.
    Postgres(Box<PgConnectOptions>),
}

impl Address {
    /// `None` if `text` is no address, but a file's name.
    pub fn parse(text: impl AsRef<Path>) -> Result<Option<Self>> {
        let Some(text) = text.as_ref().to_str() else { return Ok(None) };
        if let Some(file) = text.strip_prefix("sqlite:") {
            return match file.trim_prefix("//") {
                "" | ":memory:" => Err(Error::usage("name a file, as in sqlite:events.db")),
                file => Ok(Some(Self::Sqlite(file.into()))),
            };
        }
        let is_postgres = POSTGRES.iter().any(|scheme| text.starts_with(scheme));
        is_postgres.then(|| postgres(text).map(|it| Self::Postgres(Box::new(it)))).transpose()
    }

    /// The file of an embedded database.
    pub fn file(&self) -> Option<&Path> {
        if let Self::Sqlite(file) = self { Some(file) } else { None }
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::input(format!("{self}: {cause}"))
    }
}

fn postgres(text: &str) -> Result<PgConnectOptions> {
    // A parser's own message may quote the text.
    let wrong = || {
        Error::usage(
            "the address is not of the form postgres://USER@HOST:PORT/DATABASE?sslmode=MODE; \
             a password is best given as PGPASSWORD",
        )
    };
    // After a bare `/`, `?` or `#` in a password, its parts would pass for a host and a database.
    let rest = text.split_once("://").map_or(text, |parts| parts.1);
    if rest.find(['/', '?', '#']).is_some_and(|end| {
        rest[end..].contains('@') && rest[..end].contains(':') && !rest[..end].contains('@')
    }) {
        return Err(wrong());
    }
    let options: PgConnectOptions = text.parse().map_err(|_| wrong())?;
    // sqlx passes over a misspelt mode, and verifies nothing under `require`. libpq refuses the
    // one, and under the other verifies by a root certificate if it is given one.
    if std::env::var("PGSSLMODE").is_ok_and(|mode| mode.parse::<PgSslMode>().is_err()) {
        return Err(Error::usage(
            "PGSSLMODE is not one of PostgreSQL's modes, such as verify-full",
        ));
    }
    let has_root = text.contains("sslrootcert=") || std::env::var_os("PGSSLROOTCERT").is_some();
    Ok(match options.get_ssl_mode() {
        PgSslMode::Require if has_root => options.ssl_mode(PgSslMode::VerifyCa),
        _ => options,
    })
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sqlite(file) => write!(out, "sqlite:{}", file.display()),
            Self::Postgres(options) => {
                let (user, database) = (options.get_username(), options.get_database());
                let (host, port) = (options.get_host(), options.get_port());
                write!(out, "postgres://{user}@{host}:{port}/{}", database.unwrap_or(user))
            }
        }
    }
}

/// `text` with each PostgreSQL address cut to its scheme, unless it plainly has no password. It is
/// for messages that quote an argument which was given in the wrong place.
pub fn without_passwords(text: &str) -> String {
    let cut = |word: &str| {
        let scheme = POSTGRES.iter().find_map(|scheme| Some(word.find(scheme)? + scheme.len()));
        let has_password = |rest: &str| {
            rest.contains("password=") || rest.rsplit_once('@').is_some_and(|it| it.0.contains(':'))
        };
        match scheme.filter(|&end| has_password(&word[end..])) {
            Some(end) => format!("{}...{}", &word[..end], &word[word.trim_end().len()..]),
            None => word.to_owned(),
        }
    };
    text.split_inclusive(char::is_whitespace).map(cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_password_is_shown() {
        for text in [
            "postgres://ann:s3cret@db:5/shop",
            "postgresql://ann@db:5/shop?password=s3cret",
            "postgres://ann:12/s3cret@db:5/shop",
            "postgres://ann:s3cret@db:port/shop",
            "postgres://ann:s3cret@db:5/shop?sslmode=s3cret",
        ] {
            let shown = match Address::parse(text) {
                Ok(address) => address.unwrap().to_string(),
                Err(error) => error.to_string(),
            };
            assert!(!shown.contains("s3cret"), "{shown}");
            assert!(without_passwords(&format!("no '{text}' here")).ends_with("://... here"));
        }
        assert_eq!(without_passwords("postgres://ann@db:5/a: b"), "postgres://ann@db:5/a: b");
    }

    #[test]
    fn a_file_is_no_address() {
        assert!(Address::parse("logs/sqlite:a.csv").unwrap().is_none());
        assert!(Address::parse("sqlite:").is_err() && Address::parse("sqlite::memory:").is_err());
        let file = |text| Address::parse(text).unwrap().unwrap().file().unwrap().to_owned();
        assert_eq!([file("sqlite:a.db"), file("sqlite:///a.db")], ["a.db", "/a.db"].map(Path::new));
    }
}
