//! Tiny random models, which take any pipeline from end to end with no download.

use std::collections::BTreeSet;
use std::path::Path;

use paperdeck_files::{FileError, StagedFolder, write_json};
use paperdeck_model::{HostTensor, Weights};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

use crate::folder::CONFIG;
use crate::keys::Layout;
use crate::tokenizer::TOKENIZER_FILES;
use crate::{BertDescription, Description, tensors};

const SPECIAL: [&str; 6] = ["<s>", "<pad>", "</s>", "<unk>", "[CLS]", "[SEP]"];
const MOST_WORDS: usize = 1000;

/// Writes a model of that `model_type`, whose tokens are the first words of `text`.
pub fn write_tiny_model(model_type: &str, text: &str, folder: &Path) -> Result<(), FileError> {
    let mut words = BTreeSet::new();
    for word in text.split_whitespace().filter(|it| !SPECIAL.contains(it)) {
        if words.len() < MOST_WORDS {
            words.insert(word);
        }
    }
    let tokens = SPECIAL.into_iter().chain(words);
    let vocabulary: Map<_, _> = tokens
        .zip(0..)
        .map(|(it, id)| (it.to_owned(), json!(id)))
        .collect();
    let staged = StagedFolder::new(folder)?;
    let inside = staged.path();
    write_json(&inside.join(CONFIG), &config(model_type, vocabulary.len()))?;
    write_json(&inside.join(TOKENIZER_FILES[0]), &tokenizer(vocabulary))?;
    let layout: Box<dyn Layout> = match model_type {
        "bert" => Box::new(BertDescription::load(inside)?.config),
        _ => Box::new(Description::load(inside)?.config),
    };
    tensors::save(inside, &*layout, &random_weights(&*layout))?;
    staged.commit()
}

fn config(model_type: &str, tokens: usize) -> Value {
    let mut config = match model_type {
        "bert" => {
            json!({"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16})
        }
        "t5" => json!({"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}),
        _ => json!({
            "d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16,
            "encoder_attention_heads": 2, "decoder_attention_heads": 2, "max_position_embeddings": 128,
        }),
    };
    config["model_type"] = json!(model_type);
    config["vocab_size"] = json!(tokens);
    for (key, id) in [
        ("pad_token_id", 1),
        ("eos_token_id", 2),
        ("decoder_start_token_id", 2),
    ] {
        config[key] = json!(id);
    }
    config
}

fn tokenizer(vocabulary: Map<String, Value>) -> Value {
    let added = SPECIAL.iter().zip(0..).map(|(token, id)| {
        json!({
            "id": id, "content": token, "special": true, "normalized": false,
            "single_word": false, "lstrip": false, "rstrip": false,
        })
    });
    json!({
        "version": "1.0",
        "added_tokens": added.collect::<Vec<_>>(),
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    })
}

fn random_weights(layout: &dyn Layout) -> Weights {
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let tensors = layout.needed().into_iter().map(|(path, shape)| {
        let centre = f32::from(shape.len() == 1 && path.ends_with("weight"));
        let values =
            (0..shape.iter().product()).map(|_: usize| centre + generator.random_range(-0.2..0.2));
        let values = values.collect();
        (path, HostTensor { shape, values })
    });
    tensors.collect()
}
