//! End-to-end tests, as one target so that they link once.

mod adapters;
mod api;
mod checkpoints;
mod collect;
mod damage;
mod data;
mod decks;
mod documents;
mod hub;
mod inference;
mod network;
mod parity;
mod pdf;
mod precision;
mod real;
mod real_documents;
mod resume;
mod scoring;
mod selection;
mod server;
mod slides;
mod support;
mod training;
mod versions;
mod web;
