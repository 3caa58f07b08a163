//! What the model is given of each kind of file.

use serde_json::Value;

use crate::support::samples::{pdf, pdf_with, word};
use crate::support::workspace::{Run, Workspace};

fn listing(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Run {
    let workspace = Workspace::new();
    workspace.write(name, content);
    workspace.run(&format!("ask zz {name} --search-only --search words --passages 99 --json{flags}"))
}

/// The passages, in the document's order.
#[track_caller]
fn passages(name: &str, content: impl AsRef<[u8]>) -> Vec<Value> {
    let mut found = listing(name, content, "").exits(0).json().as_array().unwrap().clone();
    found.sort_by_key(|passage| ["line", "page", "paragraph"].map(|key| passage[key].as_u64()));
    found
}

#[track_caller]
fn shown(name: &str, content: impl AsRef<[u8]>) -> String {
    passages(name, content)
        .iter()
        .map(|passage| passage["text"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join("|")
}

#[test]
fn a_page_is_read_as_a_browser_shows_it() {
    for (source, expected) in [
        (
            "Built in 1902<sup><a href='#n'>3</a></sup>, on 40 m<sup>2</sup><sup>[1]</sup>.",
            "Built in 1902, on 40 m².",
        ),
        ("It costs <del>9</del><ins>12</ins> <s>or 8</s> pounds", "It costs 12 pounds"),
        ("<p hidden>A<p style='DISPLAY: none !important'>B<div><div hidden><div>C</div>D</div>E</div>", "E"),
        (
            "<style>.old, #x {display:none} .tab {display:none} .tab.on {display:block} @media print {.p {display:none}}</style>\
          <p class='a old'>A<p id=x>B<p class='tab on'>C<p class=p>D",
            "C\n\nD",
        ),
        (
            "<style>span.was{text-decoration:line-through} .row{display:flex} .off{display:none}</style><style media=print>.p{display:none}</style>\
          <p class=p><span class=was>20</span>25<p class='row off'>A",
            "25",
        ),
        (
            "1876<span style='vertical-align:super'>1</span> 8<a href='#n'><sup>2</sup></a> 12<sup>1</sup>/<sub>2</sub>",
            "1876 8 12¹/2",
        ),
        (
            "<table><tr><th>Plan<th>A<th>B<tr><td>Seats<td colspan=2>5<tr><td>Phone<td><img alt=No><td><input value=Yes></table>",
            "Plan, A, B.\n\nFor Seats, the A is 5, the B is 5.\n\nFor Phone, the A is No, the B is Yes.",
        ),
        ("<table><tr><td>Owner<td>Ann Lee<tr><td>Phone<td>555</table>", "Owner: Ann Lee.\n\nPhone: 555."),
        ("<details><summary>Dogs</summary>Welcome</details><dialog>Cookies</dialog>", "Dogs\n\nWelcome"),
        ("£<ix:nonFraction>7.5</ix:nonFraction> million", "£7.5 million"),
        (
            "<p>Bring these:<ul><li>Boots<li>A <b>map</b></ul><ul><li>Wait here.<li>Go.</ul>",
            "Bring these: Boots, A map.\n\nWait here.\n\nGo.",
        ),
        ("<table><tr><td><h1>News</h1>Calm<td>Menu</table>", "News\n\nCalm\n\nMenu"),
    ] {
        assert_eq!(shown("a.html", source), expected);
    }
    for declaration in [
        "<meta charset=windows-1252>",
        "<meta content='text/html; charset=ISO-8859-1'>",
        "<?xml encoding='latin1'?>",
    ] {
        assert_eq!(shown("a.html", [declaration.as_bytes(), b"Caf\xe9"].concat()), "Café");
    }
    let source = "---\ntitle: Draft\n---\nR&amp;D costs ~~9~~ <del>8</del>12<sup>4</sup>[^1].\n\n---\nKept\n\n---\n[^1]: Net";
    assert_eq!(shown("a.md", source), "Draft\n\nR&D costs 12.\n\nKept\n\nNet");
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn a_row_is_read_with_its_column_names_in_every_format() {
    let cells = [["Berth", "Length", "Fee"], ["East", "9 m", "£12"], ["West", "14 m", "£20"]];
    let rows = |row: [&str; 2], cell: &dyn Fn(usize, usize, &str) -> String| -> String {
        let line = |(y, own): (usize, &[&str; 3])| {
            [row[0].into(), (0..3).map(|x| cell(x, y, own[x])).collect(), row[1].to_owned()].concat()
        };
        cells.iter().enumerate().map(line).collect()
    };
    let markdown = rows(["|", "\n"], &|_, _, text| format!("{text}|")).replacen('\n', "\n|-|-|-|\n", 1);
    let html = rows(["<tr>", ""], &|_, y, text| format!("<t{}>{text}", if y == 0 { "h" } else { "d" }));
    let docx = rows(["<w:tr>", "</w:tr>"], &|_, _, text| format!("<w:tc>{}</w:tc>", paragraph("", text)));
    let printed = rows(["", ""], &|x, y, text| {
        format!("BT /F 11 Tf {} {} Td ({}) Tj ET\n", 60 + 90 * x, 700 - 16 * y, text.replace('£', "\\243"))
    });
    for (name, content) in [
        ("a.md", markdown.into_bytes()),
        ("a.html", format!("<table>{html}</table>").into_bytes()),
        ("a.docx", word(&[("document", &format!("<w:tbl>{docx}</w:tbl>"))])),
        ("a.pdf", pdf(&[&printed])),
    ] {
        let expected = "Berth, Length, Fee.\n\nFor East, the Length is 9 m, the Fee is £12.\n\nFor West, the Length is 14 m, the Fee is £20.";
        assert_eq!(shown(name, content), expected, "{name}");
    }
    let merged = "<table><caption>Fees</caption><tr><th rowspan=2>Berth<th colspan=2>Night<tr><th>May<th>June\
        <tr><td rowspan=2>East<td>5<td>6<tr><td><td>7</table>";
    let rows = "For East, the Night May is 5, the Night June is 6.\n\nFor East, the Night June is 7.";
    assert_eq!(shown("a.html", merged), format!("Fees\n\nBerth, Night.\n\nBerth, May, June.\n\n{rows}"));
}

#[test]
fn a_passage_knows_its_headings_and_an_answer_stays_in_the_file() {
    let body = "Boats may stay for a week in summer, and for a month at other times.";
    let source = format!(
        "# Port\n\n## East\n\n{body}\n\n## West\n\n{body}\n\n|Berth|Fee|\n|-|-|\n|Quay|12|\n|Slip|20|\n"
    );
    let found = passages("a.md", &source);
    assert_eq!(found.len(), 2);
    assert!(
        found[1]["text"].as_str().unwrap().starts_with("Port\n\nWest\n\nBoats")
            && found[1]["heading"] == "Port > West"
    );
    let workspace = Workspace::new();
    workspace.write("a.md", &source);
    let spans =
        workspace.run("ask What? a.md --model bert --json --top-k 99999 --max-answer-len 9").exits(0).json();
    for span in spans.as_array().unwrap() {
        let (own, answer) = (
            &source[span["start"].as_u64().unwrap() as usize..span["end"].as_u64().unwrap() as usize],
            span["answer"].as_str().unwrap(),
        );
        assert!(
            own.chars().next() == answer.chars().next() && own.chars().last() == answer.chars().last(),
            "{own:?} {answer:?}"
        );
    }
    let fee = spans.as_array().unwrap().iter().find(|span| span["answer"] == "20").unwrap();
    assert!(fee["line"] == 14 && fee["heading"] == "Port > West", "{fee}");
    workspace.run("ask What? a.md --model bert --top-k 99999").says("a.md:14, under Port > West");
}

#[test]
fn a_word_file_is_read_with_its_changes_accepted() {
    let run =
        |properties: &str, text: &str| format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>");
    let changed = [
        run("", "R&amp;D costs "),
        "<w:del><w:r><w:delText>9</w:delText></w:r></w:del>".into(),
        format!("<w:ins>{}{}</w:ins>", run("", "1"), run("<w:i/>", "2")),
        run("<w:vertAlign w:val='superscript'/>", "3"),
        run("<w:vanish/>", " secret")
            + &run("<w:strike/>", " old")
            + &run("<w:strike w:val='0'/>", " pounds."),
        format!("<w:moveFrom>{}</w:moveFrom><w:r><w:instrText>PAGE</w:instrText></w:r>", run("", "Moved")),
    ];
    let item = "<w:numPr><w:numId w:val='2'/></w:numPr>";
    let document = [
        paragraph("<w:pStyle w:val='Eigen'/>", "Fees"),
        format!("<w:p>{}</w:p>", changed.concat()),
        paragraph("", "Every skipper brings these:") + &paragraph(item, "Boots") + &paragraph(item, "A map"),
    ];
    let styles = "<w:style w:styleId='Kop1'><w:name w:val='heading 1'/></w:style><w:style w:styleId='Eigen'><w:basedOn w:val='Kop1'/></w:style>";
    let found = passages(
        "a.docx",
        word(&[
            ("document", &document.concat()),
            ("styles", styles),
            ("footnotes", &paragraph("", "Before tax.")),
        ]),
    );
    assert_eq!(found[0]["text"], "Fees\n\nR&D costs 12 pounds.\n\nEvery skipper brings these: Boots, A map.");
    assert!(found[0]["heading"] == "Fees" && found[1]["heading"].is_null(), "{found:?}");
    assert!(found[1]["text"] == "Before tax." && found[1]["paragraph"] == 6, "{found:?}");
}

#[test]
fn a_pdf_is_read_as_it_is_printed() {
    let text = |commands: &str| format!("BT /F 11 Tf 14 TL 60 700 Td {commands} ET");
    for (content, expected) in [
        (text("(Keep it at) Tj (\\22618 degrees.) '"), "Keep it at –18 degrees."),
        (text("(Calm seas) Tj (are rare.) '"), "Calm seas are rare."),
        (
            text("(It opened in 1902) Tj /F 7 Tf 4 Ts (3) Tj /F 11 Tf 0 Ts ( at noon.) Tj"),
            "It opened in 1902 at noon.",
        ),
        (
            text("(The har-) Tj (bour is well-) ' (kept, well-kept for 30-) ' (ton boats.) '"),
            "The harbour is well-kept, well-kept for 30-ton boats.",
        ),
        (
            text("3 Tr (What a scanner recognised on this page lies over its picture, unseen.) Tj"),
            "What a scanner recognised on this page lies over its picture, unseen.",
        ),
    ] {
        assert_eq!(shown("a.pdf", pdf(&[&content])), expected);
    }

    let column = |x: usize, word: &str| {
        format!(
            "BT /F 11 Tf 14 TL {x} 700 Td {} ET ",
            format!("(the {word} column has a line of many more words) ' ").repeat(20)
        )
    };
    let order = shown("a.pdf", pdf(&[&(column(320, "right") + &column(50, "left"))]));
    assert!(
        order.find("right").unwrap() > order.split('|').next().unwrap().rfind("left").unwrap(),
        "{order}"
    );

    let found = passages(
        "a.pdf",
        pdf(&[
            "BT /B 18 Tf 60 700 Td (Tides) Tj /F 11 Tf 0 -30 Td (They turn twice a day.) Tj ET",
            &text("(They are strong.) Tj"),
        ]),
    );
    assert!(found[1]["text"] == "Tides\n\nThey are strong." && found[1]["page"] == 2, "{found:?}");

    let field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(f1)/V(Sea Lark)/Rect[150 695 300 715]/P 3 0 R>>";
    let form = pdf_with(
        &[&text("(Name of boat:) Tj 0 -40 Td (Sign below.) Tj")],
        ["/AcroForm<</Fields[100 0 R]>>", "/Annots[100 0 R]"],
        &[field],
    );
    assert_eq!(shown("a.pdf", form), "Name of boat: Sea Lark\n\nSign below.");

    // Each glyph is placed by itself, and their widths are given as one range.
    let map = "begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange 1 beginbfrange <0020> <007A> <0020> endbfrange endcmap";
    let font = [
        "<</Type/Font/Subtype/Type0/BaseFont/A/Encoding/Identity-H/DescendantFonts[101 0 R]/ToUnicode 102 0 R>>",
        "<</Type/Font/Subtype/CIDFontType2/BaseFont/A/DW 0/W[32 122 600]>>",
        &format!("<</Length {}>>\nstream\n{map}\nendstream", map.len()),
    ];
    let glyphs: String = "Night ferry".bytes().map(|code| format!("<{code:04X}> Tj 6 0 Td ")).collect();
    assert_eq!(
        shown("a.pdf", pdf_with(&[&format!("BT /C 10 Tf 60 700 Td {glyphs} ET")], ["", ""], &font)),
        "Night ferry"
    );
}

#[test]
fn a_small_file_that_would_cost_much_is_named() {
    let sound = "BT /F 11 Tf 60 700 Td (Sound.) Tj ET";
    for heavy in ["q Q ".repeat(1_000_000), "[".to_owned() + &"1 ".repeat(2_000_000) + "] TJ"] {
        listing("a.pdf", pdf(&[sound, &heavy]), "")
            .exits(0)
            .says("too many drawing commands to be read, such as page 2")
            .says("Sound.");
    }
    let wide = format!("|{0}|{0}|\n|-|-|\n{1}", "n".repeat(80), "|a|b|\n".repeat(20_000));
    for (name, content) in
        [("a.docx", word(&[("document", &" ".repeat(3 << 20))])), ("a.md", wide.into_bytes())]
    {
        listing(name, content, " --max-document-mib 1").refuses(2, &[name, "--max-document-mib"]);
    }
    let crowded: String = (0..30_000).map(|at| format!(" a{at}")).collect();
    listing("a.html", format!("<p{crowded}>Text"), "").refuses(2, &["attributes"]);
    listing("a.docx", word(&[("document", &"<w:p>".repeat(5000))]), "").refuses(2, &["nests"]);
}
