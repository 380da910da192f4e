//! The library as its users call it.

mod auto;
mod checkpoints;
mod cluster;
mod conditions;
mod contract;
mod erasure;
mod evaluate;
mod experiment;
mod explain;
mod explore;
mod format;
mod index;
mod live;
mod newcomers;
mod order;
mod pairings;
mod periods;
mod rank;
mod rules;
mod sites;
mod slates;
mod store;
mod time;
mod world;
