//! Holds the addresses of a tool's own code and data, its libraries and its stack still for
//! `--shake`, or moves them. The heap's addresses are the preloaded library's business.
//!
//! A native tool needs the kernel to turn address randomisation off, which a sandbox may refuse.
//! QEMU 10 takes a guest's addresses from the host, unless it has a reserved range to fill by itself.
//! Whether either works here is found out by looking at the addresses that a program gets.

use anyhow::{Result, bail};

use crate::base::system::process::ask;
use crate::toolchain::launch::Invocation;

/// QEMU's `-R`. As a variable it also reaches the emulators of the programs that a tool starts.
const RESERVATION_VARIABLE: &str = "QEMU_RESERVED_VA";
/// It holds the library's heap. It is address space, and takes no memory.
const RESERVED_BYTES: u64 = 1 << 40;
/// QEMU places a guest at fractions of the reserved range, so a larger one moves it.
const FURTHER_BYTES: u64 = 0x1_2345_0000;
const MOVED_PAGES: usize = 43;
/// How many runs of the probe must print the same addresses.
const PROBE_RUNS: usize = 3;

#[derive(Clone, Copy)]
pub struct Addresses {
    reserves_range: bool,
    /// Programs were seen to get the same addresses each time.
    pub are_held: bool,
}

impl Addresses {
    /// `probe` is a program of the target that prints its addresses.
    pub fn observe(probe: &Invocation, env: &[(String, String)]) -> Result<Self> {
        let mut addresses = Self {
            reserves_range: probe.is_emulated,
            are_held: false,
        };
        let run = |addresses: Self| ask(&mut addresses.held(probe.clone()).command_in(env));
        let mut first = run(addresses)?;
        // The range is too large for a 32-bit guest, and under a limit on address space.
        if !first.success && addresses.reserves_range {
            addresses.reserves_range = false;
            first = run(addresses)?;
        }
        if !first.success {
            bail!("the probe of --shake fails: {}", first.text.trim());
        }
        addresses.are_held = true;
        for _ in 1..PROBE_RUNS {
            addresses.are_held &= run(addresses)?.text == first.text;
        }
        Ok(addresses)
    }

    pub fn held(self, mut invocation: Invocation) -> Invocation {
        invocation.has_fixed_addresses = true;
        self.reserving(RESERVED_BYTES, invocation)
    }

    /// A native tool gets the system's random addresses.
    pub fn moved(self, invocation: Invocation) -> Invocation {
        self.reserving(RESERVED_BYTES + FURTHER_BYTES, invocation)
            .shifted_by(MOVED_PAGES)
    }

    fn reserving(self, bytes: u64, mut invocation: Invocation) -> Invocation {
        if self.reserves_range {
            let variable = (RESERVATION_VARIABLE.to_owned(), bytes.to_string());
            invocation.env.push(variable);
        }
        invocation
    }
}
