//! Internal to paperdeck, with no stable API: finds, loads and runs every summariser, built in or
//! trained.

mod encoding;
mod error;
mod locate;
mod model;
pub mod runs;
mod stored;
mod summariser;

pub use encoding::{Cuts, Limits, encode_examples, encode_sources};
pub use error::SystemError;
pub use locate::{locate, locate_one};
pub use model::{Loader, Model};
pub use runs::{Models, find_models};
pub use stored::{
    Found, InputUnit, ModelKind, Preprocessing, Reading, Retriever, StoredRetriever, StoredScorer,
    VectorCache,
};
pub use summariser::{Choice, DeckPart, Layout, Options, Purpose, Slot, System};
