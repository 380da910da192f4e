//! The library as its users call it.

mod auto;
mod checkpoints;
mod cluster;
mod conditions;
mod contract;
mod erasure;
mod evaluate;
mod explain;
mod format;
mod index;
mod newcomers;
mod order;
mod pairings;
mod periods;
mod rank;
mod sites;
mod slates;
mod store;
mod time;
mod world;
