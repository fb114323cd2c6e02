//! The tokenisers of T5 and PEGASUS, from a `spiece.model`.

use prost::Message;
use tokenizers::models::unigram::Unigram;
use tokenizers::normalizers::replace::ReplacePattern;
use tokenizers::normalizers::{self, NormalizerWrapper, Precompiled, Replace};
use tokenizers::pre_tokenizers::metaspace::{Metaspace, PrependScheme};
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;
use tokenizers::processors::template::TemplateProcessing;
use tokenizers::{AddedToken, Result, Tokenizer};

/// The fields of SentencePiece's `ModelProto` that are needed.
#[derive(Message)]
struct Model {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = "3")]
    normaliser: Option<Normaliser>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(float, tag = "2")]
    score: f32,
}

#[derive(Message)]
struct Normaliser {
    #[prost(bytes = "vec", tag = "2")]
    table: Vec<u8>,
}

/// Where a family puts the tokens that it masks text with in pre-training.
#[derive(Clone, Copy)]
pub enum Reserved {
    /// T5's, after the pieces.
    Last(usize),
    /// PEGASUS's, after `<pad>` and `</s>`.
    First(usize),
}

pub fn read(bytes: &[u8], reserved: Reserved) -> Result<Tokenizer> {
    let Model { pieces, normaliser } = Model::decode(bytes)?;
    let mut vocabulary: Vec<_> = (pieces.into_iter())
        .map(|it| (it.text, f64::from(it.score)))
        .collect();
    let unknown = |vocabulary: &[(String, f64)]| vocabulary.iter().position(|it| it.0 == "<unk>");
    if vocabulary.len() < 3 || vocabulary[1].0 != "</s>" || unknown(&vocabulary).is_none() {
        return Err("it does not start with <pad>, </s> and <unk>".into());
    }
    let (at, pair, mut special): (_, _, Vec<_>) = match reserved {
        Reserved::Last(count) => {
            let tokens = (0..count).rev().map(|it| format!("<extra_id_{it}>"));
            (vocabulary.len(), "$A </s> $B </s>", tokens.collect())
        }
        Reserved::First(count) => {
            let masks = ["<mask_1>", "<mask_2>"].map(String::from).into_iter();
            let tokens = masks.chain((2..count).map(|it| format!("<unk_{it}>")));
            (2, "$A $B </s>", tokens.collect())
        }
    };
    vocabulary.splice(at..at, special.iter().map(|it| (it.clone(), 0.0)));
    special.extend(["<pad>", "</s>", "<unk>"].map(String::from));
    let unknown = unknown(&vocabulary);
    let mut tokenizer = Tokenizer::new(Unigram::from(vocabulary, unknown, false)?);
    let table = normaliser.map(|it| it.table).filter(|it| !it.is_empty());
    let spaces = Metaspace::new('▁', PrependScheme::Always, true);
    let mut changes: Vec<NormalizerWrapper> = Vec::new();
    changes.extend(
        table
            .map(|it| normaliser_of(&it))
            .transpose()?
            .map(Into::into),
    );
    let mut splits = vec![spaces.clone().into()];
    match reserved {
        Reserved::Last(_) => splits.insert(0, WhitespaceSplit.into()),
        Reserved::First(_) => {
            changes.push(Replace::new(ReplacePattern::Regex("[ \n]+".into()), " ")?.into())
        }
    }
    let framing = (TemplateProcessing::builder()
        .try_single("$A </s>")?
        .try_pair(pair)?)
    .special_tokens(vec![("</s>", 1)])
    .build()?;
    tokenizer
        .with_normalizer(Some(normalizers::Sequence::new(changes)))?
        .with_pre_tokenizer(Some(Sequence::new(splits)))
        .with_post_processor(Some(framing))
        .with_decoder(Some(spaces));
    tokenizer.add_special_tokens(special.into_iter().map(|it| AddedToken::from(it, true)))?;
    Ok(tokenizer)
}

/// The table starts with the size of its trie, which `Precompiled` would allocate unchecked.
fn normaliser_of(table: &[u8]) -> Result<Precompiled> {
    match table.split_first_chunk() {
        Some((size, rest)) if (4..=rest.len()).contains(&(u32::from_le_bytes(*size) as usize)) => {
            Ok(Precompiled::from(table)?)
        }
        _ => Err("its table of characters is cut off".into()),
    }
}
