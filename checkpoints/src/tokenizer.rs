//! Text to token ids and back, with the special tokens and length limits of a model.

use std::path::Path;
use std::sync::Arc;

use paperdeck_files::{FileError, read_json, read_text, write_atomically, write_json};
use paperdeck_model::Config;
use serde_json::{Map, Value};
use tokenizers::AddedToken;
use tokenizers::models::bpe::BPE;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::roberta::RobertaProcessing;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const VOCABULARY_AND_MERGES: [&str; 2] = ["vocab.json", "merges.txt"];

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
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let settings_path = folder.join(TOKENIZER_CONFIG);
        let settings: Map<String, Value> = match settings_path.exists() {
            true => read_json(&settings_path, "a tokeniser's config")?,
            false => Map::new(),
        };
        let whole = folder.join(TOKENIZER);
        let [vocabulary, merges] = VOCABULARY_AND_MERGES.map(|name| folder.join(name));
        let (path, loaded) = if whole.exists() {
            (&whole, read_text(&whole)?.parse())
        } else if vocabulary.exists() && merges.exists() {
            let prefix_space = settings.get("add_prefix_space") == Some(&Value::Bool(true));
            (
                &vocabulary,
                byte_level_bpe(&vocabulary, &merges, prefix_space),
            )
        } else {
            let problem = "has no tokeniser: add tokenizer.json, or vocab.json and merges.txt";
            return Err(FileError::new(folder, problem));
        };
        let invalid = |cause| FileError::new(path, format!("is not a valid tokeniser: {cause}"));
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
        self.inner.decode(ids, true).map_err(TextError::Tokenizer)
    }

    /// `<s>text</s>`, or `<s>text</s></s>context</s>`, in at most `limit` tokens. The text is cut
    /// first, but keeps a quarter of the room, so that a long context cannot push it out.
    pub fn encode(
        &self,
        text: &str,
        context: &str,
        limit: usize,
        config: &Config,
    ) -> Result<Encoded, TextError> {
        let (text, context) = (self.ids(text)?, self.ids(context)?);
        if let Some(&id) =
            (text.iter().chain(&context)).find(|&&id| id as usize >= config.vocabulary)
        {
            return Err(TextError::ForeignToken(id));
        }
        let parts = if context.is_empty() { 1 } else { 2 };
        let room = (limit.checked_sub(2 * parts).filter(|&room| room >= parts))
            .ok_or(TextError::NoRoom(limit))?;
        let context_kept = context.len().min(room - text.len().min(room.div_ceil(4)));
        let text_kept = text.len().min(room - context_kept);
        let (begin, end) = (config.tokens.begin, config.tokens.end);
        let mut ids = [&[begin], &text[..text_kept], &[end]].concat();
        if !context.is_empty() {
            ids.extend([&[end], &context[..context_kept], &[end]].concat());
        }
        Ok(Encoded {
            ids,
            cut: text.len() - text_kept + context.len() - context_kept,
        })
    }
}

/// BART's tokeniser from the two files that older checkpoints ship.
fn byte_level_bpe(
    vocabulary: &Path,
    merges: &Path,
    prefix_space: bool,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let model = BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build()?;
    let mut tokenizer = tokenizers::Tokenizer::new(model);
    let special = |token: &str| {
        let id = tokenizer
            .token_to_id(token)
            .ok_or_else(|| format!("it has no {token}"))?;
        Ok::<_, tokenizers::Error>((token.to_owned(), id))
    };
    let framing = RobertaProcessing::new(special("</s>")?, special("<s>")?);
    let added: Vec<_> = (["<s>", "<pad>", "</s>", "<unk>", "<mask>"].into_iter())
        .filter(|token| special(token).is_ok())
        .map(|token| AddedToken::from(token, true).lstrip(token == "<mask>"))
        .collect();
    tokenizer
        .with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(prefix_space)))
        .with_post_processor(Some(framing.add_prefix_space(prefix_space)))
        .with_decoder(Some(ByteLevel::default()));
    tokenizer.add_special_tokens(added)?;
    Ok(tokenizer)
}
