//! The trained weights that are compiled into the binary. pretrained/README.md describes them.

pub const FORECAST: &str = include_str!("../pretrained/default/forecast.json");
