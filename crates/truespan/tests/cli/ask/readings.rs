//! What `index --show` gives of each kind of file that has been misread.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::support::samples::{pdf, pdf_with, word, zipped};
use crate::support::workspace::{Run, Workspace};

fn show(name: &str, content: impl AsRef<[u8]>) -> Run {
    let workspace = Workspace::new();
    workspace.write(name, content);
    workspace.run(&format!("index --show {name} --json"))
}

/// All that is read, with § between two passages.
#[track_caller]
fn read(run: &Run) -> String {
    assert_eq!(run.code, Some(0), "{}", run.err);
    let shown = run.json();
    let texts: Vec<&str> =
        shown["passages"].as_array().unwrap().iter().map(|own| own["text"].as_str().unwrap()).collect();
    texts.join(" § ")
}

#[track_caller]
fn reads(name: &str, content: impl AsRef<[u8]>, expected: &str) {
    let run = show(name, content);
    assert_eq!(read(&run).replace("\n\n", " ¶ ").replace('§', "¶"), expected);
    run.never_says("warning");
}

#[test]
fn what_real_programs_save_is_read_as_they_show_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/reading");
    let expected: BTreeMap<String, BTreeMap<String, Vec<String>>> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, words) in expected {
        let run = show(&name, std::fs::read(folder.join(&name)).unwrap());
        let text = read(&run.never_says("warning"));
        words["has"].iter().for_each(|own| assert!(text.contains(own), "{name} lacks {own:?}: {text}"));
        words["lacks"].iter().for_each(|own| assert!(!text.contains(own), "{name} has {own:?}: {text}"));
    }
}

#[test]
fn a_page_follows_the_cascade() {
    for (source, expected) in [
        (
            "<style>.a .b{display:none} .a>s{text-decoration:none}</style><p class=a><i class=b>1</i><s>2</s><p class=b>3",
            "2 ¶ 3",
        ),
        (
            "<style>#a{display:block} .h{display:none} p:not(.h){display:none}</style><p id=a class=h>1<p>2",
            "1",
        ),
        (
            "<style>.n{display:none!important} @media (min-width:48em){.md\\:b{display:block!important}} @media (max-width:600px){p{display:none}}</style><p class='n md:b'>1<p class=n>2",
            "1",
        ),
        (
            "<style>.card{ & .old{text-decoration:line-through} }</style><p class=card><b class=old>30</b> 45",
            "45",
        ),
        (
            "<style>.n::before{content:'−'} i{vertical-align:top;font-size:60%}</style><p class=n>$19<i>99</i>",
            "−$19⁹⁹",
        ),
        ("<p style=color:#fff>1<p style=opacity:0>2<p style='color:#fff;background:navy'>3", "3"),
        (
            "<table><tr><td><td colspan=3>2026<tr><td>Loss<td>$<td>(21<td>)</table>",
            "2026. ¶ For Loss, the 2026 is $(21).",
        ),
        (
            "<table><tr><th>Area<th>City<th>Sales<tr><td>North<td>Leeds<td>1<tr><td><td>York<td>2</table>",
            "Area, City, Sales. ¶ For North, the City is Leeds, the Sales is 1. ¶ For North, the City is York, the Sales is 2.",
        ),
        (
            "<table><tr><th>Item<th>Price<th>Sum<tr><td>Oar<td>4<td>8<tr><td><td>Total<td>8</table>",
            "Item, Price, Sum. ¶ For Oar, the Price is 4, the Sum is 8. ¶ For Total, the Sum is 8.",
        ),
        ("<p style=visibility:hidden>1 <b style=visibility:visible>2</b>", "2"),
        (
            "<style>p{display:flex}</style><p><b>Room 12</b><b>£</b><b>40</b><p><b>12</b><b>40</b>",
            "Room 12£40 ¶ 12 40",
        ),
        ("<link rel=stylesheet href=a.css><p class=row><b>Room 12</b><b>40 euros</b>", "Room 12 40 euros"),
        (
            "<a href=#a>Solo</a> <a href=#b>Crew</a><div id=a>1 seat</div><div id=b style=display:none>8 seats</div>Ends",
            "Solo ¶ 1 seat ¶ Crew ¶ 8 seats ¶ Ends",
        ),
        (
            "<input value='A &amp; B'><textarea>x &lt; <b></textarea><input type=hidden value=no>",
            "A & B x < <b>",
        ),
        (
            "It is <span><math><mn>9</mn><annotation>9</annotation></math></span><span aria-hidden=true>9</span> m",
            "It is 9 m",
        ),
        ("<ac:m><ac:parameter>bash</ac:parameter><ac:body><![CDATA[a > b]]></ac:body></ac:m>", "a > b"),
        (
            "<table><tr><th>Crop<th>Yield<tr><th colspan=2>Spring<tr><td>Kale<td>25<tr><th>Total<th>25</table>",
            "Crop, Yield. ¶ Spring ¶ Spring: For Kale, the Yield is 25. ¶ Spring: For Total, the Yield is 25.",
        ),
    ] {
        reads("a.html", source, expected);
    }
}

