//! Tests `--clusters` against stand-ins for Slurm's programs, since real ones need a database.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use super::says;

/// Each answers as Slurm 22.05 does. Cluster `b` has the smaller arrays. Of several clusters,
/// `sbatch` takes `b` for its first job and `a` after that.
const STAND_INS: [(&str, &str); 4] = [
    ("sacctmgr", r"printf 'a\nb\n'"),
    (
        "scontrol",
        r#"case $1 in --clusters=b) size=2 ;; *,*) exit 1 ;; *) size=1001 ;; esac
echo "MaxArraySize            = $size""#,
    ),
    ("squeue", r#"case $* in *--clusters=b*) printf 'CLUSTER: b\n1 0\n' ;; esac"#),
    (
        "sbatch",
        r#"for word; do case $word in --clusters=*) cluster=${word#*=} ;; --array=* | --dep*) what=$word ;; esac; done
case $cluster in *,*) if [ -e jobs ]; then cluster=a; else cluster=b; fi ;; esac
echo "$cluster $what" >>jobs
echo "$(wc -l <jobs);$cluster""#,
    ),
];

pub(super) fn keep_to_one_cluster(program: &Path) -> Result<()> {
    for clusters in ["--clusters=a,b", "-Mall"] {
        let home = tempfile::tempdir()?;
        for (name, script) in STAND_INS {
            fs::write(home.path().join(name), format!("#!/bin/sh\n{script}\n"))?;
            super::output(Command::new("chmod").arg("+x").arg(home.path().join(name)))?;
        }
        let submit = |clusters: &str| -> Result<String> {
            let mut command = Command::new(program);
            command.args(["submit", "--shards=3", "--out=out", "--", clusters]);
            command.env("PATH", format!("{}:{}", home.path().display(), env::var("PATH")?));
            Ok(String::from_utf8(command.current_dir(&home).output()?.stderr)?)
        };
        says(&submit(clusters)?, "job 3 on b to merge")?;
        says(&submit("--clusters=a")?, "still has jobs in the queue of `b`")?;
        let jobs = fs::read_to_string(home.path().join("jobs"))?;
        ensure!(jobs == "b --array=0-1\nb --array=0\nb --dependency=afterany:1:2\n", "{jobs}");
    }
    Ok(())
}
