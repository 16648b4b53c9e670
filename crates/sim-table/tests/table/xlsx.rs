//! Writes workbooks, for the tests and the fuzzer.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A workbook from each sheet's name and XML. Style 1 is a time, 2 a date and 3 a percentage.
/// Shared string 0 is `7`.
pub(crate) fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    workbook_with(sheets, "")
}

/// The same, with more XML after the list of sheets.
pub(crate) fn workbook_with(sheets: &[(&str, &str)], settings: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: &str, kind: &str, target: &str| {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!(r#"<Relationship Id="{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut links) = (String::new(), String::new());
    for (name, xml) in sheets {
        add(&format!("xl/worksheets/{name}.xml"), &format!("<worksheet>{xml}</worksheet>"));
        list += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
    }
    let root = link("book", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add("xl/workbook.xml", &format!("<workbook><sheets>{list}</sheets>{settings}</workbook>"));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    let formats = r#"<xf numFmtId="0"/><xf numFmtId="20"/><xf numFmtId="14"/><xf numFmtId="9"/>"#;
    add("xl/styles.xml", &format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"));
    add("xl/sharedStrings.xml", "<sst><si><t>7</t></si></sst>");
    zip.finish().unwrap().into_inner()
}

/// A sheet of wards whose cell B3 is `beds`.
pub(crate) fn sheet(beds: &str) -> String {
    let text = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let [ward, heading, south, north] = ["Ward", "Beds", "Süd", "North"].map(text);
    format!(
        "<sheetData><row>{ward}{heading}</row><row>{south}<c><v>1.5</v></c></row>\
         <row>{north}{beds}</row></sheetData>"
    )
}
