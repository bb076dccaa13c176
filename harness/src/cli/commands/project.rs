//! Opens the project for a command that builds or runs it, on the host or in a container.

use std::path::Path;

use anyhow::Result;

use crate::engine::container::{self, Request};
use crate::project::config::Config;

pub struct Project<'a> {
    pub config: Option<&'a Path>,
    pub container: Option<Request>,
}

impl Project<'_> {
    /// Reads the configuration. If the command belongs in a container, it runs there, and this
    /// process ends with its status, as if it had been replaced by it.
    pub fn enter(&self) -> Result<Config> {
        self.enter_if(|_| true)
    }

    /// Like [`Self::enter`], for a command that may have no use for the tools.
    pub fn enter_if(&self, needs_tools: impl FnOnce(&Config) -> bool) -> Result<Config> {
        let config = Config::load(self.config)?;
        if let Some(request) = &self.container
            && needs_tools(&config)
            && let Some(status) = container::run_if_needed(&config, request)?
        {
            std::process::exit(status.into());
        }
        Ok(config)
    }
}
