//! The default system: the forecast chooses sentences and their wordings, and a deck is laid out.

use std::path::Path;

use anyhow::Result;
use paperdeck_checkpoints::pretrained;
use paperdeck_data::{Document, Rules, Summary};
use paperdeck_decks::{Length, Material, compose, wordings};
use paperdeck_extract::{Forecast, Pool, Worded};

#[derive(Debug)]
pub struct Forecaster(Forecast);

impl Forecaster {
    pub fn built_in() -> Self {
        Self(serde_json::from_str(pretrained::FORECAST).expect("the built-in forecast is valid"))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self(Forecast::load(folder)?))
    }

    fn ranking(&self, paper: &Document, rules: Rules) -> (Pool, Vec<Worded>) {
        let pool = Pool::whole(paper, rules);
        let ranking = self.0.ranking(&pool, wordings);
        (pool, ranking)
    }

    pub fn material(&self, paper: &Document, rules: Rules) -> Material {
        let (pool, ranking) = self.ranking(paper, rules);
        Material {
            usual_words: Some(self.0.words(&pool)),
            spreads_abstract: true,
            ..super::ranking::material(&pool, &ranking)
        }
    }

    /// What there is to say under each of `titles`.
    pub fn offers(&self, paper: &Document, rules: Rules, titles: &[&str]) -> Vec<Material> {
        let (pool, ranking) = self.ranking(paper, rules);
        super::ranking::offers(paper, &pool, &ranking, titles)
    }

    /// The bullets that `slides` shows.
    pub fn summary(&self, paper: &Document, rules: Rules) -> Summary {
        let material = self.material(paper, rules);
        let deck = compose(paper, &material, rules, Length::default(), None).deck;
        let mut summary = Summary::default();
        for slide in deck.slides {
            if let Some(topic) = slide.topic {
                let bullets = slide.bullets.into_iter().map(|it| it.text);
                summary.bullets.entry(topic).or_default().extend(bullets);
            }
        }
        summary
    }
}
