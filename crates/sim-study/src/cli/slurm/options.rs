//! The user's options for `sbatch`, read as `sbatch` would read them.

use std::ffi::OsString;

use super::error::SlurmError;

/// The variables that stand for an option that is not passed on as it is.
pub(super) const VARIABLES: [&str; 4] =
    ["SBATCH_ARRAY_INX", "SBATCH_CLUSTERS", "SBATCH_WAIT", "SLURM_CLUSTERS"];

/// The short options that take no value, and so can have another letter after them.
const SWITCHES: &str = "hHOQsvVW";

/// What `submit` does with an option that would keep it from following its jobs.
#[derive(Clone, Copy)]
enum Special {
    /// It changes which tasks there are or what they run, or submits nothing.
    Refused,
    /// It hides the job's number, and `submit` shows nothing else of what `sbatch` prints.
    Quiet,
    Wait,
    TestOnly,
    Clusters,
}

/// Each with its name, the shortest start of that name that `sbatch` takes, and its letter.
const SPECIAL: [(Special, &str, &str, Option<char>); 10] = [
    (Special::Refused, "array", "ar", Some('a')),
    (Special::Refused, "chdir", "ch", Some('D')),
    (Special::Refused, "help", "he", Some('h')),
    (Special::Refused, "usage", "usa", None),
    (Special::Refused, "version", "vers", Some('V')),
    (Special::Refused, "wrap", "wr", None),
    (Special::Quiet, "quiet", "qu", Some('Q')),
    (Special::Wait, "wait", "wait", Some('W')),
    (Special::TestOnly, "test-only", "te", None),
    (Special::Clusters, "clusters", "cluster", Some('M')),
];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Options {
    /// Those that go to `sbatch` as they are.
    pub(super) passed: Vec<OsString>,
    /// With none, the jobs go to this machine's cluster.
    pub(super) clusters: Vec<String>,
    pub(super) waits: bool,
    pub(super) is_test: bool,
}

impl Options {
    pub(super) fn parse(
        words: &[OsString],
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, SlurmError> {
        let mut options = Self { waits: variable("SBATCH_WAIT").is_some(), ..Self::default() };
        let mut clusters = variable("SLURM_CLUSTERS").or_else(|| variable("SBATCH_CLUSTERS"));
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let refused = || SlurmError::Reserved(text.to_string());
            for option in split(&text).ok_or_else(refused)? {
                let is_next_its_value = |next: &&OsString| match option.value {
                    Value::Next => true,
                    Value::NextUnlessOption => !next.as_encoded_bytes().starts_with(b"-"),
                    Value::None | Value::Attached(_) => false,
                };
                match option.special {
                    Some(Special::Refused) => return Err(refused()),
                    Some(Special::Quiet) => {}
                    Some(Special::Wait) => options.waits = true,
                    Some(Special::TestOnly) => options.is_test = true,
                    Some(Special::Clusters) => {
                        clusters = Some(match option.value {
                            Value::Attached(names) => names.to_owned(),
                            _ => words.next().ok_or_else(refused)?.to_string_lossy().into(),
                        });
                    }
                    None => {
                        let value = words.next_if(is_next_its_value).cloned();
                        let is_whole = option.text == text;
                        options.passed.push(if is_whole {
                            word.clone()
                        } else {
                            option.text.into()
                        });
                        options.passed.extend(value);
                    }
                }
            }
        }
        let names = clusters.iter().flat_map(|names| names.split(','));
        options.clusters = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        // A colon alone starts another part of a heterogeneous job, wherever it stands.
        if options.passed.iter().any(|word| word == ":") {
            return Err(SlurmError::Reserved(":".to_owned()));
        }
        Ok(options)
    }
}

struct Single<'a> {
    /// The option as a word of its own.
    text: String,
    special: Option<Special>,
    value: Value<'a>,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    None,
    Attached(&'a str),
    Next,
    /// A long option, since a site's plugins add their own.
    NextUnlessOption,
}

/// The options in one word, such as `--time=5` or `-HQt5`, or `None` if it is no option.
fn split(word: &str) -> Option<Vec<Single<'_>>> {
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = match long.split_once('=') {
            Some((name, value)) => (name, Value::Attached(value)),
            None => (long, Value::NextUnlessOption),
        };
        let row = SPECIAL.iter().find(|row| row.1.starts_with(name) && name.starts_with(row.2));
        let option = Single { text: word.to_owned(), special: row.map(|row| row.0), value };
        return (!name.is_empty()).then(|| vec![option]);
    }
    let letters = word.strip_prefix('-').filter(|letters| !letters.is_empty())?;
    let mut options = Vec::new();
    for (at, letter) in letters.char_indices() {
        let special = SPECIAL.iter().find(|row| row.3 == Some(letter)).map(|row| row.0);
        if SWITCHES.contains(letter) {
            options.push(Single { text: format!("-{letter}"), special, value: Value::None });
            continue;
        }
        let value = match &letters[at + letter.len_utf8()..] {
            // The value of `-k` is optional.
            "" if letter == 'k' => Value::None,
            "" => Value::Next,
            rest => Value::Attached(rest),
        };
        options.push(Single { text: format!("-{}", &letters[at..]), special, value });
        break;
    }
    Some(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &str, variables: &[(&str, &str)]) -> Result<Options, SlurmError> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
        Options::parse(&Vec::from_iter(words.split_whitespace().map(OsString::from)), variable)
    }

    #[test]
    fn nothing_that_hides_a_jobs_number_is_passed_on_in_any_spelling() {
        for (words, passed, waits, is_test) in [
            ("--quiet -Q --qui --qos=a", "--qos=a", false, false),
            ("-HQWt5 --wait-all-nodes=1", "-H -t5 --wait-all-nodes=1", true, false),
            ("--hold --wait --time 5", "--hold --time 5", true, false),
            ("--test -k -p short", "-k -p short", false, true),
            ("-J -Quay -JWard --comment=-W", "-J -Quay -JWard --comment=-W", false, false),
        ] {
            let passed = passed.split(' ').map(OsString::from).collect();
            let expected = Options { passed, clusters: vec![], waits, is_test };
            assert_eq!(parse(words, &[]).unwrap(), expected, "{words}");
        }
        assert!(parse("", &[("SBATCH_WAIT", "")]).unwrap().waits);
    }

    #[test]
    fn the_clusters_are_those_named_last() {
        let variables = [("SBATCH_CLUSTERS", "x"), ("SLURM_CLUSTERS", "y")];
        for words in ["-M a,b", "-Mc -QMa,b", "--clusters a,b", "--cluster=a,b"] {
            let options = parse(words, &variables).unwrap();
            assert_eq!((options.clusters, options.passed), (vec!["a".into(), "b".into()], vec![]));
        }
        assert_eq!(parse("--cluster-constraint=z", &variables).unwrap().clusters, ["y"]);
        assert_eq!(parse("", &variables[..1]).unwrap().clusters, ["x"]);
    }

    #[test]
    fn what_would_change_the_tasks_is_refused_in_any_spelling() {
        for words in
            ["--arr=1-2", "-Ha1", "--ch /", "--wrap=x", "-V", "-p a my.sh", "--hold :", "--"]
        {
            assert!(matches!(parse(words, &[]), Err(SlurmError::Reserved(_))), "{words}");
        }
    }
}
