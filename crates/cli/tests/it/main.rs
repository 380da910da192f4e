//! Drives the real binary.

mod asking;
mod client;
mod comparing;
#[cfg(unix)]
mod connections;
mod evaluating;
mod files;
mod fitting;
mod funnel;
mod fuzz;
mod gpu;
mod harness;
mod reading;
#[cfg(unix)]
mod safety;
mod serving;
mod updating;
