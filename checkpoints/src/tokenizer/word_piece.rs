//! BERT's tokeniser, from a `vocab.txt`.

use tokenizers::decoders::wordpiece::WordPiece as Joiner;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::{AddedToken, Result, Tokenizer};

/// `flag` reads `tokenizer_config.json`.
pub fn read(vocabulary: &str, flag: impl Fn(&str) -> Option<bool>) -> Result<Tokenizer> {
    let pieces = WordPiece::builder().vocab(WordPiece::read_bytes(vocabulary.as_bytes())?);
    let mut tokenizer = Tokenizer::new(pieces.build()?);
    let special = |token: &str| {
        let id = tokenizer
            .token_to_id(token)
            .ok_or(format!("it has no {token}"))?;
        Ok::<_, String>((token.to_owned(), id))
    };
    special("[UNK]")?;
    let framing = BertProcessing::new(special("[SEP]")?, special("[CLS]")?);
    let added: Vec<_> = (["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"].into_iter())
        .filter(|token| special(token).is_ok())
        .map(|token| AddedToken::from(token, true))
        .collect();
    let normaliser = BertNormalizer::new(
        true,
        flag("tokenize_chinese_chars").unwrap_or(true),
        flag("strip_accents"),
        flag("do_lower_case").unwrap_or(true),
    );
    tokenizer
        .with_normalizer(Some(normaliser))?
        .with_pre_tokenizer(Some(BertPreTokenizer))
        .with_post_processor(Some(framing))
        .with_decoder(Some(Joiner::default()));
    tokenizer.add_special_tokens(added)?;
    Ok(tokenizer)
}
