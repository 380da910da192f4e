//! One contract, which both databases pass.

mod contract;
mod postgres;
mod secrets;
