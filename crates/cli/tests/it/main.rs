//! Drives the real binary.

mod asking;
mod evaluating;
mod files;
mod fitting;
mod funnel;
mod harness;
