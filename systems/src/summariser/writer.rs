//! A network that writes bullets for the sentences that it is given.

use std::path::PathBuf;

use anyhow::Result;
use paperdeck_checkpoints::Decoding;
use paperdeck_data::{Topic, bullets, sentences};

use crate::model::Model;
use crate::{Preprocessing, encode_sources};

#[derive(Debug)]
pub struct Writer {
    pub folder: PathBuf,
    /// Only a model that paperdeck trained has one.
    pub preprocessing: Option<Preprocessing>,
}

pub struct Input {
    pub sentences: Vec<String>,
    /// The abstract, or a slide's query.
    pub context: String,
}

impl Writer {
    pub fn open(folder: PathBuf) -> Result<Self> {
        Ok(Self {
            preprocessing: Preprocessing::load(&folder)?,
            // However the path was typed, `predict` then knows it for the same model.
            folder: folder.canonicalize().unwrap_or(folder),
        })
    }

    /// Calls `finished` with each input's index and bullets, in any order.
    pub fn write(
        &self,
        model: &Model,
        mut asked: Decoding,
        topic: Option<Topic>,
        inputs: &[Input],
        mut finished: impl FnMut(usize, Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let (description, label) = (&model.description, topic.map_or("slides", Topic::name));
        if let (None, Some((shortest, longest))) =
            (&self.preprocessing, topic.map(Topic::summary_tokens))
        {
            let longest = longest
                .min(description.config.decoder.positions)
                .max(asked.min_length.unwrap_or(0));
            asked = asked.or(Decoding::for_topic(
                shortest,
                asked.max_length.unwrap_or(longest),
            ));
        }
        let settings =
            (description.generation).settings(asked, "the command line", &description.config)?;
        let preprocessing = self
            .preprocessing
            .clone()
            .unwrap_or_else(|| Preprocessing::usual(description));
        let (mut long, mut pairs) = (Vec::new(), Vec::new());
        for (index, input) in inputs.iter().enumerate() {
            let text = preprocessing.cleaned(&input.sentences);
            // To reach the minimum length from less text than that, a model has to invent some.
            if text.is_empty() || description.tokenizer.ids(&text)?.len() < settings.min_length {
                finished(index, sentences(&text))?;
            } else {
                long.push(index);
                pairs.push(preprocessing.pair(&input.sentences, &input.context));
            }
        }
        let sources = encode_sources(&pairs, description, preprocessing.max_source_tokens, label)?;
        let mut blank = 0;
        model.generate(&sources, &settings, |index, output| {
            let bullets = bullets::from_text(&output.text, output.ids.len() == settings.max_length);
            blank += usize::from(bullets.is_empty());
            finished(long[index], bullets)
        })?;
        if blank > 0 {
            log::warn!(
                "{label}: the model wrote no whole sentence for {blank} of {} inputs",
                inputs.len()
            );
        }
        Ok(())
    }
}
