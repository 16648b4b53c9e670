//! Least squares with a ridge, by the Cholesky factor of the normal equations.
//!
//! It is plain arithmetic in a fixed order, so it gives the same bits on every processor.

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The lower triangle of a symmetric matrix, row by row.
pub(crate) struct Gram(Vec<Vec<f64>>);

/// The lower triangular root of a [`Gram`].
pub(crate) struct Factor(Vec<Vec<f64>>);

impl Gram {
    /// A diagonal matrix. Each entry must be above 0, which keeps the equations solvable.
    pub(crate) fn with_ridge(ridge: impl IntoIterator<Item = f64>) -> Self {
        let row = |(at, ridge)| [vec![0.0; at], vec![ridge]].concat();
        Self(ridge.into_iter().enumerate().map(row).collect())
    }

    pub(crate) fn add(&mut self, features: &[f64], weight: f64) {
        for (row, feature) in self.0.iter_mut().zip(features) {
            let scaled = weight * feature;
            row.iter_mut().zip(features).for_each(|(sum, other)| *sum += scaled * other);
        }
    }

    pub(crate) fn factor(self) -> Factor {
        let mut rows = self.0;
        for at in 0..rows.len() {
            let (above, [row, ..]) = rows.split_at_mut(at) else { unreachable!("it is in range") };
            for (column, other) in above.iter().enumerate() {
                row[column] = (row[column] - dot(&row[..column], other)) / other[column];
            }
            // Rounding may take the pivot of a nearly dependent feature below 0.
            row[at] = (row[at] - dot(&row[..at], row)).max(1e-12 * row[at]).sqrt();
        }
        Factor(rows)
    }
}

impl Factor {
    pub(crate) fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (at, row) in self.0.iter().enumerate() {
            values[at] = (values[at] - dot(&row[..at], &values)) / row[at];
        }
        for (at, row) in self.0.iter().enumerate().rev() {
            values[at] /= row[at];
            let solved = values[at];
            values[..at].iter_mut().zip(row).for_each(|(value, it)| *value -= it * solved);
        }
        values
    }
}
