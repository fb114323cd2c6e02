//! BART's tokeniser, from the two files that older checkpoints ship.

use std::path::Path;

use tokenizers::AddedToken;
use tokenizers::models::bpe::BPE;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::roberta::RobertaProcessing;

pub fn read(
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
