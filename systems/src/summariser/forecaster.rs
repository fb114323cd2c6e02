//! The default system: the forecast chooses sentences and their wordings.

use std::path::Path;

use anyhow::Result;
use paperdeck_checkpoints::pretrained;
use paperdeck_data::shortening::wordings;
use paperdeck_data::{Document, RankedBullets, Rules};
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

    pub fn ranked(&self, paper: &Document, rules: Rules) -> RankedBullets {
        let (pool, ranking) = self.ranking(paper, rules);
        RankedBullets {
            usual_words: Some(self.0.words(&pool)),
            spreads_abstract: true,
            ..super::ranking::ranked(&pool, &ranking)
        }
    }

    /// What there is to say under each of `titles`.
    pub fn offers(&self, paper: &Document, rules: Rules, titles: &[&str]) -> Vec<RankedBullets> {
        let (pool, ranking) = self.ranking(paper, rules);
        super::ranking::offers(paper, &pool, &ranking, titles)
    }
}
