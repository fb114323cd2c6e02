//! Turns scientific papers into slides, and fine-tunes the models that write them.
//!
//! ```
//! use paperdeck::{Paper, Summariser, Variant};
//!
//! let paper = Paper::read("examples/papers/compost.json")?;
//! let deck = Summariser::load("default")?.deck(&paper)?;
//! assert!(deck.to_markdown().contains("## Method"));
//!
//! let scores = paperdeck::rouge(&deck.text(), "Sensors tell when to turn compost", Variant::Standard);
//! assert!(scores.rouge1.recall > 0.5);
//! # Ok::<(), paperdeck::Error>(())
//! ```
//!
//! This crate's documented items are the supported API. Warnings go to the [`log`] crate.
#![warn(missing_docs)]

mod api;
mod builtin;
#[doc(hidden)]
pub mod cli;
mod paper;
mod prediction;
mod reproduce;
mod scoring;
mod training;
mod wrong_call;

pub use api::{Deck, Error, Paper, Summariser, Training, rouge};
pub use paperdeck_data::Topic;
pub use paperdeck_eval::{Score, Scores, Variant};
