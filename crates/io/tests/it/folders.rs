//! Folders as warehouses write them.

use super::*;

fn users(folder: &Folder, below: &str) -> Result<(String, Vec<String>)> {
    let Reading { log, report } = LogReader::new().read_files(&[folder.path(below)])?;
    Ok((cells(&log.users).concat(), report.notices.iter().map(|it| it.to_string()).collect()))
}

#[test]
fn every_file_is_read_refused_or_named() {
    let folder = Folder::new();
    let names =
        ["000000_0", "_hour=1/x.csv", "license_type=a/y.csv", "part-0.c000", "readme_clicks.csv"];
    for (name, user) in names.into_iter().zip('a'..) {
        folder.file(name, format!("user,item\n{user},i\n"));
    }
    for other in ["_SUCCESS", "README.md", "chart.png", "_temporary/z.csv"] {
        folder.file(other, "no data");
    }
    prefrank::Fit::new(&read(CLEAN)).run().unwrap().save(folder.path("model")).unwrap();
    let (users_read, notices) = users(&folder, "").unwrap();
    assert_eq!((&*users_read, notices.len()), ("abcde", 1));
    assert!(["chart.png", "_temporary", "model"].iter().all(|name| notices[0].contains(name)));
    folder.file("more.csv.bz2", "BZh91AY&SY");
    assert_refused(users(&folder, ""), &["more.csv.bz2", "unpack"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_once() {
    let folder = Folder::new();
    folder.file("log/own/a.csv", "user,item\na,i\n");
    folder.file("far/b.csv", "user,item\nb,i\n");
    for (target, link) in [("far", "log/more"), ("log/own", "log/latest"), ("log", "far/loop")] {
        std::os::unix::fs::symlink(folder.path(target), folder.path(link)).unwrap();
    }
    assert_eq!(users(&folder, "log").unwrap().0, "ab");
}

#[test]
fn a_table_that_keeps_deleted_rows_is_refused() {
    for (mark, kind) in [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/x", "Hudi"),
    ] {
        let folder = Folder::new();
        folder.file("table/data/day=1/a.csv", CLEAN);
        folder.file(&format!("table/{mark}"), "{}");
        for below in ["", "table", "table/data/day=1"] {
            assert_refused(users(&folder, below), &[kind, "export"]);
        }
    }
}
