//! End-to-end tests, as one target so that they link once.

mod adapters;
mod api;
mod checkpoints;
mod data;
mod hub;
mod inference;
mod network;
mod parity;
mod precision;
mod real;
mod resume;
mod scoring;
mod selection;
mod server;
mod slides;
mod support;
mod training;
mod versions;