#[test]
fn a_documentation_site_is_read_as_it_is_built() {
    for (name, source, expected) in [
        ("a.md", "---\n\nLast updated: 2020\ntitle: \"Wren\"\n---\nIt lasts.", "Wren ¶ It lasts."),
        ("a.rst", "Fees\r====\r\r.. Old\r\rNew\r", "Fees ¶ New"),
        ("a.mdx", "Use 2*3*4. {/* Was 2. */}", "Use 2*3*4."),
        ("a.md", "---\n# One\n\nIt is 40.\n\n---\n# Two", "One ¶ It is 40. ¶ Two"),
        (
            "a.md",
            "Use List<s> or <dialog>, <b>now</b>.\n\n## Next {#next}",
            "Use List<s> or <dialog>, now. ¶ Next",
        ),
        (
            "a.md",
            ":::tip[Cheap]\nIt is *free*.\n:::\n\n```md\n!!! note\n```",
            "Cheap ¶ It is free. ¶ !!! note",
        ),
        ("a.md", "::::{tab-set}\n:::{tab-item} Mac\n:sync: m\nUse brew.\n:::\n::::", "Mac ¶ Use brew."),
        (
            "a.mdx",
            "import Tabs from '@theme/Tabs';\n\n{/* Was 2. */}\n\n<Tabs\n  values={[{a: 1 > 0}]}>\n  <TabItem value=\"a\" label=\"Solo\">\n    It has **3**.\n  </TabItem>\n  <TabItem value=\"Crew\">It has 9.</TabItem>\n</Tabs>",
            "Solo ¶ It has 3. ¶ Crew ¶ It has 9.",
        ),
        (
            "a.rst",
            "Fees\n====\n\n.. It was 10.\n\n.. |fee| replace:: 45\n\nIt is |fee| for 9 m\\ :sup:`2`, see `this <a.html>`_::\n\n  *a*\n\n.. tab:: Linux\n\n   .. note:: Use ``apt``.",
            "Fees ¶ It is 45 for 9 m², see this: ¶ *a* ¶ Linux ¶ Use apt.",
        ),
        (
            "a.rst",
            ".. list-table::\n   :header-rows: 1\n\n   * - Plan\n     - Cap\n   * - Solo\n     - 10\n\n.. csv-table::\n   :header: A, B\n\n   x, \"1,200\"",
            "Plan, Cap. ¶ For Solo, the Cap is 10. ¶ A, B. ¶ For x, the B is 1,200.",
        ),
    ] {
        reads(name, source, expected);
    }
    let body = "It has as many seats as the contract says, and no more than that.";
    let shown =
        show("a.md", format!("# Plans\n\n=== \"Solo\"\n\n    ## Seats\n\n    {body}\n\n{body} Ask.\n"))
            .json();
    let places: Vec<_> = shown["passages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["text"].as_str().unwrap().replace(body, "…"))
        .collect();
    assert_eq!(places, ["Plans\n\nSolo\n\nSeats\n\n…", "Plans\n\n… Ask."]);
}

#[test]
fn a_word_file_keeps_its_choices_and_loses_what_was_deleted() {
    let run = |text: &str| format!("<w:r><w:t>{text}</w:t></w:r>");
    let field = |data: &str| {
        format!(
            "<w:r><w:fldChar w:fldCharType='begin'><w:ffData>{data}</w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType='end'/></w:r>"
        )
    };
    let row = |properties: &str, text: &str| {
        format!("<w:tr><w:trPr>{properties}</w:trPr><w:tc><w:p>{}</w:p></w:tc></w:tr>", run(text))
    };
    let document = [
        format!("<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{}</w:p><w:p>{}</w:p>", run("It is "), run("60 days.")),
        format!("<w:p>{}{}</w:p>", field("<w:ddList><w:result w:val='1'/><w:listEntry w:val='A'/><w:listEntry w:val='B'/></w:ddList>"), field("<w:checkBox><w:checked/></w:checkBox>")),
        "<w:p><w:r><w:sym w:font='Wingdings' w:char='F0A8'/></w:r></w:p>".into(),
        format!("<w:tbl>{}{}</w:tbl>", row("<w:del/>", "£6"), row("", "£9")),
        "<w:altChunk r:id='c'/><w:p><w:r><w:drawing><a:graphicData><d:relIds r:dm='d'/></a:graphicData></w:drawing></w:r></w:p>".into(),
        "<w:sectPr><w:headerReference w:type='first' r:id='f'/><w:headerReference w:type='default' r:id='h'/></w:sectPr>".into(),
    ];
    let parts = [
        ("c", "chunk.html", "<p>Pasted".into()),
        ("d", "data.xml", "<d><a:p><a:r><a:t>Drawn</a:t></a:r></a:p></d>".into()),
        ("f", "header1.xml", format!("<w:hdr><w:p>{}</w:p></w:hdr>", run("Old"))),
        ("h", "header2.xml", format!("<w:hdr><w:p>{}</w:p></w:hdr>", run("New"))),
    ];
    let related: String =
        parts.iter().map(|(id, name, _)| format!("<R Id='{id}' Target='{name}'/>")).collect();
    let mut files = parts.map(|(_, name, content)| (format!("word/{name}"), content)).to_vec();
    files.push(("word/_rels/document.xml.rels".into(), format!("<Rs>{related}</Rs>")));
    files.push(("word/document.xml".into(), format!("<w:document>{}</w:document>", document.concat())));
    reads("a.docx", zipped(&files), "It is 60 days. ¶ B☑ ¶ ☐ ¶ £9 ¶ Pasted ¶ Drawn ¶ New");
}

fn at(x: usize, y: usize, text: &str) -> String {
    format!("BT /F 11 Tf {x} {y} Td ({text}) Tj ET\n")
}

#[test]
fn a_pdf_has_only_what_is_seen() {
    let fee = at(60, 700, "Fee");
    for (content, expected) in [
        (at(82, 700, "30") + "1 g 80 695 40 16 re f 0 g " + &at(82, 700, "45"), "Fee 45"),
        (at(82, 700, "45") + &at(700, 700, "30") + "1 g " + &at(60, 600, "20"), "Fee 45"),
        (at(82, 700, "3045") + "82 703.5 m 94 703.5 l S", "Fee 45"),
        (at(82, 700, "45") + "20 703.5 m 500 703.5 l S", "Fee 45"),
        (at(82, 700, "1100") + "BT /F 11 Tf 82.3 700 Td (1100) Tj ET", "Fee 1100"),
    ] {
        reads("a.pdf", pdf(&[&(fee.clone() + &content)]), expected);
    }
    let annotations = [
        "<</Subtype/StrikeOut/Rect[81 697 95 709]>>",
        "<</Subtype/Widget/FT/Ch/V(p)/Opt[[(b)(Basic)][(p)(Premium)]]/Rect[150 655 300 675]>>",
        "<</Subtype/Widget/FT/Tx/F 2/V(999)/Rect[150 500 300 520]>>",
    ];
    let content = fee + &at(82, 700, "30 45.") + &at(60, 660, "Cover:");
    reads(
        "a.pdf",
        pdf_with(&[&content], ["", "/Annots[100 0 R 101 0 R 102 0 R]"], &annotations),
        "Fee 45. ¶ Cover: Premium",
    );
}

#[test]
fn a_pdf_goes_on_over_its_pages_and_past_their_footers() {
    let footer = |page: usize| at(60, 30, &format!("Ask about the fee. Page {page} of 3"));
    let row = |y: usize, cells: [&str; 3]| {
        (0..3).map(|column| at(60 + 120 * column, y, cells[column])).collect::<String>()
    };
    let pages = [
        at(60, 200, "The charge for a key that is lost is") + &footer(1),
        at(60, 680, "48 pounds.")
            + &row(240, ["Pitch", "Fee", "Bond"])
            + &row(220, ["Tent", "12", "20"])
            + &footer(2),
        row(680, ["Yurt", "", "150"]) + &footer(3),
    ];
    let run = show("a.pdf", pdf(&pages.each_ref().map(String::as_str)));
    let text = read(&run);
    assert!(text.contains("lost is 48 pounds.") && text.contains("For Yurt, the Bond is 150."), "{text}");
    assert_eq!(text.matches("Ask about").count(), 1);
    assert!(
        run.json()["left_out"][1]["page"] == 3
            && run.json()["passages"].as_array().unwrap().last().unwrap()["page"] == 3
    );

    let columns = [(60, ["Timber", "Tax", "Total"]), (400, ["410", "82", "492"])];
    let by_column: String =
        columns.iter().flat_map(|(x, all)| (0..3).map(|line| at(*x, 700 - 14 * line, all[line]))).collect();
    reads("a.pdf", pdf(&[&by_column]), "Timber: 410. ¶ Tax: 82. ¶ Total: 492.");
}

#[test]
fn a_csv_file_is_a_table_however_it_was_saved() {
    let expected = "Zone, 1 kg, 2 kg. ¶ For Near, the 1 kg is 4,50, the 2 kg is 6. ¶ For Far, the 2 kg is 9.";
    for source in [
        "Zone,1 kg,2 kg\nNear,\"4,50\",6\nFar,,9\n",
        "\u{feff}Zone;1 kg;2 kg;\r\n\r\nNear;4,50;6;\r\n;;;\r\nFar;;9;",
    ] {
        reads("a.csv", source, expected);
    }
    reads("a.csv", "Account;12\nZone;1 kg;2 kg\nNear;4,50;6\nFar;;9", &format!("Account: 12. ¶ {expected}"));
    let (workspace, source) = (Workspace::new(), "\r\nZoë,Fee,Cap\r\n\r\n\"A, b\",12,30\r\n");
    workspace.write("a.csv", source);
    let spans = workspace.run("ask What? a.csv --model bert --json --top-k 999").exits(0).json();
    let cap = spans.as_array().unwrap().iter().find(|span| span["answer"] == "30").unwrap();
    assert_eq!([&cap["start"], &cap["line"]], [27, 4]);
    reads("a.tsv", "Rates\n\nZone\t1 kg\t2 kg\nNear\t4,50\t6\nFar\t\t9", &format!("Rates ¶ {expected}"));
}

#[test]
fn what_cannot_be_read_is_named_with_its_place() {
    let object = "<w:p><w:r><w:t>Kept</w:t></w:r></w:p><w:p><w:r><w:object><o:OLEObject ProgID='Excel'/></w:object></w:r></w:p>";
    for (name, content, warning) in [
        ("a.md", "Kept\n\n|A|B|\n|-|-|\n|`a|b`|5|".into(), "under their column names, such as line 5"),
        ("a.docx", word(&[("document", object)]), "an embedded part that is not read, such as paragraph 2"),
        (
            "a.html",
            "Kept\n<math><mlongdiv/></math>".into(),
            "an equation whose layout is not read, such as line 2",
        ),
        (
            "a.md",
            "Kept\n\n\u{fffd}\u{fffd} \u{fffd}".into(),
            "characters that cannot be read, which are marked \u{fffd}, such as line 3",
        ),
        (
            "a.rst",
            "Kept\n\n.. include:: b.rst".into(),
            "text from another file, which is not read there, such as line 3",
        ),
        (
            "a.csv",
            "Kept,Fee\nA,1\nB,1,200\nC,3".into(),
            "cannot be placed under their column names, such as line 3",
        ),
    ] {
        assert!(read(&show(name, content).says(warning)).contains("Kept"));
    }
    let workspace = Workspace::new();
    workspace.write("a.html", "<p>It is <s>30</s> 45.\u{1b}[2J");
    workspace
        .run("index --show a.html")
        .exits(0)
        .says("It is 45.")
        .says("a.html:1: struck out or deleted: 30")
        .never_says("\u{1b}");
    workspace.write("empty.docx", word(&[("document", "<w:p/>")]));
    workspace.run("ask Who? empty.docx --search-only").refuses(2, &["empty.docx: it has no text"]);
    workspace.write("old.txt", b"Caf\xe9");
    workspace.run("index old.txt --search words").refuses(2, &["--document-encoding"]);
}

#[test]
fn a_folder_keeps_its_questions_out_of_the_search() {
    let workspace = Workspace::new();
    workspace.write("docs/mill.txt", "The mill was built in 1874.");
    workspace.write("docs/set.csv", "question,answer\nWhen was the mill built?,1874\n");
    workspace.write("docs/other.csv", "Q,answer\nWho built the mill?,Oster\n");
    workspace.run("index --show docs").exits(0).says("could be a test set").never_says("When was");
    workspace.run("index --show docs docs/set.csv").exits(0).says("When was").never_says("warning");
    let audit = "audit docs/other.csv --columns question=Q --documents docs --search words --model bert";
    workspace.run(audit).refuses(2, &["it is one of the documents"]);
}

#[test]
fn near_copies_leave_room_in_a_search_and_count_once() {
    let workspace = Workspace::new();
    let answer = |folder: &str| -> Value {
        let run = workspace.run(&format!("ask mooring,fee {folder} --search words --model bert --json"));
        run.exits(0).json()[0].clone()
    };
    let page = |revision| format!("Visitors pay a mooring fee of 45 euros a night. Revision {revision}.");
    workspace.write("one/0.txt", page(10));
    for number in 10..30 {
        workspace.write(&format!("many/{number}.txt"), page(number));
        workspace.write(
            &format!("footers/{number}.txt"),
            format!("The mooring fee: what is it? See the mooring fee list. Page {number}."),
        );
    }
    workspace.write("footers/prices.txt", page(1));
    workspace.write("footers/options.md", "Set `maxIdleSeconds` to 90.");
    let found =
        |question: &str| workspace.run_with("ask --search words --search-only", &[question, "footers"], "");
    found("What is the mooring fee?").says("prices.txt");
    found("max idle seconds").says("options.md");
    assert_eq!(answer("one")["answer"], answer("many")["answer"]);
}

#[test]
fn an_index_whose_stored_passages_are_damaged_is_built_again() {
    let workspace = crate::ask::search::with_mills(8);
    let search = || workspace.run("ask Alder3? docs --search words --search-only").exits(0);
    let before = search().out;
    let (path, mut bytes) = workspace
        .files("home")
        .into_iter()
        .find(|(path, _)| path.extension().is_some_and(|own| own == "store"))
        .unwrap();
    bytes[20..60].fill(0xff);
    std::fs::write(workspace.path("home").join(path), bytes).unwrap();
    assert_eq!(search().says("built again").out, before);
}
