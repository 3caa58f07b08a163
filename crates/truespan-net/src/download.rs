//! The one downloader, for models and data. A file takes its name only once it is verified.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use reqwest::{StatusCode, Url};
use truespan_core::hash::sha256;
use truespan_core::{Error, ErrorKind, Events, Message, root_cause};

use crate::client::{Fetcher, header};

const RETRIES: usize = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// How often another process's download is looked at.
const WATCH_EVERY: Duration = Duration::from_millis(200);
/// For a file whose size is not stated.
const MOST_BYTES: u64 = 16 << 30;

/// A file to fetch, and what is known of it.
pub struct Download<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Where it comes from.
    pub url: &'a str,
    /// Where it goes. Until it is whole, it has the suffix `.incomplete`.
    pub path: &'a Path,
    /// The file that is locked meanwhile.
    pub lock: &'a Path,
    /// Its size.
    pub bytes: Option<u64>,
    /// Its SHA-256, in hexadecimal.
    pub sha256: Option<&'a str>,
}

/// Why a download failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum DownloadError {
    #[error("its URL is malformed")]
    BadUrl,
    #[error("{}", root_cause(.0))]
    Unreachable(#[source] reqwest::Error),
    #[error("the server replied {0}")]
    Refused(StatusCode),
    #[error("it was cut off ({})", root_cause(.0))]
    CutOff(#[source] io::Error),
    #[error("{0}, so nothing was kept")]
    Wrong(String),
    #[error(transparent)]
    Disk(Error),
}

impl DownloadError {
    /// The error for a user. `other_way` says how to do without the download.
    pub fn explained(self, name: &str, other_way: Message) -> Error {
        let remedy = match self {
            Self::Disk(error) => return error,
            Self::CutOff(_) => "run again, and it goes on from there".into(),
            Self::Wrong(_) => "check the network or the mirror, and run again".into(),
            _ => Message::from("check the network, or ").then(other_way),
        };
        Error::new(
            ErrorKind::Network,
            Message::from(format!("cannot download {name}: {self}; ")).then(remedy),
        )
        .because(self)
    }

    fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(cause) => !cause.is_timeout(),
            Self::Refused(status) => is_passing(*status),
            Self::CutOff(_) => true,
            _ => false,
        }
    }
}

/// Whether the same request can get another reply later.
pub(crate) fn is_passing(status: StatusCode) -> bool {
    status.is_server_error() || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(&status)
}

