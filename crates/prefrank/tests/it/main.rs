//! The library as its users call it.

mod auto;
mod contract;
mod evaluate;
mod newcomers;
mod order;
mod pairings;
mod rank;
mod store;
mod world;
