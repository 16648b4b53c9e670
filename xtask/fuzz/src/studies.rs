//! What a study's command line reads: parameters, scenarios and saved results.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::sink;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Target, folder, input, texts};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Params {
    clerks: usize,
    share: f32,
    label: String,
    open: bool,
    rates: Vec<Vec<f64>>,
    pair: (i8, char),
    prices: BTreeMap<String, f64>,
    rule: Rule,
    demand: Option<RateTable>,
    visits: Option<Empirical>,
    times: Vec<Dist>,
    inner: Option<Box<Params>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Rule {
    #[default]
    First,
    Limit(u32),
    Band {
        low: f64,
        high: f64,
    },
}

fn command(args: impl IntoIterator<Item = OsString>) {
    let defaults = Params { times: vec![Exponential::mean(3.0).into()], ..Params::default() };
    let args = ["model".into()].into_iter().chain(args);
    Study::new(async |_: Params| {}, defaults).main_with(args, &mut sink(), &mut sink());
}

/// Has every scenario checked and none run, since there is no replication 0.
fn plan(args: impl IntoIterator<Item = OsString>) {
    command(["replay".into(), "--replication=0".into()].into_iter().chain(args));
}

pub(crate) const PARAMS: Target = Target {
    run: |bytes| plan(["--params".into(), input("params.toml", bytes).into()]),
    examples: || {
        texts(&[
            "clerks = 3\nshare = 0.5\nlabel = 'a'\nopen = true\nrates = [[1, inf]]\npair = [1, 'x']\n\
             rule.Band = { low = 1, high = 2 }\nvisits = [1, 2]\n[prices]\ntea = 1e3\n",
            "times = [5, 'normal(mean=1, sd=2)', { type = 'uniform', min = 1, max = 2 }]\n[demand]\n\
             per = 60\nrepeat_every = 1440\nperiods = [{ from = 480, to = 720, rate = 12 }]\n",
        ])
    },
};

/// Each line is a `--set` or, after a `+`, a `--sweep`.
pub(crate) const FLAGS: Target = Target {
    run: |bytes| {
        let flag = |line: &str| match line.strip_prefix('+') {
            Some(sweep) => format!("--sweep={sweep}").into(),
            None => format!("--set={line}").into(),
        };
        plan(String::from_utf8_lossy(bytes).lines().map(flag));
    },
    examples: || {
        texts(&[
            "times.0.mean=4\nrates=[[1, 2], []]\nprices={tea = 1}\ninner=none\npair=[1, \"x\"]",
            "+clerks=1..=3\n+share=0.5..2:0.75,4\n+rule=first,{Limit=2}\ndemand.per=6\nopen=yes",
        ])
    },
};

pub(crate) const SCENARIOS: Target = Target {
    run: |bytes| plan(["--scenarios".into(), input("scenarios.csv", bytes).into()]),
    examples: || {
        texts(&[
            "scenario,clerks,label,times.0,times.0.mean,notes\nnow\nmore,4,x,exponential(mean=2),3,y",
            "Plan\n\nScenario;share;rule;rates;# why\na;25%;{Limit=2};[[1]];\nb;1,5;first;;x\n",
        ])
    },
};

macro_rules! saved {
    ($name:literal) => {
        include_bytes!(concat!("../../../crates/sim-study/tests/format-1/", $name))
    };
}

pub(crate) const MANIFEST: Target = Target {
    run: |bytes| merge(bytes, saved!("parts/1-of-2.bin")),
    examples: || vec![saved!("manifest.json").into()],
};

pub(crate) const JOURNAL: Target = Target {
    run: |bytes| merge(saved!("manifest.json"), &with_checksums(bytes.into())),
    examples: || vec![saved!("parts/1-of-2.bin").into()],
};

/// Without these, nothing but the checksum would be tested.
fn with_checksums(mut journal: Vec<u8>) -> Vec<u8> {
    let mut rest = &mut journal[..];
    while let Some([a, b, c, d, checksum @ ..]) = rest.split_off_mut(..8)
        && let Some(body) = rest.split_off_mut(..u32::from_le_bytes([*a, *b, *c, *d]) as usize)
    {
        checksum.copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    journal
}

fn merge(manifest: &[u8], first_part: &[u8]) {
    input("saved/manifest.json", manifest);
    input("saved/parts/1-of-2.bin", first_part);
    input("saved/parts/2-of-2.bin", saved!("parts/2-of-2.bin"));
    command(["merge".into(), folder().join("saved").into()]);
}