impl Download<'_> {
    /// Makes sure that the path holds the file. Gives false if it did already.
    pub fn run(&self, fetcher: &Fetcher, events: &Events) -> Result<bool, DownloadError> {
        let url = Url::parse(self.url).map_err(|_| DownloadError::BadUrl)?;
        let _lock = self
            .wait_for_lock(events)
            .map_err(|cause| DownloadError::Disk(Error::writing(self.lock, cause)))?;
        if self.verify(self.path).is_ok() {
            return Ok(false);
        }
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_BACKOFF).with_max_times(RETRIES);
        let partial = self.partial();
        let fetch = || {
            let fetched =
                (|| self.fetch(fetcher, &url, events)).retry(backoff).when(DownloadError::may_pass).call();
            let verified = fetched.and_then(|()| self.verify(&partial));
            let is_empty = fs::metadata(&partial).is_ok_and(|file| file.len() == 0);
            if is_empty && verified.is_err() || matches!(verified, Err(DownloadError::Wrong(_))) {
                let _ = fs::remove_file(&partial);
            }
            verified
        };
        let resumes = partial.exists();
        match fetch() {
            // The fault can lie in the part that an earlier run left.
            Err(DownloadError::Wrong(_)) if resumes => fetch(),
            fetched => fetched,
        }?;
        // If the path is a link, this replaces the link and not the file that others share.
        fs::rename(&partial, self.path).map_err(|cause| self.unwritable(cause))?;
        Ok(true)
    }

    fn partial(&self) -> PathBuf {
        self.path.with_added_extension("incomplete")
    }

    /// While another process has the lock, its progress is shown.
    fn wait_for_lock(&self, events: &Events) -> io::Result<File> {
        for folder in [self.lock, self.path].into_iter().filter_map(Path::parent) {
            fs::create_dir_all(folder)?;
        }
        let lock = File::options().create(true).write(true).truncate(false).open(self.lock)?;
        let (mut watched, mut seen) = (None, 0);
        // On a file system without locks, the check of the hash is what is left.
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let size = fs::metadata(self.partial()).map_or(seen, |file| file.len()).max(seen);
            let begin = || {
                events.note(format!("waiting for another process that is downloading {}", self.name));
                events.transfer(&format!("downloading {}", self.name), 0, self.bytes.unwrap_or(0))
            };
            watched.get_or_insert_with(begin).advance((size - seen) as usize);
            seen = size;
            std::thread::sleep(WATCH_EVERY);
        }
        Ok(lock)
    }

    /// Adds to the partial file what it lacks.
    fn fetch(&self, fetcher: &Fetcher, url: &Url, events: &Events) -> Result<(), DownloadError> {
        let unwritable = |cause| self.unwritable(cause);
        let mut file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(self.partial())
            .map_err(unwritable)?;
        let mut done = file.seek(SeekFrom::End(0)).map_err(unwritable)?;
        if self.bytes.is_some_and(|bytes| done >= bytes) {
            return Ok(());
        }
        let mut response = fetcher.get(url, done).map_err(DownloadError::Unreachable)?;
        let range = header(&response, "content-range").unwrap_or("");
        let is_partial = response.status() == StatusCode::PARTIAL_CONTENT;
        let resumes = is_partial && range.starts_with(&format!("bytes {done}-"));
        if !resumes && (is_partial || response.status() == StatusCode::RANGE_NOT_SATISFIABLE) {
            response = fetcher.get(url, 0).map_err(DownloadError::Unreachable)?;
        }
        if !resumes {
            if response.status() != StatusCode::OK {
                return Err(DownloadError::Refused(response.status()));
            }
            done = 0;
            file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
        }
        // A whole reply of another size is the wrong file, which no further try mends.
        let total = response.content_length().map(|rest| done + rest).or(self.bytes).unwrap_or(0);
        let task = events.transfer(&format!("downloading {}", self.name), done, total);
        let mut body = response.take(self.bytes.unwrap_or(MOST_BYTES).saturating_sub(done) + 1);
        let mut block = vec![0; 1 << 16];
        while let count @ 1.. = body.read(&mut block).map_err(DownloadError::CutOff)? {
            file.write_all(&block[..count]).map_err(unwritable)?;
            done += count as u64;
            task.advance(count);
        }
        if done > self.bytes.unwrap_or(MOST_BYTES) {
            return Err(DownloadError::Wrong("it is longer than it should be".into()));
        } else if done < total {
            return Err(DownloadError::CutOff(io::Error::other(format!("{done} bytes came, of {total}"))));
        }
        file.sync_all().map_err(unwritable)
    }

    fn verify(&self, path: &Path) -> Result<(), DownloadError> {
        let unreadable = |cause| self.unwritable(cause);
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        if let Some(bytes) = self.bytes.filter(|&bytes| bytes != size) {
            return Err(DownloadError::Wrong(format!(
                "it has {size} bytes, not {bytes}, and its sha256 cannot match"
            )));
        }
        let Some(expected) = self.sha256 else { return Ok(()) };
        match sha256(file).map_err(unreadable)? {
            found if found == expected => Ok(()),
            found => Err(DownloadError::Wrong(format!("its sha256 is {found}, not {expected}"))),
        }
    }

    fn unwritable(&self, cause: io::Error) -> DownloadError {
        DownloadError::Disk(Error::writing(self.path, cause))
    }
}
