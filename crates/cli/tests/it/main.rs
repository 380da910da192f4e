//! Drives the real binary.

mod asking;
mod client;
mod comparing;
mod evaluating;
mod files;
mod fitting;
mod funnel;
mod fuzz;
mod gpu;
mod harness;
mod serving;
mod updating;
