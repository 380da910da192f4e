//! Drives the real binary.

mod asking;
mod comparing;
mod evaluating;
mod files;
mod fitting;
mod funnel;
mod harness;
mod updating;
