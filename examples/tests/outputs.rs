//! Reads the JSON that a study prints.

use serde_json::Value;

/// The outputs of a study's first scenario.
pub(crate) struct Outputs(Value);

/// Runs the study `$name` with any arguments, and reads its outputs.
macro_rules! study {
    ($name:literal $(, $arg:expr)* $(,)?) => {
        $crate::outputs::Outputs::read(&example!($name, "--format", "json" $(, $arg)*))
    };
}

impl Outputs {
    pub(crate) fn read(json: &str) -> Self {
        let mut study: Value = serde_json::from_str(json).expect("a study prints JSON");
        Self(study["scenarios"][0]["outputs"].take())
    }

    /// The mean and the half-width.
    #[track_caller]
    pub(crate) fn get(&self, name: &str) -> (f64, f64) {
        let figures = ["mean", "half_width"].map(|field| self.0[name][field].as_f64());
        let [Some(mean), Some(half_width)] = figures else { panic!("no estimate of {name}") };
        (mean, half_width)
    }

    #[track_caller]
    pub(crate) fn mean(&self, name: &str) -> f64 {
        self.get(name).0
    }

    /// Checks rows of the form `NAME MEAN` or `NAME MEAN ± HALF_WIDTH`, to every digit given.
    #[track_caller]
    pub(crate) fn assert_prints(&self, table: &str) {
        for row in table.trim().lines() {
            let mut words = row.split_whitespace().filter(|&word| word != "±");
            let name = words.next().expect("a row has a name");
            for (printed, found) in words.zip(<[f64; 2]>::from(self.get(name))) {
                let decimals = printed.split_once('.').map_or(0, |(_, decimals)| decimals.len());
                assert_eq!(format!("{found:.decimals$}"), printed, "{name}");
            }
        }
    }

    /// Checks an output against a reference with its own half-width, which is 0 for an exact
    /// value, allowing about three and a half standard errors.
    #[track_caller]
    pub(crate) fn assert_near(&self, name: &str, reference: f64, half_width: f64) {
        let (mean, own) = self.get(name);
        let allowed = 1.8 * own.hypot(half_width);
        assert!(
            (mean - reference).abs() <= allowed,
            "{name}: {mean} is not {reference} ± {allowed}"
        );
    }
}
