//! Downloads a published set into the cache, checked by SHA-256.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use truespan_core::formats::file_sha256;

use super::catalog::Entry;
use crate::error::{OrError, root_cause};
use crate::output::Output;
use crate::status::Status;
use crate::{Error, ErrorKind, Result};

/// The longest silence from a server.
const PATIENCE: Duration = Duration::from_secs(60);
/// For the one download whose size is not listed.
const MOST_BYTES: u64 = 4 << 30;

/// Where the set's file is, or will be.
pub(crate) fn cached_path(entry: &Entry) -> Result<PathBuf> {
    Ok(crate::cache::folder("data")?.join(entry.name))
}

/// The path of the set's file, downloaded if the cache has no sound copy.
pub(crate) fn fetch(entry: &Entry, status: Status) -> Result<PathBuf> {
    let path = cached_path(entry)?;
    status.note(format!(
        "{}: {}. By {}. Licence: {}.",
        entry.name, entry.description, entry.credit, entry.licence
    ));
    // The hash is the archive's, so a file taken from one is checked only as it arrives.
    if path.is_file() && (entry.member.is_some() || file_sha256(&path).or_error()? == entry.sha256) {
        return Ok(path);
    }
    let url = match std::env::var("TRUESPAN_DATA_MIRROR") {
        Ok(mirror) if !mirror.is_empty() => format!("{}/{}", mirror.trim_end_matches('/'), entry.name),
        _ => entry.url.into(),
    };
    download(entry, &url, &path, status)?;
    Ok(path)
}

fn download(entry: &Entry, url: &str, path: &Path, status: Status) -> Result<()> {
    let failed =
        |why: String| Error::new(ErrorKind::Network, format!("cannot download {}: {why}", entry.name));
    let output = Output::prepare(path, &[])?;
    let unwritable = |cause| Error::writing(path, cause);
    let mut arriving = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(unwritable)?;

    let client = reqwest::blocking::Client::builder()
        .timeout(PATIENCE)
        .user_agent(concat!("truespan/", env!("CARGO_PKG_VERSION")))
        .build();
    let response = client.and_then(|client| client.get(url).send()?.error_for_status()).map_err(|cause| {
        failed(format!(
            "{}; check the network, or get {} another way and give its path",
            root_cause(&cause.without_url()),
            entry.url
        ))
    })?;
    let progress = status.download(
        &format!("downloading {}", entry.name),
        entry.bytes.or(response.content_length()).unwrap_or(0),
    );
    let mut body = response.take(entry.bytes.unwrap_or(MOST_BYTES) + 1);
    let mut block = vec![0; 1 << 16];
    while let count @ 1.. = body
        .read(&mut block)
        .map_err(|cause| failed(format!("it was cut off ({}); run again", root_cause(&cause))))?
    {
        arriving.write_all(&block[..count]).map_err(unwritable)?;
        progress.advance(count);
    }
    let found = file_sha256(arriving.path()).or_error()?;
    if found != entry.sha256 {
        let sizes = entry
            .bytes
            .map(|bytes| format!(" ({} bytes came, of {bytes})", progress.bar.position()))
            .unwrap_or_default();
        return Err(failed(format!(
            "its sha256 is {found}, not {}{sizes}; nothing was kept, so check the network or the mirror and run again",
            entry.sha256
        )));
    }
    output.write(|out| {
        let mut file = File::open(arriving.path())?;
        match entry.member {
            Some(member) => io::copy(&mut zip::ZipArchive::new(file)?.by_name(member)?, out),
            None => io::copy(&mut file, out),
        }
        .map(drop)
    })
}

pub(crate) fn is_cached(entry: &Entry) -> bool {
    cached_path(entry).is_ok_and(|path| fs::exists(path).unwrap_or(false))
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    /// Downloads `sent` from a loopback server, for an entry whose true content is `content`.
    fn serve(content: &[u8], sent: &[u8], member: Option<&'static str>) -> (Result<Vec<u8>>, usize) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/set", listener.local_addr().unwrap());
        let reply =
            [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", content.len()).as_bytes(), sent]
                .concat();
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(&reply).unwrap();
        });
        let sha256 = hex::encode(Sha256::digest(content)).leak();
        let entry = Entry {
            sha256,
            bytes: Some(content.len() as u64),
            member,
            ..crate::data::catalog::all()[0].clone()
        };
        let cache = tempfile::tempdir().unwrap();
        let path = cache.path().join("set");
        let result = download(&entry, &url, &path, Status::default()).map(|()| fs::read(&path).unwrap());
        server.join().unwrap();
        (result, fs::read_dir(cache.path()).unwrap().count())
    }

    #[test]
    fn a_sound_body_is_kept() {
        let (result, files) = serve(b"the data", b"the data", None);
        assert_eq!((result.unwrap(), files), (b"the data".to_vec(), 1));
    }

    #[test]
    fn a_cut_off_or_wrong_body_leaves_nothing() {
        for (sent, cause) in [(&b"the"[..], "cut off"), (b"not data", "sha256")] {
            let (result, files) = serve(b"the data", sent, None);
            let error = result.unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!((error.kind(), files), (ErrorKind::Network, 0));
        }
    }

    #[test]
    fn an_archive_gives_its_member() {
        let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        archive.start_file("combined/dev.json", zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(b"inside").unwrap();
        let bytes = archive.finish().unwrap().into_inner();
        assert_eq!(serve(&bytes, &bytes, Some("combined/dev.json")).0.unwrap(), b"inside");
    }
}
