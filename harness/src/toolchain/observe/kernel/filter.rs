//! The seccomp filter: a small BPF program that tells the kernel which system calls to stop at.

use std::mem::offset_of;
use std::sync::LazyLock;

use nix::libc::{self, seccomp_data, sock_filter};

use super::calls::{Effect, LinkRule, SHAPES, Shape};
use super::table::ARCHITECTURE;

pub static PROGRAM: LazyLock<Vec<sock_filter>> = LazyLock::new(program);

/// Signals that arrive in the ordinary course of a program. See `Caller::restart_after_signal`.
const ROUTINE_SIGNALS: [i32; 3] = [libc::SIGCHLD, libc::SIGPROF, libc::SIGVTALRM];
/// These could open files unseen. Old kernels and Docker lack them too, so programs do without.
const WITHHELD: [libc::c_long; 2] = [libc::SYS_openat2, libc::SYS_io_uring_setup];

const STOP: u32 = libc::SECCOMP_RET_USER_NOTIF;
const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const NO_SUCH_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

fn program() -> Vec<sock_filter> {
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        jump(libc::BPF_JEQ, ARCHITECTURE.unwrap_or(0), 1, 0),
        answer(STOP),
        load(offset_of!(seccomp_data, nr)),
    ];
    for number in WITHHELD {
        program.extend(if_equal(number as u32, vec![answer(NO_SUCH_CALL)]));
    }
    for shape in SHAPES.iter() {
        program.extend(if_equal(shape.number as u32, verdict_on(shape)));
    }
    program.push(answer(ALLOW));
    program
}

fn verdict_on(shape: &Shape) -> Vec<sock_filter> {
    let last_link = shape.paths.first().map(|path| path.last_link);
    match (shape.effect, last_link) {
        (Effect::HandleSignal, _) => {
            let mut block = vec![load_argument(0)];
            for signal in ROUTINE_SIGNALS {
                block.extend(if_equal(signal.cast_unsigned(), vec![answer(STOP)]));
            }
            block.push(answer(ALLOW));
            block
        }
        (Effect::Rewind, _) => {
            let mut if_from_start = vec![load_argument(1)];
            if_from_start.extend(if_equal(0, vec![answer(STOP)]));
            if_from_start.push(answer(ALLOW));
            let mut block = vec![load_argument(2)];
            block.extend(if_equal(libc::SEEK_SET.cast_unsigned(), if_from_start));
            block.push(answer(ALLOW));
            block
        }
        // With this flag it is `fstat`, which has no path and is very common.
        (Effect::Look, Some(LinkRule::FollowsUnlessFlag(flags))) => vec![
            load_argument(flags),
            jump(libc::BPF_JSET, libc::AT_EMPTY_PATH.cast_unsigned(), 0, 1),
            answer(ALLOW),
            answer(STOP),
        ],
        _ => vec![answer(STOP)],
    }
}

/// Runs `block`, which ends in an answer, if the loaded word is `value`.
fn if_equal(value: u32, mut block: Vec<sock_filter>) -> Vec<sock_filter> {
    block.insert(0, jump(libc::BPF_JEQ, value, 0, block.len() as u8));
    block
}

/// Loads the argument's lower half, which comes first on the hosts that are supported.
fn load_argument(index: usize) -> sock_filter {
    load(offset_of!(seccomp_data, args) + index * size_of::<u64>())
}

fn load(offset: usize) -> sock_filter {
    let code = libc::BPF_LD | libc::BPF_W | libc::BPF_ABS;
    instruction(code, offset as u32, 0, 0)
}

/// Skips `if_true` or `if_false` instructions.
fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    instruction(libc::BPF_JMP | test | libc::BPF_K, value, if_true, if_false)
}

fn answer(action: u32) -> sock_filter {
    instruction(libc::BPF_RET | libc::BPF_K, action, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    }
}
