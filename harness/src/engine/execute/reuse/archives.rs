//! Gives unpacked archives names that last. An archive's folder is named by its hash, which is
//! another for each build in CI, even if the tools are the same. Its length is always the same, and
//! outputs have it masked.

use crate::base::system::files::text_of;
use crate::engine::prepare::Ready;

/// Each archive's folder, and the name that stands for it.
pub struct Archives(Vec<(String, String)>);

impl Archives {
    pub fn of(targets: &[Ready<'_>]) -> Self {
        let mut folders = Vec::new();
        for ready in targets {
            if ready.build_time_paths.is_some()
                && let Some(built) = &ready.built
                && let Some(folder) = built.folder.parent()
            {
                let name = folder.with_file_name(format!("<archive of {}>", ready.target.name));
                folders.push((text_of(folder), text_of(&name)));
            }
        }
        Self(folders)
    }

    pub fn hide_in(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (folder, name) in &self.0 {
            text = text.replace(folder, name);
        }
        text
    }

    pub fn restore_in(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (folder, name) in &self.0 {
            text = text.replace(name, folder);
        }
        text
    }
}
