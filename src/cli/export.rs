use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use paperdeck_checkpoints::{
    ADAPTER_FOLDER, BASE_FOLDER, Base, Checkpoint, Description, StoredAdapter,
};
use paperdeck_data::Topic;
use paperdeck_extract::{Forecast, Ranker};
use paperdeck_files::{FileError, StagedFolder, ensure_vacant, resolved};
use paperdeck_model::EncoderAttention;
use paperdeck_systems::{
    ModelKind, Models, Preprocessing, StoredRetriever, StoredScorer, locate, locate_one,
};

use super::output::print;

/// Write a run's models as folders that `transformers` loads, a subfolder a topic or part
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck export runs/imrad -o imrad")]
pub struct Args {
    /// A run folder, a Hugging Face folder or a hub name
    #[arg(value_name = "RUN")]
    model: String,
    /// A new folder
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Only this topic's model, straight into DIR
    #[arg(long)]
    topic: Option<Topic>,
    /// Keep adapters apart, in PEFT's format, with their base model in DIR/base
    #[arg(long)]
    adapters: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        ensure_vacant(&self.output)?;
        let models = match self.topic {
            Some(_) => Models::One(locate_one(&self.model, self.topic)?),
            None => locate(&self.model)?,
        };
        let parts = models.parts();
        let (staged, mut base) = (StagedFolder::new(&self.output)?, None);
        for (name, source) in &parts {
            let target = subfolder(staged.path(), name)?;
            match ModelKind::of(source) {
                ModelKind::Retriever => StoredRetriever::export(source, &target)?,
                ModelKind::Seq2Seq if self.adapters => {
                    self.write_adapter(source, &target, staged.path(), &mut base)?
                }
                ModelKind::Scorer | ModelKind::Ranker | ModelKind::Forecast if self.adapters => {
                    bail!(
                        "{}: picks sentences, and has no adapter; drop --adapters",
                        self.model
                    )
                }
                ModelKind::Scorer => StoredScorer::export(source, &target)?,
                ModelKind::Ranker => Ranker::load(source)?.save(&target)?,
                ModelKind::Forecast => Forecast::load(source)?.save(&target)?,
                ModelKind::Seq2Seq => {
                    let merged = Checkpoint::load(source)?;
                    warn_of_dilation(&merged.description, source);
                    merged.description.save(&merged.weights, &target)?;
                }
            }
            Preprocessing::load(source)?
                .map_or(Ok(()), |preprocessing| preprocessing.save(&target))?;
        }
        staged.commit()?;
        let names = parts
            .iter()
            .map(|(name, _)| *name)
            .chain(base.map(|_| BASE_FOLDER));
        let folders: Vec<_> = names
            .map(|name| self.output.join(name).display().to_string())
            .collect();
        print(&folders.join("\n"))
    }

    /// The first adapter also writes the base, as an LED: PEFT cannot make one from a BART.
    fn write_adapter(
        &self,
        source: &Path,
        target: &Path,
        root: &Path,
        written: &mut Option<(EncoderAttention, u32)>,
    ) -> Result<()> {
        let kept = source.join(ADAPTER_FOLDER);
        let source = if kept.is_dir() { &kept } else { source };
        let description = Description::load(source)?;
        warn_of_dilation(&description, source);
        let stored = StoredAdapter::load(source, &description.config)?.with_context(|| {
            format!(
                "{}: is a whole model, with no adapter; drop --adapters",
                source.display()
            )
        })?;
        let weights = stored.base.load(source, &description.config)?;
        let shared = (
            description.config.encoder_attention.clone(),
            stored.base.checksum,
        );
        match written {
            Some(first) => ensure!(
                *first == shared,
                "{}: has another base model than the other topics; export it alone, with --topic",
                source.display()
            ),
            None => description.save(&weights, &subfolder(root, BASE_FOLDER)?)?,
        }
        *written = Some(shared);
        let name = resolved(&self.output.join(BASE_FOLDER))
            .display()
            .to_string();
        let base = Base {
            name,
            ..stored.base
        };
        Ok(description.save_adapter(&StoredAdapter { base, ..stored }, target)?)
    }
}

fn subfolder(parent: &Path, name: &str) -> Result<PathBuf, FileError> {
    let folder = parent.join(name);
    std::fs::create_dir_all(&folder).map_err(|cause| FileError::writing(&folder, cause))?;
    Ok(folder)
}

fn warn_of_dilation(description: &Description, source: &Path) {
    if let EncoderAttention::Windowed { dilations, .. } = &description.config.encoder_attention
        && dilations.iter().flatten().any(|&step| step > 1)
    {
        log::warn!(
            "{}: uses dilation, which `transformers` ignores; its logits will differ there",
            source.display()
        );
    }
}
