//! A model's data, as CSV and as XLSX.

use std::path::Path;

use dwell::prelude::*;

use crate::xlsx::{sheet, workbook};
use crate::{Target, input, texts};

pub(crate) const CSV: Target = Target {
    run: |bytes| read(&input("table.csv", bytes)),
    examples: || {
        let mut examples = texts(&[
            "Title\n\nfrom,to,rate,capacity\n08:00,11:00:30,14,1\n2:15 PM,00:00,\"1,5\",2\n",
            "\u{feff}sep=;\r\nduration;rate;staff\r\n1.234,5;25%;3\r\n1e3;1 234;0\r\nTotal;;3\r\n",
            "minutes\n1,5\n2\n",
            ",day,time (mm:ss),value (hours),unit\n0,Mon,03:45,NA,min\n1,4 Jan,8.30,2,h\nSource: x, 2\n",
        ]);
        examples.push(example_book(SHEET));
        examples
    },
};

/// A changed byte would only fail the archive's checksum, so the input is the XML of a sheet.
pub(crate) const XLSX: Target = Target {
    run: |bytes| read(&input("table.xlsx", &example_book(&String::from_utf8_lossy(bytes)))),
    examples: || texts(&[SHEET, &sheet("<c><v>2</v></c>")]),
};

const SHEET: &str = r#"<dimension ref="A1:C3"/><cols><col min="3" max="4" hidden="1"/></cols><sheetData>
<row r="1"><c r="A1" t="str"><v>time</v></c><c r="B1" t="inlineStr"><is><t>value</t></is></c></row>
<row r="2"><c r="A2" s="1"><v>0.25</v></c><c r="B2"><f t="shared" ref="B2:B3" si="0">A2*5</f><v>2</v></c></row>
<row r="3"><c s="2"><v>45000.5</v></c><c t="n"><f t="shared" si="0"/><v>1e3</v></c></row>
<row><c t="s"><v>0</v></c><c t="d"><v>2020-01-02</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c></row>
<row hidden="0"><c s="3"><v>0.9</v></c><c><f>SUM(B2:B4)</f><v>0</v></c></row>
</sheetData><mergeCells count="1"><mergeCell ref="A9:B9"/></mergeCells>"#;

fn example_book(xml: &str) -> Vec<u8> {
    workbook(&[("Data", xml)])
}

fn read(path: &Path) {
    fn read_as<T: FromFile>(path: &Path) {
        // Writing the message is part of the test.
        drop(T::read(path, base).map_err(|error| error.to_string()));
    }
    read_as::<RateTable>(path);
    read_as::<Shifts>(path);
    read_as::<ArrivalTimes>(path);
    read_as::<Empirical>(path);
}
