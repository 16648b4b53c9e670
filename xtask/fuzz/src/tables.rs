//! A model's data, as CSV and as XLSX.

use std::path::Path;

use dwell::fit::{Cycle, Extract, RateFit, Timestamps};
use dwell::prelude::*;

use crate::dates::{follow, in_run};
use crate::xlsx::{sheet, workbook};
use crate::{Target, input, texts};

pub(crate) const CSV: Target = Target {
    run: |bytes| read(&input("table.csv", bytes)),
    examples: || {
        let mut examples = texts(&[
            "Title\n\nfrom,to,rate,capacity\n08:00,11:00:30,14,1\n2:15 PM,00:00,\"1,5\",2\n",
            "\u{feff}sep=;\r\nduration;rate;staff\r\n1.234,5;25%;3\r\n1e3;1 234;0\r\nTotal;;3\r\n",
            "from,to,length,one_way,capacity,x,y\na,b,4,yes,2,,\nb,,,,1,0,3\n",
            ",a,b\na,0,1\nb,2,-\n",
            "minutes\n1,5\n2\n",
            "day,from,to,staff,arrivals,like\nMon-Fri,7:00,15:00,3,1,\n\"Sat, Sun\",19:30,07:30,1,2,\n13/01/2027,,,0,0,\n6 Jan 2027,,,,,Sun\n",
            "hour,Mon,Tue-Fri,holidays\n0,3,2,1\n1,3,,1\n",
            "period,calls per hour,staff\n10AM-11AM,4,1\n11-1 PM,6.5,2\n",
            "start,mean_gap (min)\n0,20\n60,10\n",
            "id,time,kind,count,done,dist\na,03/24/27 2:05 PM,early,2.0,yes,\"uniform(1, 2)\"\nb,2027-01-05T08:00Z,Late,3\n",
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

#[derive(serde::Deserialize)]
#[expect(dead_code, reason = "only the reading is tested")]
struct Row {
    id: String,
    #[serde(alias = "at")]
    time: Option<DateTime>,
    kind: Kind,
    count: u8,
    #[serde(default)]
    done: bool,
    dist: Option<Dist>,
}

#[derive(serde::Deserialize)]
enum Kind {
    Early,
    Late,
}

fn read(path: &Path) {
    fn read_as<T: FromFile>(path: &Path) -> Option<T> {
        // Writing the message is part of the test.
        in_run(|| T::try_file(path).map_err(|error| error.to_string()).ok()).flatten()
    }
    follow(read_as::<RateTable>(path), read_as::<Shifts>(path));
    read_as::<ArrivalTimes>(path);
    read_as::<Empirical>(path);
    read_as::<dwell::movement::Network>(path);
    read_as::<Rows<Row>>(path);
    read_as::<Rows<std::collections::BTreeMap<String, String>>>(path);
}

/// An extract, as each kind of sample and as timestamps.
pub(crate) const FIT: Target = Target {
    run: |bytes| {
        let Ok(extract) = Extract::read(input("extract.csv", bytes)) else { return };
        let samples =
            [extract.column(None, None), extract.between("a", "b", None), extract.gaps("a")];
        for (_, sample) in samples.into_iter().flatten().flat_map(|it| it.groups) {
            // The tests take too long for every input.
            let best = if bytes.len() % 64 == 0 {
                sample.fit().map(|it| it.best().clone())
            } else {
                sample.best()
            };
            best.iter().for_each(|best| assert_eq!(best.to_string().parse().as_ref(), Ok(best)));
        }
        for (_, timestamps) in extract.timestamps("a").into_iter().flat_map(|it| it.groups) {
            drop(match timestamps {
                Timestamps::Dates(it) => {
                    RateFit::of_dates(&it, it[0]..it[it.len() - 1], Cycle::Day, 720)
                }
                Timestamps::Times(it) => {
                    RateFit::of_times(&it, it[0]..it[it.len() - 1], it[it.len() - 1] / 3.0)
                }
            });
        }
    },
    examples: || {
        texts(&[
            "0\n0\n1.5\n2.25\n7\n3e2\n",
            "n\n1\n0\n4\n2\n2\n9\n",
            "a,b\n1,3\n2,\n4,4\n5,9.5\n6,7\n8,20\n",
            "a;b\n13/1/27 8:00;14/1/27\n14/1/27;\n15/1/27;15/1/27 9:10\n16/1/27;20/1/27\n17/1/27;19/1/27\n18/1/27;18/1/27\n",
        ])
    },
};
