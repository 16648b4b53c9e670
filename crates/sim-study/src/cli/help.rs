//! What `--help` says about one model.

use std::fmt::Write;

use crate::model::Model;
use crate::plan::DEFAULT_REPLICATIONS;
use crate::request::{Method, Request};

/// The most characters of a default that are shown.
const LONGEST: usize = 120;

/// The model's parameters with their defaults, and what it runs if no flag says otherwise.
pub(super) fn about(model: &dyn Model, request: &Request) -> String {
    // Faulty defaults are reported when the study is run.
    let Ok(defaults) = model.defaults() else { return String::new() };
    let assigned = Vec::from_iter(&request.assignments);
    let case = crate::parameters::assign(&defaults, &assigned, "", |it| model.case(it)).ok();
    let leaves = case.as_ref().map_or(&defaults, |case| &case.1).leaves();

    let mut help = String::from("Parameters, with their defaults:\n");
    let width = leaves.iter().map(|leaf| leaf.0.chars().count()).max().unwrap_or(0);
    for (key, value) in &leaves {
        let value = value.to_string();
        let more = if value.chars().count() > LONGEST { "…" } else { "" };
        _ = writeln!(help, "  {key:width$}  {value:.LONGEST$}{more}");
    }
    if leaves.is_empty() {
        help += "  (none)\n";
    }

    let mut flags = vec![match request.method {
        Some(Method::Batches(count)) => format!("--batches {count}"),
        Some(Method::Replications(count)) => format!("--replications {count}"),
        None => format!("--replications {DEFAULT_REPLICATIONS}"),
    }];
    flags.extend(request.precision.iter().map(|precision| format!("--precision {precision}")));
    if let Some((case, _)) = &case {
        let simulation = case.simulation();
        let settings = simulation.settings();
        flags.push(format!("--seed {}", request.seed.unwrap_or(settings.seed)));
        flags.extend(settings.starts.map(|date| format!("--starts {date}")));
        flags.extend(settings.periods.iter().map(|period| format!("--by {}", period.as_str())));
        flags.push(format!("--warm-up {}", settings.warm_up));
        flags.extend(settings.until.map(|until| format!("--until {until}")));
    }
    flags.extend(request.sweeps.iter().map(|it| format!("--sweep {}={}", it.key, it.values)));
    flags.extend(request.goal.iter().map(|goal| {
        format!("--{} {}", format!("{:?}", goal.direction).to_lowercase(), goal.output)
    }));
    flags.extend(request.requirements.iter().map(|it| format!("--require {it}")));
    flags.extend(request.indifference.map(|it| format!("--indifference {it}")));
    let lists =
        [("search", &request.search), ("vary", &request.varied), ("uncertain", &request.uncertain)];
    for (flag, list) in lists {
        flags.extend(list.iter().map(|it| format!("--{flag} {}={}", it.key, it.values)));
    }
    flags.extend(request.budget.map(|it| format!("--budget {it}")));
    _ = write!(help, "\nThis model's defaults:\n  {}", flags.join(" "));
    if let scenarios @ [_, ..] = &*model.scenarios() {
        _ = write!(help, "\n\nScenarios:\n  {}", scenarios.join("\n  "));
    }
    help
}
