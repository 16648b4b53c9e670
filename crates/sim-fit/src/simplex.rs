//! Nelder and Mead's search, which needs no derivatives and bears kinks and impossible points.

/// Up to three coordinates. Those that are not searched stay 0.
pub(crate) type Place = [f64; 3];

const MOST_STEPS: usize = 600;

/// The highest place that is found from `start`, and its value.
///
/// The first steps are of `size`, and the search ends when its values are within `tolerance`.
pub(crate) fn maximize(
    value: &dyn Fn(Place) -> f64,
    dimensions: usize,
    start: Place,
    size: f64,
    tolerance: f64,
) -> (Place, f64) {
    // `max` turns NaN into the lowest value.
    let visit = |place: Place| (place, value(place).max(f64::NEG_INFINITY));
    let along = |from: Place, to: Place, share: f64| {
        visit(std::array::from_fn(|axis| from[axis] + share * (to[axis] - from[axis])))
    };
    let corner = |index: usize| {
        visit(std::array::from_fn(|axis| start[axis] + if axis + 1 == index { size } else { 0.0 }))
    };
    let mut corners = Vec::from_iter((0..=dimensions).map(corner));
    for step in 0.. {
        corners.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (best, next_worst, worst) = (corners[0], corners[dimensions - 1], corners[dimensions]);
        if best.1 - worst.1 <= tolerance || best.1.is_infinite() || step == MOST_STEPS {
            break;
        }
        let centre = std::array::from_fn(|axis| {
            corners[..dimensions].iter().map(|corner| corner.0[axis]).sum::<f64>()
                / dimensions as f64
        });
        let reflected = along(centre, worst.0, -1.0);
        corners[dimensions] = if reflected.1 > best.1 {
            let expanded = along(centre, worst.0, -2.0);
            if expanded.1 > reflected.1 { expanded } else { reflected }
        } else if reflected.1 > next_worst.1 {
            reflected
        } else {
            let contracted = along(centre, worst.0, if reflected.1 > worst.1 { -0.5 } else { 0.5 });
            if contracted.1 > worst.1.max(reflected.1) {
                contracted
            } else {
                (1..dimensions)
                    .for_each(|index| corners[index] = along(best.0, corners[index].0, 0.5));
                along(best.0, worst.0, 0.5)
            }
        };
    }
    corners[0]
}
