//! The smallest PDF and Word files that hold a given content.

use std::io::{Cursor, Write};

use flate2::write::ZlibEncoder;

/// `/F` is Helvetica and `/B` its bold. `catalog`, `page` and `more` add entries, and objects from number 100 on.
pub fn pdf_with(pages: &[&str], [catalog, page]: [&str; 2], more: &[&str]) -> Vec<u8> {
    let font = |name| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>");
    let kids: String = (0..pages.len()).map(|at| format!("{} 0 R ", 3 + 2 * at)).collect();
    let fonts = format!("/Font<</F{}/B{}/C 100 0 R>>", font("Helvetica"), font("Helvetica-Bold"));
    let mut objects = vec![
        (1, format!("<</Type/Catalog/Pages 2 0 R{catalog}>>").into_bytes()),
        (2, format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()).into_bytes()),
    ];
    for (number, content) in (3..).step_by(2).zip(pages) {
        let mut packer = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(content.as_bytes()).unwrap();
        let (packed, next) = (packer.finish().unwrap(), number + 1);
        let own = format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<<{fonts}>>/Contents {next} 0 R{page}>>"
        );
        let head = format!("<</Length {}/Filter/FlateDecode>>\nstream\n", packed.len());
        objects.extend([
            (number, own.into_bytes()),
            (next, [head.as_bytes(), &packed, b"\nendstream"].concat()),
        ]);
    }
    objects.extend((100..).zip(more).map(|(number, object)| (number, object.as_bytes().to_vec())));
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), "xref\n0 1\n0000000000 65535 f \n".to_owned());
    for (number, object) in objects {
        table += &format!("{number} 1\n{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), &object, b"\nendobj\n"].concat());
    }
    let end = format!("{table}trailer\n<</Size 200/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len());
    [file, end.into_bytes()].concat()
}

pub fn pdf(pages: &[&str]) -> Vec<u8> {
    pdf_with(pages, ["", ""], &[])
}

/// Each part is named within `word/`, and given without its root element.
pub fn word(parts: &[(&str, &str)]) -> Vec<u8> {
    let part = |(name, content): &(&str, &str)| {
        (
            format!("word/{name}.xml"),
            format!("<?xml version='1.0'?><w:{name} xmlns:w='w'>{content}</w:{name}>"),
        )
    };
    zipped(&parts.iter().map(part).collect::<Vec<_>>())
}

/// An archive of files, each with its name.
pub fn zipped(files: &[(String, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
