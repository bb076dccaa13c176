//! Warm starts of one compiler, linked with MLIR's shared library and with its static ones.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::run::Run;
use crate::workload::{TARGETS, write};

/// Builds the reference compiler in both ways, and times three pipelines with each.
pub fn measure(jobs: usize) -> Result<()> {
    println!("\nThe reference compiler on three targets");
    let compiler = Path::new(env!("CARGO_MANIFEST_DIR")).join("compiler");
    // The folder stays, and with it the builds.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("linking");
    std::fs::create_dir_all(&folder)?;
    let copied = Command::new("cp")
        .arg("-a")
        .arg(compiler)
        .arg(&folder)
        .status()?;
    ensure!(copied.success(), "the compiler cannot be copied");
    for (name, is_static) in [("shared", "OFF"), ("static", "ON")] {
        let config = folder.join(format!("{name}.yaml"));
        let targets = TARGETS.join(", ");
        write(
            &config,
            format!(
                "version: 1
targets: [{targets}]
packages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]
build: {{ cmake: {{ source: compiler, args: [-DHLS_STATIC_MLIR={is_static}], targets: [hls-opt] }} }}
tools: {{ hls-opt: '{{build}}/bin/hls-opt' }}
corpus: [compiler/kernels/**/*.mlir]
pipelines:
  tile: 'hls-opt {{input}} --affine-loop-tile=tile-size=4 --canonicalize'
  fuse: 'hls-opt {{input}} --affine-loop-fusion --affine-scalrep --cse'
  unroll: 'hls-opt {{input}} --affine-loop-unroll=unroll-factor=4 --canonicalize --cse'
"
            ),
        )?;
        Run::measure(&config, jobs, &["--install", "--fresh"])?;
        let warm = Run::measure(&config, jobs, &["--fresh"])?;
        let cold = Run::measure(&config, jobs, &["--cold", "--fresh"])?;
        println!(
            "  {name} MLIR: {:.1} s, and with --cold {:.1} s, or {:.1} times as long",
            warm.seconds,
            cold.seconds,
            cold.seconds / warm.seconds
        );
        cold.require_same(&[warm])?;
    }
    Ok(())
}
