//! What must not be left in a file, sent in the clear or put in a message.

use std::process::Command;

use prefrank_store::{Address, Change, Event, Store};

use crate::contract::event;
use crate::postgres::Postgres;

#[test]
fn an_erased_id_leaves_sqlites_files() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::create(&Address::Sqlite(folder.path().join("events.db"))).unwrap();
    let name = |user: usize| format!("person-{user}-");
    for batch in 0..40 {
        let row = |row: usize| Event {
            id: Some(format!("{}{row}", name(row * row % 7))),
            cells: Some(name(row * row % 7).repeat(row % 5 * 200)),
            ..event(&name(row * row % 7), "a")
        };
        store.write(&[Change::Events((batch * 50..batch * 50 + 50).map(row).collect())]).unwrap();
    }
    let is_on_disk = |text: &str| {
        let mut files = folder.path().read_dir().unwrap().map(|file| file.unwrap().path());
        files.any(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text))
    };
    for user in [1, 2, 4, 0].map(name) {
        assert!(is_on_disk(&user));
        store.write(&[Change::Erasure(user.clone())]).unwrap();
        store.purge().unwrap();
        assert!(!is_on_disk(&user), "{user}");
    }
}

#[test]
fn sslmode_is_honoured_and_no_failure_names_the_password() {
    let postgres = Postgres::start();
    let connects = |address: String| match Store::create(&Address::parse(address).unwrap().unwrap())
    {
        Ok(_) => true,
        Err(error) => {
            assert!(!error.to_string().contains("s3cret"), "{error}");
            false
        }
    };
    let with = |options: &str| connects(format!("{}?{options}", postgres.address()));
    assert!(with("sslmode=prefer") && !with("sslmode=require"));
    assert!(!connects(postgres.address().replace("s3cret", "s3cret2")));

    for name in ["server", "other"] {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
                       -subj /CN=localhost -addext subjectAltName=DNS:localhost \
                       -addext basicConstraints=critical,CA:FALSE";
        let request = format!("{request} -keyout {name}.key -out {name}.crt");
        let mut openssl = Command::new("openssl");
        let made = openssl.args(request.split_whitespace()).current_dir(postgres.path("")).output();
        assert!(made.unwrap().status.success());
    }
    postgres.run("stop");
    postgres.run("start");
    let rooted = |mode: &str, root: &str| {
        format!("sslmode={mode}&sslrootcert={}", postgres.path(root).display())
    };
    assert!(with("sslmode=require") && !with("sslmode=verify-full"));
    assert!(!with(&rooted("require", "other.crt")) && !with(&rooted("verify-full", "server.crt")));
    assert!(with(&format!("host=localhost&{}", rooted("verify-full", "server.crt"))));
    assert!(with(&rooted("verify-ca", "server.crt")));
}
