//! A row's values by name, for comparing runs that made their things in another order.

use super::{Design, Row};

impl Row {
    /// Each output that is defined, with its value. The model's own come first.
    pub fn outputs<'a>(&'a self, design: &'a Design) -> impl Iterator<Item = (String, f64)> + 'a {
        let measured = self.layout.0.iter().flat_map(|heading| {
            heading.outputs.iter().map(move |output| output.name(&heading.name))
        });
        let names = design.outputs.iter().cloned().chain(measured);
        names.zip(self.values.iter().copied()).filter(|(_, value)| !value.is_nan())
    }
}
