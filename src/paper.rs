//! A paper that has been read, and the deck that a summariser's bullets make of it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use paperdeck_data::{Document, Figure, Kind, RankedBullets, Rules};
use paperdeck_decks::{Composed, Cropper, Deck, Length, compose, compose_to_titles};
use paperdeck_readers::{Reader, Source, crop};
use rayon::prelude::*;

#[derive(Clone, Debug)]
pub struct Paper {
    pub document: Document,
    source: Source,
    pdf: Pdf,
}

/// What the figures are cropped from.
#[derive(Clone, Debug)]
enum Pdf {
    None,
    /// Read again when it is needed, so that a folder of papers is not held in memory.
    File,
    Held(Arc<Vec<u8>>),
}

impl Paper {
    pub fn of(bytes: Vec<u8>, source: &Source, reader: &Reader) -> Result<Self> {
        let loaded = reader.read_text(bytes, source.name(), Kind::Paper)?;
        let pdf = match loaded.pdf {
            None => Pdf::None,
            Some(_) if source.name().is_file() => Pdf::File,
            Some(bytes) => Pdf::Held(bytes),
        };
        Ok(Self {
            document: loaded.document,
            source: source.clone(),
            pdf,
        })
    }

    /// A deck with no bullet at all is an error.
    pub fn deck(&self, ranked: &RankedBullets, rules: Rules, length: Length) -> Result<Deck> {
        self.composed(|cropper| compose(&self.document, ranked, rules, length, cropper))
    }

    /// A slide for each title, from the bullets that are offered for it.
    pub fn deck_to_titles(
        &self,
        offers: &[(String, RankedBullets)],
        rules: Rules,
        length: Length,
    ) -> Result<Deck> {
        self.composed(|cropper| compose_to_titles(&self.document, offers, rules, length, cropper))
    }

    fn composed(&self, compose: impl Fn(Option<Cropper<'_>>) -> Composed) -> Result<Deck> {
        let cropper: Cropper<'_> = &|figures| self.crop(figures);
        let Composed { deck, warnings } =
            compose((!matches!(self.pdf, Pdf::None)).then_some(cropper));
        for warning in warnings {
            log::warn!("{}: {warning}", self.source.name().display());
        }
        ensure!(
            !deck.slides.is_empty(),
            "the deck is empty: no section has one of the model's topics (see `paperdeck parse`), or the model wrote no text"
        );
        Ok(deck)
    }

    fn crop(&self, figures: &[&Figure]) -> Vec<Result<Vec<u8>, String>> {
        let pdf = match &self.pdf {
            Pdf::Held(bytes) => Ok(bytes.clone()),
            _ => self.source.bytes().map(Arc::new),
        };
        let cropped = figures.par_iter().map(|figure| {
            let pdf = pdf
                .as_ref()
                .map_err(|_| "is in a file that can no longer be read")?;
            crop(
                pdf,
                figure.page.unwrap_or(0),
                figure.region.unwrap_or_default(),
            )
        });
        cropped.collect()
    }
}
