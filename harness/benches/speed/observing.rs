//! What observing costs: the same runs with it, and on a kernel that seems unable to.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl::set_no_new_privs;

use crate::ROUNDS;
use crate::run::Run;
use crate::statistics::median;
use crate::workload::Workload;

/// The two run side by side, with half of the jobs each. A shared machine's speed drifts by more
/// than their difference.
pub fn measure(workload: &Workload, jobs: usize) -> Result<()> {
    println!("\n{} on three targets, observed and not", workload.title);
    let jobs = (jobs / 2).max(1);
    let mut ratios = Vec::new();
    for round in 1..=ROUNDS {
        let (observed, blind) = std::thread::scope(|scope| {
            let blind = scope.spawn(|| {
                Run::measure_with(&workload.config, jobs, |command| {
                    withhold_seccomp(command.arg("--fresh"))
                })
            });
            (
                Run::measure(&workload.config, jobs, &["--fresh"]),
                blind.join(),
            )
        });
        let (observed, blind) = (observed?, blind.ok().context("a run panicked")??);
        ensure!(
            observed.was_observed() && !blind.was_observed(),
            "just one of the two runs should have been observed"
        );
        println!(
            "  round {round}: observed {:.2} s, not {:.2} s",
            observed.seconds, blind.seconds
        );
        ratios.push(observed.seconds / blind.seconds);
    }
    println!("  observed runs take {:.3} times as long", median(ratios));
    Ok(())
}

/// Makes the `seccomp` call fail for the command, by a filter that lets all others pass.
fn withhold_seccomp(command: &mut Command) {
    let instruction = |code: u32, k: u32, jf: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_seccomp as u32, 1),
        instruction(
            libc::BPF_RET,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
            0,
        ),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        let (mode, flags) = (
            libc::SECCOMP_SET_MODE_FILTER,
            libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW,
        );
        set_no_new_privs()?;
        // SAFETY: the kernel only reads the program.
        Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) })?;
        Ok(())
    };
    // SAFETY: it makes plain system calls, which are safe between `fork` and `exec`.
    unsafe { command.pre_exec(install) };
}
