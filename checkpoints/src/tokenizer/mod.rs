//! Text to token ids and back, with the special tokens and length limits of a model.

mod byte_level;
mod sentence_piece;
mod word_piece;

use std::path::Path;
use std::sync::Arc;

use paperdeck_files::{FileError, read_json, read_text, write_atomically, write_json};
use paperdeck_model::{Config, Family};
use serde_json::{Map, Value};
use tokenizers::ModelWrapper;

use self::sentence_piece::Reserved;

pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const VOCABULARY: &str = "vocab.json";
pub(crate) const MERGES: &str = "merges.txt";
const TOKENIZER: &str = "tokenizer.json";
const WORD_PIECES: &str = "vocab.txt";
const SENTENCE_PIECES: &str = "spiece.model";

/// PEGASUS's vocabulary has this in place of a newline.
const LINE_BREAK: &str = "<n>";

const NO_SPACE_AROUND: [&str; 10] = [
    " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're",
];

/// The files that a tokeniser is read from, in order of preference.
pub(crate) const TOKENIZER_FILES: [&str; 4] = [TOKENIZER, VOCABULARY, WORD_PIECES, SENTENCE_PIECES];

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("the tokeniser failed: {0}")]
    Tokenizer(tokenizers::Error),
    #[error("the tokeniser gave id {0}, which the model lacks; they do not belong together")]
    ForeignToken(u32),
    #[error("a limit of {0} tokens leaves no room for text beside the special tokens")]
    NoRoom(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Encoded {
    pub ids: Vec<u32>,
    /// How many tokens were dropped to meet the limit.
    pub cut: usize,
}

#[derive(Clone)]
pub struct Tokenizer {
    inner: Arc<tokenizers::Tokenizer>,
    /// `tokenizer_config.json`, kept for `transformers`.
    settings: Map<String, Value>,
}

impl Tokenizer {
    /// Only a `spiece.model` needs the model's `family` to be read.
    pub(crate) fn load(folder: &Path, family: Option<Family>) -> Result<Self, FileError> {
        let settings_path = folder.join(TOKENIZER_CONFIG);
        let settings: Map<String, Value> = match settings_path.exists() {
            true => read_json(&settings_path, "a tokeniser's config")?,
            false => Map::new(),
        };
        let is_whole = |&name: &&str| {
            folder.join(name).exists() && (name != VOCABULARY || folder.join(MERGES).exists())
        };
        let Some(name) = TOKENIZER_FILES.into_iter().find(is_whole) else {
            let problem = "has no tokeniser: add tokenizer.json, or vocab.json and merges.txt, or vocab.txt, or spiece.model";
            return Err(FileError::new(folder, problem));
        };
        let path = folder.join(name);
        let flag = |key: &str| settings.get(key).and_then(Value::as_bool);
        let count = |key: &str, default| {
            let count = settings.get(key).and_then(Value::as_u64);
            count.map_or(default, |it| it.min(u16::MAX.into()) as usize)
        };
        let loaded = match name {
            TOKENIZER => read_text(&path)?.parse(),
            VOCABULARY => byte_level::read(
                &path,
                &folder.join(MERGES),
                flag("add_prefix_space") == Some(true),
            ),
            WORD_PIECES => word_piece::read(&read_text(&path)?, flag),
            _ => {
                let bytes = std::fs::read(&path).map_err(|it| FileError::reading(&path, &it))?;
                let reserved = match family {
                    Some(Family::Pegasus) => Reserved::First(count("offset", 103)),
                    _ => Reserved::Last(count("extra_ids", 100)),
                };
                sentence_piece::read(&bytes, reserved)
            }
        };
        let invalid = |cause| FileError::new(&path, format!("is not a valid tokeniser: {cause}"));
        let mut inner = loaded.map_err(invalid)?;
        // A file saved after a call with truncation or padding remembers them.
        (inner.with_padding(None).with_truncation(None)).map_err(invalid)?;
        Ok(Self {
            inner: Arc::new(inner),
            settings,
        })
    }

    pub(crate) fn save(&self, folder: &Path, longest_input: usize) -> Result<(), FileError> {
        let path = folder.join(TOKENIZER);
        let text = (self.inner.to_string(false)).map_err(|it| FileError::writing(&path, it))?;
        write_atomically(&path, text.as_bytes())?;
        let mut settings = self.settings.clone();
        settings.insert("model_max_length".into(), longest_input.into());
        write_json(&folder.join(TOKENIZER_CONFIG), &settings)
    }

    /// The ids of `text`, with no special tokens around them.
    pub fn ids(&self, text: &str) -> Result<Vec<u32>, TextError> {
        let encoding = self.inner.encode_fast(text, false);
        Ok(encoding.map_err(TextError::Tokenizer)?.get_ids().to_vec())
    }

    /// The text of `ids`, without the special tokens.
    pub fn text(&self, ids: &[u32]) -> Result<String, TextError> {
        let line_break = self.id_of(LINE_BREAK);
        let lines = ids
            .split(|&id| Some(id) == line_break)
            .map(|ids| self.line(ids));
        Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn line(&self, ids: &[u32]) -> Result<String, TextError> {
        let text = self.inner.decode(ids, true).map_err(TextError::Tokenizer)?;
        // As in `transformers`, byte-level tokens keep their spaces whatever the settings say.
        let tidies = self.settings.get("clean_up_tokenization_spaces") == Some(&Value::Bool(true))
            && !matches!(self.inner.get_model(), ModelWrapper::BPE(_));
        let rules = NO_SPACE_AROUND.iter().filter(|_| tidies);
        Ok(rules.fold(text, |text, it| text.replace(it, it.trim())))
    }

    pub(crate) fn id_of(&self, token: &str) -> Option<u32> {
        self.inner.token_to_id(token)
    }

    /// `ids`, for a model with that many tokens.
    pub(crate) fn ids_within(&self, text: &str, vocabulary: usize) -> Result<Vec<u32>, TextError> {
        let ids = self.ids(text)?;
        match ids.iter().find(|&&id| id as usize >= vocabulary) {
            Some(&id) => Err(TextError::ForeignToken(id)),
            None => Ok(ids),
        }
    }

    /// The text and any context, framed as the family frames a pair, in at most `limit` tokens: for
    /// BART, `<s>text</s></s>context</s>`. The text is cut first, but keeps a quarter of the room,
    /// so that a long context cannot push it out.
    pub fn encode(
        &self,
        text: &str,
        context: &str,
        limit: usize,
        config: &Config,
    ) -> Result<Encoded, TextError> {
        let text = self.ids_within(text, config.vocabulary)?;
        let context = self.ids_within(context, config.vocabulary)?;
        let (parts, separators) = match config.family {
            _ if context.is_empty() => (1, 0),
            Family::Bart => (2, 2),
            Family::T5(_) => (2, 1),
            Family::Pegasus => (2, 0),
        };
        let (begin, end) = (config.tokens.begin.as_slice(), config.tokens.end);
        let room = (limit
            .checked_sub(begin.len() + separators + 1)
            .filter(|&room| room >= parts))
        .ok_or(TextError::NoRoom(limit))?;
        let context_kept = context.len().min(room - text.len().min(room.div_ceil(4)));
        let text_kept = text.len().min(room - context_kept);
        let between = &[end; 2][..separators];
        let ids = [
            begin,
            &text[..text_kept],
            between,
            &context[..context_kept],
            &[end],
        ]
        .concat();
        Ok(Encoded {
            ids,
            cut: text.len() - text_kept + context.len() - context_kept,
        })
    }
}
