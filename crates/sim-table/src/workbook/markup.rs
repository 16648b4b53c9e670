//! Reads what calamine passes over: what is hidden, each cell's style, and whether the workbook
//! has been calculated.

use std::fmt::Display;
use std::io::{BufReader, Cursor};
use std::ops::RangeInclusive;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;
use zip::read::ZipFile;

use crate::Problem;

pub(super) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
type Xml<'a, 'b> = Reader<BufReader<ZipFile<'a, Cursor<&'b [u8]>>>>;

/// A sheet's XML, which is read cell by cell in step with calamine.
pub(super) struct Markup<'a, 'b> {
    xml: Xml<'a, 'b>,
    buffer: Vec<u8>,
    /// Whether the program that wrote the workbook left its formulas to whoever opens it.
    pub(super) awaits_calculation: bool,
    /// Whether the row of the cell that was read last is hidden.
    pub(super) is_row_hidden: bool,
    /// Counted from 1.
    pub(super) hidden_columns: Vec<RangeInclusive<u32>>,
}

impl<'a, 'b> Markup<'a, 'b> {
    pub(super) fn of_sheet(archive: &'a mut Archive<'b>, name: &str) -> Result<Self, Problem> {
        let lost = || damaged(format_args!("the sheet `{name}` is not where it is listed"));
        let book = find(archive, "_rels/.rels", "Relationship", |link| {
            attribute(link, "Target").filter(|_| {
                attribute(link, "Type").is_some_and(|kind| kind.ends_with("/officeDocument"))
            })
        })?;
        let book = book.ok_or_else(lost)?;
        let (folder, file) = book.rsplit_once('/').unwrap_or(("", &book));
        let awaits_calculation =
            find(archive, &book, "calcPr", |it| Some(is_set(it, "fullCalcOnLoad")))? == Some(true);
        let id = find(archive, &book, "sheet", |sheet| {
            attribute(sheet, "id").filter(|_| attribute(sheet, "name").as_deref() == Some(name))
        })?;
        let links = format!("{folder}/_rels/{file}.rels");
        let target = find(archive, &links, "Relationship", |link| {
            attribute(link, "Target").filter(|_| attribute(link, "Id") == id)
        })?;
        let target = target.ok_or_else(lost)?;
        let path = if target.starts_with('/') { target } else { format!("{folder}/{target}") };
        Ok(Self {
            xml: open(archive, &path)?,
            buffer: Vec::new(),
            awaits_calculation,
            is_row_hidden: false,
            hidden_columns: Vec::new(),
        })
    }

    /// Moves on to the next cell, and gives the index of its style.
    pub(super) fn next_cell(&mut self) -> Result<usize, Problem> {
        let style = next(&mut self.xml, &mut self.buffer, |element| {
            let number = |name| attribute(element, name).and_then(|text| text.parse().ok());
            match element.local_name().as_ref() {
                "c" => return Some(number("s").unwrap_or(0)),
                "row" => self.is_row_hidden = is_set(element, "hidden"),
                "col" if is_set(element, "hidden") => {
                    self.hidden_columns.push(number("min")?..=number("max")?);
                }
                _ => {}
            }
            None
        })?;
        Ok(style.unwrap_or(0) as usize)
    }
}

/// As calamine does, this takes a part's name in any letter case and with either slash.
fn open<'a, 'b>(archive: &'a mut Archive<'b>, path: &str) -> Result<Xml<'a, 'b>, Problem> {
    let normalized = |name: &str| name.replace('\\', "/").trim_start_matches('/').to_lowercase();
    let index = archive
        .file_names()
        .position(|name| name.is_ok_and(|it| normalized(&it) == normalized(path)));
    let index = index.ok_or_else(|| damaged(format_args!("it has no part `{path}`")))?;
    let mut xml = Reader::from_reader(BufReader::new(archive.by_index(index).map_err(damaged)?));
    xml.config_mut().check_end_names = false;
    Ok(xml)
}

/// The first thing that `pick` makes of an element called `name`, in the part at `path`.
fn find<T>(
    archive: &mut Archive,
    path: &str,
    name: &str,
    pick: impl Fn(&BytesStart) -> Option<T>,
) -> Result<Option<T>, Problem> {
    next(&mut open(archive, path)?, &mut Vec::new(), |element| {
        if element.local_name().as_ref() == name { pick(element) } else { None }
    })
}

/// Reads on until `pick` makes something of an element.
fn next<T>(
    xml: &mut Xml,
    buffer: &mut Vec<u8>,
    mut pick: impl FnMut(&BytesStart) -> Option<T>,
) -> Result<Option<T>, Problem> {
    loop {
        buffer.clear();
        match xml.read_event_into(buffer).map_err(damaged)? {
            Event::Start(element) | Event::Empty(element) => {
                if let Some(picked) = pick(&element) {
                    return Ok(Some(picked));
                }
            }
            Event::Eof => return Ok(None),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|it| it.key.local_name().as_ref() == name)?;
    Some(unescape(&found.value).ok()?.into_owned())
}

fn is_set(element: &BytesStart, name: &str) -> bool {
    matches!(attribute(element, name).as_deref(), Some("1" | "true"))
}

pub(super) fn damaged(error: impl Display) -> Problem {
    Problem::Workbook(error.to_string())
}
