//! Files that are damaged, in the way, or left half done.

use crate::harness::{Desk, camps};

#[test]
fn a_damaged_model_is_refused() {
    let desk = Desk::fitted(&camps(), "");
    let mut bytes = desk.read("m");
    let middle = bytes.len() / 2;
    desk.write("short", &bytes[..middle]);
    bytes[middle] ^= 1;
    desk.write("flipped", bytes);
    for name in ["short", "flipped", "log.csv"] {
        desk.fails(1, &format!("recommend {name} --all"), "model");
    }
}

#[test]
fn no_command_overwrites_its_input() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("train.csv", camps());
    desk.write("users.csv", "u0\n");
    for call in [
        "fit log.csv -o ./log.csv",
        "fit . -o log.csv",
        "fit log.csv --items train.csv -o train.csv",
        "split train.csv -o .",
        "inspect log.csv -o log.csv",
        "recommend m --all -o m",
        "recommend m --users users.csv -o users.csv",
        "evaluate m log.csv -o log.csv",
    ] {
        desk.fails(2, call, "is an input");
    }
    assert!(
        desk.read("log.csv") == camps().as_bytes() && desk.read("train.csv") == camps().as_bytes()
    );
}

#[test]
fn a_forgotten_output_name_costs_no_log() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("day1.csv", camps());
    for call in ["fit", "tune", "update m"] {
        desk.fails(2, &format!("{call} -o day1.csv log.csv"), "is a table");
    }
    assert!(desk.read("day1.csv") == camps().as_bytes());
    desk.write("model.csv", desk.read("m"));
    desk.run("update m log.csv -o model.csv");
}

#[test]
fn standard_input_serves_one_flag() {
    Desk::fitted(&camps(), "").fails(2, "recommend m --users - --only -", "only once");
}

#[test]
fn the_output_is_checked_before_the_log_is_read() {
    let desk = Desk::with_log("");
    desk.fails(1, "fit log.csv -o nowhere/m", "cannot be written");
    desk.fails(2, "fit log.csv -o .", "folder");
    desk.fails(2, "fit log.csv -o -", "name a file");
    desk.write("kept", "");
    let mut permissions = desk.path("kept").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(desk.path("kept"), permissions).unwrap();
    desk.fails(1, "fit log.csv -o kept", "cannot be written");
}

#[test]
fn exported_vectors_give_the_scores() {
    let desk = Desk::fitted(&camps(), "");
    desk.run("export m out");
    desk.run("export m out");
    let floats = |name: &str, shape: &str| -> Vec<f32> {
        let bytes = desk.read(&format!("out/{name}.npy"));
        let (header, values) = bytes.split_at(128);
        assert!(String::from_utf8_lossy(header).contains(shape) && header.ends_with(b" \n"));
        values.as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)).collect()
    };
    let (users, items) = (floats("user_vectors", "(60, 8)"), floats("item_vectors", "(24, 8)"));
    let dot = |item: &[f32]| item.iter().zip(&users).map(|(a, b)| a * b).sum::<f32>();
    let scores =
        items.chunks(8).zip(floats("item_bias", "(24,)")).map(|(item, bias)| dot(item) + bias);
    let printed: f32 =
        desk.run("recommend m --all -k 1 --include-seen").column("score")[0].parse().unwrap();
    assert!((scores.fold(f32::MIN, f32::max) - printed).abs() < 1e-4);

    desk.run("recommend m --all -o out/items.parquet");
    desk.fails(2, "export m out", "other data");
    desk.write("item_vectors.npy", "someone's own");
    desk.fails(2, "export m .", "other data");
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly() {
    let desk = Desk::fitted(&camps(), "");
    desk.write("many", "u0\n".repeat(20_000));
    for call in
        ["recommend m --users many", "recommend m --all --format parquet", "completions zsh"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = desk.command(call).stdout(writer).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{call}: {ended:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_during_a_write_leaves_only_the_old_files() {
    let desk = Desk::fitted(&camps(), "");
    let old = desk.read("m");
    // Past the limit on a file's size the process is killed, unless it ignores the signal.
    for (setup, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
        for call in ["update m log.csv -o m", "split log.csv -o .", "split - -o . < log.csv"] {
            let script = format!("{setup} ulimit -c 0; ulimit -f 1; exec \"$0\" {call}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_prefrank")]);
            let ended =
                shell.current_dir(desk.path("")).env("TMPDIR", desk.path("")).output().unwrap();
            assert_eq!(ended.status.code(), status, "{call}: {ended:?}");
            assert_eq!(desk.path("").read_dir().unwrap().count(), 2, "{call}");
        }
    }
    assert!(desk.read("m") == old);
    desk.fails(1, "recommend m --all -o /dev/full", "No space left");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_fit_and_leaves_the_old_model() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Stdio;

    use crate::harness::QUICK;

    let desk = Desk::fitted(&camps(), "");
    let old = desk.read("m");
    let endless = QUICK.replace("--factors 8 --epochs 40", "--factors 512 --epochs 1000000");
    let mut command = desk.command(&format!("fit log.csv -o m {endless}"));
    // A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    let listen = || {
        // SAFETY: `signal` with the default action is async-signal-safe.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: `listen` neither allocates nor locks.
    let mut child = unsafe { command.pre_exec(listen) }.stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().starts_with("read ")));
    // SAFETY: the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
    assert!(desk.read("m") == old);
}

#[test]
fn settings_are_read_as_powershell_writes_them() {
    let desk = Desk::with_log(&camps());
    let units = "\u{feff}model = 'cosine'\r\n".encode_utf16();
    desk.write("s.toml", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert!(desk.run("fit log.csv --settings s.toml -o m").notices.contains("\"cosine\""));
}
