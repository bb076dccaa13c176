//! The words for what could not be observed of a run's steps, and for the way out.

use crate::model::record::{Refusal, Unseen};

/// A line for each gap.
pub fn message(gaps: &[Unseen]) -> String {
    gaps.iter().map(sentence).collect::<Vec<_>>().join("\n")
}

fn sentence(gap: &Unseen) -> String {
    const NOT_SEEN: &str =
        "so the files that it wrote and the programs that it started were not seen";
    match gap {
        Unseen::Everything(refusal) => format!(
            "the steps could not be observed, because {}. Not seen were files written outside a \
             case's folder or removed again, the programs that tools started, and the files that \
             they looked for. A native tool had the host's view of its own path and of its \
             sysroot's files. On an emulated target, a tool could not start any of the target's \
             programs that is not listed under `tools:`",
            reason(*refusal)
        ),
        Unseen::Process { name } => {
            format!("the system would not let samebits read the calls of `{name}`, {NOT_SEEN}")
        }
        Unseen::OtherAbi { name } => {
            format!("`{name}` is a 32-bit program of the host, {NOT_SEEN}")
        }
    }
}

fn reason(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Architecture => "this host is neither x86_64 nor aarch64",
        Refusal::Kernel => "this kernel lacks seccomp's user notification",
        Refusal::OtherObserver => "another seccomp listener watches samebits itself",
        Refusal::Ptrace => "this system forbids reading the memory of a child process",
    }
}

pub fn fix(gap: &Unseen) -> &'static str {
    match gap {
        Unseen::Everything(Refusal::Architecture) => "run on an x86_64 or aarch64 host",
        Unseen::Everything(Refusal::Kernel) => "run on Linux 5.14 or later",
        Unseen::Everything(Refusal::OtherObserver) => {
            "run samebits outside the sandbox or the other samebits that started it"
        }
        Unseen::Everything(Refusal::Ptrace) => {
            "set kernel.yama.ptrace_scope to 0 or 1, and let the container use ptrace"
        }
        Unseen::Process { .. } => {
            "use a build of it that is readable, is not set-user-ID, stays dumpable and does not \
             detach from its parent"
        }
        Unseen::OtherAbi { .. } => "use a 64-bit build of it",
    }
}
