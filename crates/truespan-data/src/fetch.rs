//! Downloads a published set into the cache, checked by SHA-256.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use truespan_core::hash::sha256;
use truespan_core::output::Output;
use truespan_core::{Error, ErrorKind, Events, Result, cache};
use truespan_net::{Download, Fetcher};

use crate::catalog::Entry;

/// The longest silence from a server.
const PATIENCE: Duration = Duration::from_secs(60);

/// The path of the set's file, downloaded if the cache has no sound copy.
pub fn fetch(entry: &Entry, events: &Events) -> Result<PathBuf> {
    let path = cache::folder("data")?.join(entry.name);
    events.note(format!(
        "{}: {}. By {}. Licence: {}.",
        entry.name, entry.description, entry.credit, entry.licence
    ));
    // The hash is the archive's, so a file taken from one is checked only as it arrives.
    let is_sound = || File::open(&path).and_then(sha256).is_ok_and(|found| found == entry.sha256);
    if path.is_file() && (entry.member.is_some() || is_sound()) {
        return Ok(path);
    }
    let url = match std::env::var("TRUESPAN_DATA_MIRROR") {
        Ok(mirror) if !mirror.is_empty() => format!("{}/{}", mirror.trim_end_matches('/'), entry.name),
        _ => entry.url.into(),
    };
    download(entry, &url, [&path, &cache::folder("locks")?.join(entry.name)], events)?;
    Ok(path)
}

/// As [`fetch`], for a set that nobody asked for. It sends nothing if the environment says that the machine is offline.
pub fn fetch_unless_offline(entry: &Entry, events: &Events) -> Result<PathBuf> {
    match truespan_net::offline().filter(|_| !is_cached(entry)) {
        Some(variable) => Err(Error::new(
            ErrorKind::Network,
            format!("{} is not in the cache, and {variable} is set", entry.name),
        )),
        None if is_cached(entry) => fetch(entry, &Events::default()),
        None => fetch(entry, events),
    }
}

/// Whether the cache has the set's file.
pub fn is_cached(entry: &Entry) -> bool {
    cache::folder("data").is_ok_and(|folder| folder.join(entry.name).exists())
}

fn download(entry: &Entry, url: &str, [path, lock]: [&Path; 2], events: &Events) -> Result<()> {
    let archive = path.with_added_extension("zip");
    let arrives_at = if entry.member.is_some() { &archive } else { path };
    let download = Download {
        name: entry.name,
        url,
        path: arrives_at,
        lock,
        bytes: entry.bytes,
        sha256: Some(entry.sha256),
    };
    let other_way = || format!("get {} another way and give its path", entry.url).into();
    download
        .run(&Fetcher::new(None, PATIENCE)?, events)
        .map_err(|cause| cause.explained(entry.name, other_way()))?;
    let Some(member) = entry.member else { return Ok(()) };
    let unpacked = Output::prepare(path)?.write(|out| {
        io::copy(&mut zip::ZipArchive::new(File::open(&archive)?)?.by_name(member)?, out).map(drop)
    });
    let _ = fs::remove_file(&archive);
    unpacked
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use truespan_core::ErrorKind;

    use super::*;

    /// Downloads `sent` from a loopback server, for an entry whose true content is `content`.
    fn serve(content: &[u8], sent: &[u8], member: Option<&'static str>) -> (Result<Vec<u8>>, usize) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/set", listener.local_addr().unwrap());
        let reply =
            [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", content.len()).as_bytes(), sent]
                .concat();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
                stream.write_all(&reply).unwrap();
            }
        });
        let sha256 = sha256(content).unwrap().leak();
        let entry =
            Entry { sha256, bytes: Some(content.len() as u64), member, ..crate::catalog::all()[0].clone() };
        let cache = tempfile::tempdir().unwrap();
        let path = cache.path().join("set");
        let result = download(&entry, &url, [&path, &cache.path().join("lock")], &Events::default())
            .map(|()| fs::read(&path).unwrap());
        (result, usize::from(path.exists()))
    }

    #[test]
    fn a_sound_body_is_kept() {
        let (result, files) = serve(b"the data", b"the data", None);
        assert_eq!((result.unwrap(), files), (b"the data".to_vec(), 1));
    }

    #[test]
    fn a_cut_off_or_wrong_body_never_takes_the_name() {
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
