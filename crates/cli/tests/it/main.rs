//! Drives the real binary.

mod asking;
mod client;
mod comparing;
#[cfg(unix)]
mod connections;
#[cfg(unix)]
mod durability;
mod evaluating;
mod experiment;
mod files;
mod fitting;
mod funnel;
mod fuzz;
mod gpu;
mod harness;
mod live;
#[cfg(unix)]
#[path = "../../../store/tests/it/postgres.rs"]
mod postgres;
mod reading;
#[cfg(unix)]
mod safety;
mod serving;
mod updating;
