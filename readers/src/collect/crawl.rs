//! Downloads each paper that has a talk, and its talk. The folder is the only record of progress.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use paperdeck_files::http::HttpError;
use paperdeck_files::{FileError, decode, progress, read_bytes, write_atomically};

use super::volume::{self, Listing, Remote};
use crate::limits::MOST_BYTES;
use crate::pdf;
use crate::web::{self, Polite};

/// Where the Anthology publishes a file for each collection.
pub const VOLUMES: &str = "https://raw.githubusercontent.com/acl-org/acl-anthology/master/data/xml";
/// After so many pairs in a row, it is the site that is down.
const MOST_OUTAGES: usize = 3;

pub struct Crawl<'a> {
    /// XML files, folders of them, addresses, or collections' ids.
    pub volumes: &'a [PathBuf],
    pub output: &'a Path,
    /// In place of the Anthology itself.
    pub site: Option<&'a str>,
    pub volumes_site: &'a str,
    pub pause: Duration,
    pub limit: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub fetched: usize,
    pub kept: usize,
    pub failed: usize,
}

enum Failure {
    Web(HttpError),
    Content(String),
    Disk(FileError),
}

impl Crawl<'_> {
    pub fn run(&self) -> Result<Tally, FileError> {
        let mut web = Polite::new(self.pause);
        let listings = self.listings(&mut web)?;
        let bar = progress::counter("pairs", listings.len());
        let (mut tally, mut outages) = (Tally::default(), 0);
        for listing in bar.wrap_iter(listings.iter()) {
            let problem = match self.fetch_pair(listing, &mut web) {
                Ok(is_new) => {
                    *(if is_new {
                        &mut tally.fetched
                    } else {
                        &mut tally.kept
                    }) += 1;
                    outages = 0;
                    continue;
                }
                Err(Failure::Disk(error)) => return Err(error),
                Err(Failure::Content(problem)) => problem,
                Err(Failure::Web(cause)) => {
                    let is_outage = matches!(
                        cause,
                        HttpError::Unreachable { .. }
                            | HttpError::Status {
                                status: 429 | 500..,
                                ..
                            }
                    );
                    outages = if is_outage { outages + 1 } else { 0 };
                    if outages == MOST_OUTAGES || Polite::is_turned_away(&cause) {
                        let problem = format!(
                            "the crawl stopped, as {cause}; the same call goes on from here later"
                        );
                        return Err(FileError::new(self.output, problem));
                    }
                    cause.to_string()
                }
            };
            log::warn!("{}: {problem}", listing.id);
            tally.failed += 1;
        }
        Ok(tally)
    }

    fn listings(&self, web: &mut Polite) -> Result<Vec<Listing>, FileError> {
        let site = self
            .site
            .map_or_else(web::anthology, |it| it.trim_end_matches('/').to_owned());
        let mut listings = Vec::new();
        for volume in self.volumes {
            let files = if volume.is_dir() {
                super::pairs::files_in(volume)?
            } else {
                vec![volume.clone()]
            };
            let is_wanted = |it: &&PathBuf| {
                *it == volume
                    || it
                        .extension()
                        .is_some_and(|it| it.eq_ignore_ascii_case("xml"))
            };
            for file in files.iter().filter(is_wanted) {
                let text = decode(&self.volume(file, web)?);
                let found = text.and_then(|text| volume::listings(&text, &site));
                listings.extend(found.map_err(|problem| FileError::new(file, problem))?);
            }
        }
        let mut seen = HashSet::new();
        listings.retain(|it| seen.insert(it.id.to_lowercase()));
        listings.truncate(self.limit.unwrap_or(usize::MAX));
        Ok(listings)
    }

    fn volume(&self, name: &Path, web: &mut Polite) -> Result<Vec<u8>, FileError> {
        let text = name.to_string_lossy();
        let is_id = match text.as_bytes() {
            [b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9'] => true,
            [
                b'1' | b'2',
                b'0'..=b'9',
                b'0'..=b'9',
                b'0'..=b'9',
                b'.',
                venue @ ..,
            ] => venue != b"xml" && venue.iter().all(u8::is_ascii_alphanumeric),
            _ => false,
        };
        let url = match () {
            () if web::is_address(&text) => text.into_owned(),
            () if is_id && !name.exists() => {
                format!("{}/{text}.xml", self.volumes_site.trim_end_matches('/'))
            }
            () => return read_bytes(name, MOST_BYTES),
        };
        web.get(&url).map_err(|cause| {
            FileError::new(
                name,
                format!("{cause}; give the path of its XML file instead"),
            )
        })
    }

    /// Whether anything was downloaded. The talk goes first, since it is the one that goes missing.
    fn fetch_pair(&self, listing: &Listing, web: &mut Polite) -> Result<bool, Failure> {
        let talk = self.fetch(&listing.talk, "slides", &listing.id, web)?;
        Ok(self.fetch(&listing.paper, "papers", &listing.id, web)? || talk)
    }

    fn fetch(
        &self,
        remote: &Remote,
        folder: &str,
        id: &str,
        web: &mut Polite,
    ) -> Result<bool, Failure> {
        let path = |extension: &str| self.output.join(folder).join(format!("{id}.{extension}"));
        let is_whole = |extension| {
            read_bytes(&path(extension), MOST_BYTES)
                .is_ok_and(|bytes| check(&bytes, remote).is_ok())
        };
        if is_whole("pdf") || is_whole("pptx") {
            return Ok(false);
        }
        if !web::is_address(&remote.url) {
            return Err(Failure::Content(format!(
                "{} is not a web address",
                remote.url
            )));
        }
        let bytes = web.get(&remote.url).map_err(Failure::Web)?;
        let extension = check(&bytes, remote)
            .map_err(|it| Failure::Content(format!("{} {it}; not saved", remote.url)))?;
        let path = path(extension);
        if path.is_symlink() {
            return Err(Failure::Content(format!(
                "{} is a link; remove it",
                path.display()
            )));
        }
        write_atomically(&path, &bytes).map_err(Failure::Disk)?;
        Ok(true)
    }
}

/// The extension that the bytes deserve.
fn check(bytes: &[u8], remote: &Remote) -> Result<&'static str, String> {
    let is_pptx = || {
        paperdeck_files::Package::open(bytes)
            .and_then(|mut it| it.presentation())
            .is_ok()
    };
    let extension = match () {
        () if is_pptx() => "pptx",
        () if pdf::is_pdf(bytes) => "pdf",
        () => return Err("is neither a PDF nor a PPTX".into()),
    };
    match (remote.crc32, crc32fast::hash(bytes)) {
        (Some(listed), actual) if listed != actual => Err(format!(
            "has the checksum {actual:08x}, and the Anthology lists {listed:08x}"
        )),
        (None, _) if extension == "pdf" && pdf::is_cut_off(bytes) => Err("is cut off".into()),
        _ => Ok(extension),
    }
}
