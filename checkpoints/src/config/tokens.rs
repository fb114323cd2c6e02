//! The special tokens that a `config.json` names.

use paperdeck_model::{Family, SpecialTokens};

use super::fields::Fields;

pub fn special_tokens(
    fields: Fields<'_>,
    family: Family,
    vocabulary: usize,
) -> Result<SpecialTokens, String> {
    if vocabulary < 3 {
        return Err("`vocab_size` leaves no room for the special tokens".into());
    }
    let token = |key, default| Ok::<_, String>(fields.token(key, vocabulary)?.unwrap_or(default));
    let is_bart = family == Family::Bart;
    let [pad, end, start] = if is_bart { [1, 2, 2] } else { [0, 1, 0] };
    Ok(SpecialTokens {
        begin: is_bart.then(|| token("bos_token_id", 0)).transpose()?,
        pad: token("pad_token_id", pad)?,
        end: token("eos_token_id", end)?,
        decoder_start: token("decoder_start_token_id", start)?,
    })
}
