//! `samebits clean`: frees disk space in the per-user cache. Builds and reusable results always
//! go. Recorded runs and histories (`Area::Projects`) go only with `--all`, as they cannot be made again.

use anyhow::Result;
use indicatif::HumanBytes;

use crate::base::text::count;
use crate::cli::args::CleanArgs;
use crate::cli::status::Status;
use crate::present::output::print;
use crate::store::cache::{Area, Cache};
use crate::toolchain::container::installed;

pub fn command(args: &CleanArgs) -> Result<Status> {
    let mut areas = vec![Area::Builds, Area::Results];
    if !args.builds {
        areas.extend([
            Area::Sysroots,
            Area::Llvm,
            Area::Downloads,
            Area::Containers,
        ]);
    }
    if args.all {
        areas.push(Area::Projects);
    }
    let cache = Cache::open_alone()?;
    if areas.contains(&Area::Containers) {
        let images = installed::remove_all(&cache);
        if images > 0 {
            print(format!(
                "Removed {} of installed packages\n",
                count(images, "image")
            ))?;
        }
    }
    let mut freed = 0;
    for area in areas {
        freed += cache.empty(area)?;
    }
    print(format!(
        "Freed {} in {}\n",
        HumanBytes(freed),
        cache.root.display()
    ))?;
    Ok(Status::Success)
}
