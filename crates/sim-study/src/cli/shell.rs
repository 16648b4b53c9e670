//! Commands for the user to type, in which names and paths stay text.

use std::ffi::OsString;

/// A command for this platform's shell: PowerShell on Windows, and otherwise a POSIX one.
pub(super) fn command_line(words: &[OsString]) -> String {
    if cfg!(windows) { for_powershell(words) } else { for_posix(words) }
}

fn for_posix(words: &[OsString]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    joined(words, |text| quoter.quote(text).unwrap_or_default().into_owned())
}

fn for_powershell(words: &[OsString]) -> String {
    let line = joined(words, |text| {
        let needs_no_quotes = |it: char| it.is_ascii_alphanumeric() || r"-_.:/\".contains(it);
        if !text.is_empty() && text.chars().all(needs_no_quotes) {
            return text.to_owned();
        }
        // The curly marks end a string too, and each is escaped by doubling it.
        let doubled = |it| std::iter::repeat_n(it, 1 + usize::from("'‘’‚‛".contains(it)));
        format!("'{}'", String::from_iter(text.chars().flat_map(doubled)))
    });
    // A string is run as a program only after `&`.
    if line.starts_with('\'') { format!("& {line}") } else { line }
}

/// Of `--flag=value` the two halves are quoted apart, which is easier to read.
fn joined(words: &[OsString], quote: impl Fn(&str) -> String) -> String {
    let word = |word: &OsString| {
        let word = word.to_string_lossy();
        match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => format!("{}={}", quote(flag), quote(value)),
            None => quote(&word),
        }
    };
    Vec::from_iter(words.iter().map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_expands_nothing_and_keeps_backslashes() {
        let words = [r"C:\My Port\port.exe", r"--params=in\a.toml", "--scenario=it's Bo’s $HOME"];
        assert_eq!(
            for_powershell(&words.map(OsString::from)),
            r"& 'C:\My Port\port.exe' --params=in\a.toml --scenario='it''s Bo’’s $HOME'"
        );
    }
}
