//! How much a PDF unpacks to. The parser unpacks its object and cross-reference streams whole while
//! it loads, so this is asked of the raw bytes first.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use memchr::memmem::{find, rfind};

/// A stream can be packed again and again.
const MOST_LAYERS: usize = 4;

/// Whether the streams that will be unpacked come to at most `most` bytes. Pictures never are.
pub(super) fn fits(mut rest: &[u8], mut most: u64) -> bool {
    while let Some(keyword) = find(rest, b"stream") {
        let dictionary = &rest[rfind(&rest[..keyword], b" obj").unwrap_or(0)..keyword];
        let has = |name: &[u8]| find(dictionary, name).is_some();
        let is_picture = has(b"/Image") && !has(b"/ObjStm") && !has(b"/XRef") && !has(b"#");
        let content = rest[keyword + "stream".len()..].trim_ascii_start();
        if !is_picture {
            let Some(left) = most.checked_sub(inflated(content, most)) else { return false };
            most = left;
        }
        rest = find(content, b"endstream").map_or(&[], |end| &content[end + "endstream".len()..]);
    }
    true
}

/// The largest size that `content` has as its layers are unpacked, or any number above `most`.
pub(super) fn inflated(content: &[u8], most: u64) -> u64 {
    let mut largest = 0;
    for layers in 1..=MOST_LAYERS {
        let mut stream: Box<dyn Read> = Box::new(content);
        for _ in 0..layers {
            stream = Box::new(ZlibDecoder::new(stream));
        }
        // A stream that ends badly has still been unpacked as far as it went.
        let mut counted = stream.take(most.saturating_add(1));
        let _ = io::copy(&mut counted, &mut io::sink());
        let size = most.saturating_add(1) - counted.limit();
        largest = largest.max(size);
        if size == 0 || size > most {
            break;
        }
    }
    largest
}
