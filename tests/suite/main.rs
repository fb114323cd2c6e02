//! End-to-end tests, as one target so that they link once.

mod api;
mod checkpoints;
mod data;
mod hub;
mod inference;
mod network;
mod parity;
mod real;
mod scoring;
mod server;
mod slides;
mod support;
mod training;
mod versions;
