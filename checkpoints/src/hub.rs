//! Models by hub name, in the cache that `huggingface_hub` uses.
//!
//! The `hf-hub` crate is not used: it ignores `HF_HUB_OFFLINE`, and its older releases ask for
//! metadata with a ranged GET, which some mirrors answer without the commit.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use paperdeck_files::http::{Client, HttpError, Response};
use paperdeck_files::{FileError, write_atomically};

use crate::folder::{CONFIG, GENERATION_CONFIG};
use crate::pretrained;
use crate::tensors::{WEIGHT_FILES, shards};
use crate::tokenizer::{MERGES, TOKENIZER_CONFIG, TOKENIZER_FILES, VOCABULARY};

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("{0}: no such folder; check the path")]
    NoFolder(String),
    #[error(
        "{name} is not a folder, and the hub has no such model or denies access to it ({cause}); check the name, and set HF_TOKEN for a private model"
    )]
    Unknown { name: String, cause: HttpError },
    #[error("{name} is not a folder, and {file} of that hub model is not in {}; unset HF_HUB_OFFLINE to download it", cache.display())]
    Offline {
        name: String,
        file: String,
        cache: PathBuf,
    },
    #[error(
        "cannot download {name}: {cause}; check the network or HF_ENDPOINT, or give the path of a model folder"
    )]
    Network { name: String, cause: HttpError },
    #[error("{name} on the hub has no {file}")]
    Incomplete { name: String, file: String },
    #[error("{url} answered without a valid {header} header; check HF_ENDPOINT")]
    NotAHub { url: String, header: &'static str },
    #[error(transparent)]
    File(#[from] FileError),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    All,
    WithoutWeights,
}

pub struct Hub {
    endpoint: String,
    cache: PathBuf,
    assets: PathBuf,
    token: Option<String>,
    offline: bool,
}

impl Hub {
    /// Follows `HF_ENDPOINT`, `HF_HUB_CACHE`, `HF_ASSETS_CACHE`, `HF_HOME`, `HF_TOKEN` and
    /// `HF_HUB_OFFLINE`.
    pub fn from_environment() -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let user = std::env::home_dir().unwrap_or_default();
        let path = |name: &str| {
            let path = PathBuf::from(variable(name)?);
            Some(
                path.strip_prefix("~")
                    .map_or(path.clone(), |rest| user.join(rest)),
            )
        };
        let home = path("HF_HOME").unwrap_or_else(|| {
            let standard = || user.join(".cache");
            path("XDG_CACHE_HOME")
                .unwrap_or_else(standard)
                .join("huggingface")
        });
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(home.join("token")).ok());
        Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            assets: path("HF_ASSETS_CACHE").unwrap_or_else(|| home.join("assets")),
            token: token
                .map(|it| it.trim().to_owned())
                .filter(|it| !it.is_empty()),
            offline: variable("HF_HUB_OFFLINE")
                .is_some_and(|it| matches!(&*it.to_lowercase(), "1" | "true" | "yes" | "on")),
        }
    }

    /// The folder of `model`, which is a path, `led` or a hub name. What the cache holds is used without
    /// asking the hub, so a run starts at once and its weights do not change under it.
    pub fn locate(&self, model: &str, parts: Parts) -> Result<PathBuf, HubError> {
        if Path::new(model).exists() {
            return Ok(model.into());
        }
        if model == pretrained::LED {
            return Ok(pretrained::unpack_led(&self.assets.join("paperdeck"))?);
        }
        if !is_hub_name(model) {
            return Err(HubError::NoFolder(model.to_owned()));
        }
        let snapshot = Snapshot::open(self, model)?;
        snapshot.require(&[CONFIG])?;
        if snapshot.require(&TOKENIZER_FILES)? == VOCABULARY {
            snapshot.require(&[MERGES])?;
        }
        if parts == Parts::All {
            for shard in shards(&snapshot.folder(), snapshot.require(&WEIGHT_FILES)?)? {
                snapshot.require(&[&shard])?;
            }
        }
        for optional in [GENERATION_CONFIG, TOKENIZER_CONFIG] {
            match snapshot.fetch(optional) {
                Ok(_) | Err(HubError::Offline { .. }) => {}

                Err(error) => log::warn!("going on without {optional}: {error}"),
            }
        }
        Ok(snapshot.folder())
    }
}

/// `name` or `owner/name`.
fn is_hub_name(model: &str) -> bool {
    let parts: Vec<_> = model.split('/').collect();
    let is_word = |part: &&str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && (part.chars()).all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    parts.len() <= 2 && parts.iter().all(is_word)
}

/// One commit of one model.
struct Snapshot<'a> {
    hub: &'a Hub,
    client: Client,
    name: &'a str,
    root: PathBuf,
    commit: String,
    is_unreachable: Cell<bool>,
}

