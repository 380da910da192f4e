//! `--device cuda`, on the mock driver.
#![cfg(target_os = "linux")]

#[path = "../../../cuda/tests/mock/mod.rs"]
mod mock;

use crate::harness::{Desk, QUICK, camps};

/// The exit status, the results and the notices of a call on the mock `machine`.
fn run(desk: &Desk, machine: &[(&str, &str)], call: &str) -> (i32, String, String) {
    let mut command = desk.command(call);
    let done = command.env("LD_LIBRARY_PATH", &*mock::FOLDER).envs(machine.iter().copied());
    let done = done.output().unwrap();
    let [results, notices] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
    (done.status.code().expect(&notices), results, notices)
}

#[test]
fn a_settings_file_can_name_the_device_and_the_model_does_not_hold_it() {
    let desk = Desk::with_log(&camps());
    desk.write("gpu.toml", "device = 'cuda'");
    let fit = format!("fit log.csv -o m {QUICK} --settings gpu.toml");
    assert!(!run(&desk, &[], &format!("{fit} --device cpu")).2.contains("GPU"));
    let (status, _, notices) = run(&desk, &[], &fit);
    assert!(status == 0 && notices.contains("fitting mf on the GPU (mock card)"), "{notices}");
    assert!(!notices.contains("device") && !desk.read("m").windows(4).any(|word| word == b"cuda"));

    let lists = desk.run("recommend m --all -k 3").results;
    assert_eq!(run(&desk, &[], "recommend m --all -k 3 --device cuda").1, lists);
    assert_eq!(desk.run("recommend m --user u0 -k 3").sorted("item"), ["a10", "a11", "a9"]);
}

#[test]
fn auto_and_compare_say_what_runs_where() {
    let desk = Desk::with_log(&camps());
    let notices = run(&desk, &[], "fit log.csv -o m --validation none --device cuda").2;
    let said = "fitting mf on the GPU (mock card); trending, rp3beta, transitions on the CPU";
    assert!(notices.contains(said), "{notices}");
    let compare = "compare log.csv --model mf,als --epochs 2 --validation none --device cuda";
    let notices = run(&desk, &[], compare).2;
    assert!(notices.contains("mf: fitting mf on the GPU"), "{notices}");
    assert!(notices.contains("als: it has no kernel, so it is fitted on the CPU"), "{notices}");
}

#[test]
fn an_unfit_machine_is_refused_before_training() {
    let desk = Desk::with_log(&camps());
    for (name, value, words) in [
        ("MOCK_DRIVER", "11080", "CUDA 12.1 or later (release 530), and this one is for 11.8"),
        ("MOCK_CARDS", "0", "the driver finds none"),
        ("MOCK_CAPABILITY", "70", "7.5 or later, and the mock card has 7.0"),
        ("MOCK_MEMORY", "9000", "too little memory"),
    ] {
        let call = format!("fit log.csv -o m {QUICK} --device cuda");
        let (status, _, notices) = run(&desk, &[(name, value)], &call);
        assert!(status == 1 && notices.contains(words) && !desk.path("m").exists(), "{notices}");
    }
    if !std::path::Path::new("/dev/nvidiactl").exists() {
        desk.fails(1, "fit log.csv -o m --device cuda", "--device cuda needs");
    }
}

#[test]
fn what_has_no_kernel_is_refused() {
    let desk = Desk::fitted(&camps(), "");
    desk.run("fit log.csv -o links --model rp3beta");
    desk.write("items.csv", "item,kind\na0,x\na1,x\nb0,y\nb1,y\n");
    for (call, words) in [
        ("fit log.csv -o n --model gru", "--model gru"),
        ("fit log.csv -o n --model popularity", "--model popularity"),
        ("fit log.csv -o n --loss warp", "--loss warp"),
        ("fit log.csv -o n --model mf --negatives adaptive", "--negatives adaptive"),
        ("fit log.csv -o n --model mf --items items.csv", "--attributes true"),
        ("tune log.csv -o n.toml --model ease", "--model ease"),
        ("recommend links --all", "this model (rp3beta), which has no factors"),
        ("recommend m --all --diversity 0.3", "--diversity"),
        ("recommend m --all -k 1025", "lists of more than 1024"),
    ] {
        let (status, _, notices) = run(&desk, &[], &format!("{call} --device cuda"));
        assert!(status == 2 && notices.contains(&format!("no kernel for {words}")), "{notices}");
    }
}
