//! The library as its users call it.

mod auto;
mod checkpoints;
mod cluster;
mod conditions;
mod contract;
mod evaluate;
mod explain;
mod format;
mod index;
mod newcomers;
mod order;
mod pairings;
mod rank;
mod slates;
mod store;
mod world;
