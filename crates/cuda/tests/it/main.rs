//! The kernels against the CPU. They run on the machine's GPU, or without a driver on the mock one.
#![cfg(target_os = "linux")]

mod batches;
mod harness;
#[path = "../mock/mod.rs"]
mod mock;
mod top;
mod triples;
