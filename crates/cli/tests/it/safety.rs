//! Nothing is lost, and nothing private is laid open.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use prefrank::{Model, Silent, Update};

use crate::harness::{Desk, QUICK, camps};

#[test]
fn what_holds_histories_is_no_wider_than_its_inputs() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("today.csv", "user,item,time\nu0,b1,2026-04-01\n");
    for (input, made) in [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)] {
        std::fs::set_permissions(desk.path("log.csv"), Permissions::from_mode(input)).unwrap();
        for (call, file) in [
            (format!("fit log.csv -o m{input} {QUICK}"), format!("m{input}")),
            (format!("update m{input} today.csv -o n{input}"), format!("n{input}")),
            (format!("update m log.csv -o o{input}"), format!("o{input}")),
            (format!("export m{input} e{input}"), format!("e{input}/users.parquet")),
            (format!("split log.csv -o s{input}"), format!("s{input}/train.csv")),
        ] {
            assert!(
                desk.command_after("umask 022;", &call).output().unwrap().status.success(),
                "{call}"
            );
            assert_eq!(desk.path(&file).metadata().unwrap().mode() & 0o777, made, "{call}");
        }
    }
}

#[test]
fn a_replaced_model_keeps_its_owner() {
    let desk = Desk::fitted(&camps(), "");
    // Only root can give it away; for anyone else it stays their own.
    chown(desk.path("m"), Some(1234), Some(1234)).ok();
    let owner = || desk.path("m").metadata().map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    desk.run("update m log.csv -o m");
    assert_eq!(owner(), before);
}

#[test]
fn an_update_never_undoes_one_that_ended_meanwhile() {
    let desk = Desk::fitted(&camps(), "");
    let without = |model: &Model, user: &str| {
        model
            .update(&Update { remove_users: vec![user.into()], ..Update::default() }, &Silent)
            .unwrap()
    };
    let path = desk.path("m");
    let first = without(&Model::open(&path).unwrap(), "u1");
    first.save(&path).unwrap();
    let second = without(&first, "u2");
    second.save(&path).unwrap();

    desk.write("gone.txt", "u3");
    desk.run("update m --remove-users gone.txt -o m");
    let error = without(&second, "u4").save(&path).unwrap_err();
    assert!(error.to_string().contains("replaced during this update"), "{error}");
    let saved = Model::open(&path).unwrap();
    let kept = ["u1", "u2", "u3", "u4"].map(|user| saved.users().code(user).is_some());
    assert_eq!(kept, [false, false, false, true]);
}

#[test]
fn an_address_is_not_taken_for_a_folder() {
    let desk = Desk::fitted(&camps(), "");
    for call in [
        "fit log.csv -o az://bucket/x",
        "fit log.csv -o n --checkpoint az://bucket/x",
        "export m az://bucket/x",
        "split log.csv -o az:/bucket/x",
        "recommend m --all -o az://bucket/x.csv",
    ] {
        desk.fails(2, call, "give a local path");
    }
    assert!(!desk.path("az:").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn checkpoints_outlast_a_save_that_fails() {
    let desk = Desk::with_log(&camps());
    desk.fails(1, &format!("fit log.csv -o /dev/full --checkpoint kept {QUICK}"), "No space");
    assert!(
        desk.run(&format!("fit log.csv -o m --checkpoint kept {QUICK}"))
            .notices
            .contains("resumes")
    );
    assert_eq!(desk.path("kept").read_dir().unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn rows_beyond_a_memory_cap_are_a_plain_error() {
    let desk = Desk::with_log("");
    let setup = "ulimit -v 300000; yes 1,2 | head -n 100000000 |";
    let ended = desk.command_after(setup, "inspect - --no-header --threads 1").output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("does not fit in memory"));
}
