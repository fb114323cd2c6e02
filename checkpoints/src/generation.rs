//! How a checkpoint wants to be decoded, and how a caller's wishes combine with that.

use paperdeck_model::Config;
use paperdeck_model::search::{EarlyStopping, Settings};
use serde_json::{Map, Value, json};

use crate::config::Fields;

/// `transformers` writes 20 tokens after the start token when nothing sets a length.
const DEFAULT_MAX_LENGTH: usize = 21;
const MOST_BEAMS: usize = 256;

/// The keys that `GenerationConfig` reads. Older checkpoints hold them in `config.json`.
pub(crate) const KEYS: [&str; 10] = [
    "num_beams",
    "min_length",
    "max_length",
    "min_new_tokens",
    "max_new_tokens",
    "length_penalty",
    "no_repeat_ngram_size",
    "early_stopping",
    "forced_bos_token_id",
    "forced_eos_token_id",
];

/// Keys that change the output of `transformers` and that paperdeck does not implement, each with
/// the value at which it does nothing.
pub(crate) const UNSUPPORTED: [(&str, &str); 7] = [
    ("do_sample", "false"),
    ("repetition_penalty", "1"),
    ("encoder_no_repeat_ngram_size", "0"),
    ("num_beam_groups", "1"),
    ("bad_words_ids", "[]"),
    ("suppress_tokens", "[]"),
    ("begin_suppress_tokens", "[]"),
];

/// The settings that a caller may give; each one that is absent falls to the checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decoding {
    pub beams: Option<usize>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub length_penalty: Option<f64>,
    pub no_repeat_ngram: Option<usize>,
}

impl Decoding {
    /// How slides are decoded. The thesis gives only the lengths; the rest is a follow-up's.
    pub fn for_topic(shortest: usize, longest: usize) -> Self {
        Self {
            beams: Some(4),
            min_length: Some(shortest.min(longest / 2)),
            max_length: Some(longest),
            length_penalty: Some(2.0),
            no_repeat_ngram: Some(3),
        }
    }

    pub fn or(self, fallback: Self) -> Self {
        Self {
            beams: self.beams.or(fallback.beams),
            min_length: self.min_length.or(fallback.min_length),
            max_length: self.max_length.or(fallback.max_length),
            length_penalty: self.length_penalty.or(fallback.length_penalty),
            no_repeat_ngram: self.no_repeat_ngram.or(fallback.no_repeat_ngram),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodingError(String);

#[derive(Clone, Debug, PartialEq)]
pub struct GenerationConfig {
    pub decoding: Decoding,
    early_stopping: EarlyStopping,
    start: u32,
    end: u32,
    forced_first: Option<u32>,
    forced_last: Option<u32>,
}

impl GenerationConfig {
    pub(crate) fn parse(fields: Fields<'_>, config: &Config) -> Result<Self, String> {
        for (key, neutral) in UNSUPPORTED {
            let value = fields.get::<Value>(key)?.map(|value| value.to_string());
            if value.is_some_and(|value| value.trim_end_matches(".0") != neutral) {
                log::warn!("the checkpoint sets `{key}`, which paperdeck's decoding ignores");
            }
        }
        let length = |new_tokens: &str, total: &str| match fields.get::<u32>(new_tokens)? {
            Some(count) => Ok(Some(count as usize + 1)),
            None => fields.get(total),
        };
        let token = |key| fields.token(key, config.vocabulary);
        Ok(Self {
            decoding: Decoding {
                beams: fields.get("num_beams")?,
                min_length: length("min_new_tokens", "min_length")?,
                max_length: length("max_new_tokens", "max_length")?,
                length_penalty: fields.get("length_penalty")?,
                no_repeat_ngram: fields.get("no_repeat_ngram_size")?,
            },
            early_stopping: match fields.get("early_stopping")? {
                None | Some(Value::Bool(false)) => EarlyStopping::Unlikely,
                Some(Value::Bool(true)) => EarlyStopping::WhenFull,
                Some(value) if value == "never" => EarlyStopping::Impossible,
                Some(value) => {
                    return Err(format!(
                        "`early_stopping` is {value}, not true, false or \"never\""
                    ));
                }
            },
            start: token("decoder_start_token_id")?.unwrap_or(config.tokens.decoder_start),
            end: token("eos_token_id")?.unwrap_or(config.tokens.end),
            forced_first: token("forced_bos_token_id")?,
            forced_last: token("forced_eos_token_id")?,
        })
    }

    pub(crate) fn to_json(&self, config: &Config) -> Map<String, Value> {
        let decoding = self.decoding;
        let early_stopping = match self.early_stopping {
            EarlyStopping::Unlikely => Value::Null,
            EarlyStopping::WhenFull => json!(true),
            EarlyStopping::Impossible => json!("never"),
        };
        let entries = [
            ("bos_token_id", json!(config.tokens.begin)),
            ("pad_token_id", json!(config.tokens.pad)),
            ("eos_token_id", json!(self.end)),
            ("decoder_start_token_id", json!(self.start)),
            ("forced_bos_token_id", json!(self.forced_first)),
            ("forced_eos_token_id", json!(self.forced_last)),
            ("num_beams", json!(decoding.beams)),
            ("min_length", json!(decoding.min_length)),
            ("max_length", json!(decoding.max_length)),
            ("length_penalty", json!(decoding.length_penalty)),
            ("no_repeat_ngram_size", json!(decoding.no_repeat_ngram)),
            ("early_stopping", early_stopping),
        ];
        (entries.into_iter().filter(|(_, value)| !value.is_null()))
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    /// `asked` over this config. `asker` says where `asked` came from, as in "the command line".
    pub fn settings(
        &self,
        asked: Decoding,
        asker: &str,
        config: &Config,
    ) -> Result<Settings, DecodingError> {
        let origin =
            |field: fn(Decoding) -> Option<usize>| match (field(asked), field(self.decoding)) {
                (Some(_), _) => asker,
                (None, Some(_)) => "the checkpoint's generation config",
                (None, None) => "the default",
            };
        let (chosen, positions) = (asked.or(self.decoding), config.decoder.positions);
        let settings = Settings {
            beams: chosen.beams.unwrap_or(1),
            min_length: chosen.min_length.unwrap_or(0),
            max_length: (chosen.max_length).unwrap_or(DEFAULT_MAX_LENGTH.min(positions)),
            length_penalty: chosen.length_penalty.unwrap_or(1.0),
            no_repeat_ngram: chosen.no_repeat_ngram.unwrap_or(0),
            early_stopping: self.early_stopping,
            start: self.start,
            end: self.end,
            forced_first: self.forced_first,
            forced_last: self.forced_last,
        };
        let Settings {
            beams,
            min_length,
            max_length,
            length_penalty,
            ..
        } = settings;
        let maximum = format!(
            "the maximum length, {max_length} (from {})",
            origin(|it| it.max_length)
        );
        let problem = if !(1..=MOST_BEAMS).contains(&beams) {
            format!(
                "{beams} beams (from {}): use 1 to {MOST_BEAMS}",
                origin(|it| it.beams)
            )
        } else if max_length < 2 {
            format!("{maximum}, leaves no room after the start token; use 2 or more")
        } else if max_length > positions {
            format!("{maximum}, is more than the decoder's {positions} positions; lower it")
        } else if min_length > max_length {
            format!(
                "{maximum}, is below the minimum length, {min_length} (from {}); set both",
                origin(|it| it.min_length)
            )
        } else if !length_penalty.is_finite() {
            format!("the length penalty is {length_penalty}; use a finite number")
        } else {
            return Ok(settings);
        };
        Err(DecodingError(problem))
    }
}
