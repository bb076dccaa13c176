//! The way that samebits starts a tool, spelled out so that gdb or a bug report's script can start
//! it in the same way.

use crate::engine::prepare::Ready;
use crate::toolchain::launch::Invocation;

pub struct ToolCommand {
    /// Its environment, as `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// What comes before the tool's own arguments, starting with QEMU, the loader or the tool.
    pub words: Vec<String>,
}

impl ToolCommand {
    pub fn new(ready: &Ready<'_>, tool: &str) -> Self {
        Self::of(&ready.tools[tool], ready)
    }

    pub fn of(invocation: &Invocation, ready: &Ready<'_>) -> Self {
        let command = invocation.command_in(&ready.env);
        let assignments = command
            .get_envs()
            .filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())))
            .collect();
        let words = std::iter::once(command.get_program())
            .chain(command.get_args())
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        Self { assignments, words }
    }
}