impl<'a> Snapshot<'a> {
    fn open(hub: &'a Hub, name: &'a str) -> Result<Self, HubError> {
        let mut snapshot = Self {
            hub,
            client: Client::new(hub.token.clone()),
            name,
            root: hub
                .cache
                .join(format!("models--{}", name.replace('/', "--"))),
            commit: "main".into(),
            is_unreachable: Cell::new(false),
        };
        let reference = snapshot.root.join("refs/main");
        snapshot.commit = match fs::read_to_string(&reference) {
            Ok(commit) if is_hash(commit.trim()) => commit.trim().to_owned(),
            _ => {
                let commit = snapshot.hash(&snapshot.head(CONFIG)?, &["x-repo-commit"])?;
                write_atomically(&reference, commit.as_bytes())?;
                commit
            }
        };
        Ok(snapshot)
    }

    fn folder(&self) -> PathBuf {
        self.root.join("snapshots").join(&self.commit)
    }

    /// Makes sure of one of `files`, and says which: any that is cached, else the hub's first.
    fn require<'f>(&self, files: &[&'f str]) -> Result<&'f str, HubError> {
        if let Some(file) = files.iter().find(|file| self.folder().join(file).exists()) {
            return Ok(file);
        }
        for file in files {
            if self.fetch(file)? {
                return Ok(file);
            }
        }
        Err(HubError::Incomplete {
            name: self.name.to_owned(),
            file: files.join(" or "),
        })
    }

    /// Whether the model has `file`. If so, it is now in the snapshot.
    fn fetch(&self, file: &str) -> Result<bool, HubError> {
        let target = self.folder().join(file);
        let absence = self.root.join(".no_exist").join(&self.commit).join(file);
        if target.exists() || absence.exists() || self.is_unreachable.get() {
            return Ok(target.exists());
        }
        let response = match self.head(file) {
            Err(HubError::Unknown {
                cause: HttpError::Status { status: 404, .. },
                ..
            }) => {
                // Only a shortcut for the next run, so a read-only cache is no error.
                let _ = write_atomically(&absence, b"");
                return Ok(false);
            }
            response => response?,
        };
        let blob = Path::new("blobs").join(self.hash(&response, &["x-linked-etag", "etag"])?);
        if !self.root.join(&blob).exists() {
            log::info!("downloading {file} of {}", self.name);
            (self
                .client
                .download(&self.url(file), &self.root.join(&blob), Some(file)))
            .map_err(|cause| self.explain(cause))?;
        }
        self.link(&blob, &target)
            .map_err(|cause| FileError::writing(&target, cause))?;
        Ok(true)
    }

    fn link(&self, blob: &Path, target: &Path) -> std::io::Result<()> {
        fs::create_dir_all(self.folder())?;
        if target.is_symlink() && !target.exists() {
            fs::remove_file(target)?;
        }
        #[cfg(unix)]
        let linked = std::os::unix::fs::symlink(Path::new("../..").join(blob), target);
        #[cfg(not(unix))]
        let linked = fs::hard_link(self.root.join(blob), target);
        // Another process may have been quicker.
        linked.or_else(|cause| if target.exists() { Ok(()) } else { Err(cause) })
    }

    fn head(&self, file: &str) -> Result<Response, HubError> {
        if self.hub.offline {
            return Err(HubError::Offline {
                name: self.name.to_owned(),
                file: file.to_owned(),
                cache: self.hub.cache.clone(),
            });
        }
        self.client
            .head(&self.url(file))
            .map_err(|it| self.explain(it))
    }

    fn url(&self, file: &str) -> String {
        format!(
            "{}/{}/resolve/{}/{file}",
            self.hub.endpoint, self.name, self.commit
        )
    }

    /// The first of `headers` that is set. It becomes a file name, so it must be a plain hash.
    fn hash(&self, response: &Response, headers: &[&'static str]) -> Result<String, HubError> {
        let value = headers.iter().find_map(|header| response.header(header));
        let value = value.map(|it| it.trim_start_matches("W/").trim_matches('"'));
        (value.filter(|it| is_hash(it)).map(str::to_owned)).ok_or_else(|| HubError::NotAHub {
            url: response.get_url().to_owned(),
            header: headers[headers.len() - 1],
        })
    }

    fn explain(&self, cause: HttpError) -> HubError {
        let name = self.name.to_owned();
        match cause {
            HttpError::File(error) => error.into(),
            HttpError::Status {
                status: 401 | 403 | 404,
                ..
            } => HubError::Unknown { name, cause },
            _ => {
                self.is_unreachable.set(true);
                HubError::Network { name, cause }
            }
        }
    }
}

fn is_hash(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '-')
}
