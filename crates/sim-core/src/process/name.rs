//! Names that cost nothing until they are printed.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub(crate) enum Name {
    Given(Rc<String>),
    /// The type of a future or closure, which stands for the function that it was written in.
    OfType(&'static str),
}

impl Name {
    pub(crate) fn given(name: &str) -> Self {
        Self::Given(Rc::new(name.to_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Given(name) => name,
            Self::OfType(type_name) => last_word(type_name),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// The last segment of a path that is neither a generic argument nor a `{{closure}}`.
fn last_word(path: &str) -> &str {
    let (mut depth, mut word, mut start) = (0_usize, path, 0);
    for (at, mark) in path.match_indices([':', '<', '>']).chain([(path.len(), ":")]) {
        let segment = &path[start..at];
        if depth == 0 && !segment.is_empty() && !segment.starts_with('{') {
            word = segment;
        }
        match mark {
            "<" => depth += 1,
            ">" if !segment.ends_with('-') => depth = depth.saturating_sub(1),
            _ => {}
        }
        start = at + 1;
    }
    word
}

#[test]
fn a_type_is_named_by_its_function() {
    for (path, name) in [
        ("bank::customer::{{closure}}", "customer"),
        ("bank::main::{{closure}}::{{closure}}", "main"),
        ("a::work<b::C<fn() -> d::E>, f::G>::{{closure}}", "work"),
        ("<a::Ward as a::Unit>::round::{{closure}}", "round"),
        ("sim_core::time::delay::Delay", "Delay"),
    ] {
        assert_eq!(last_word(path), name);
    }
}
