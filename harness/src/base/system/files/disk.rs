//! Tells whether a disk is full, so that a failed build or test is blamed on that and not on the
//! project.

use std::path::Path;

use nix::fcntl::posix_fallocate;
use nix::sys::statvfs::statvfs;

/// Whether the disk that holds `folder` has less than `room` bytes for this user, or no room for
/// another file.
pub fn is_disk_full(folder: &Path, room: u64) -> bool {
    let Ok(disk) = statvfs(folder) else {
        return false;
    };
    // A file system that does not count blocks or files gives a total of 0.
    let is_out_of_files = disk.files() > 0 && disk.files_free() == 0;
    let available = disk.blocks_available().saturating_mul(disk.fragment_size());
    let seems_out_of_blocks = disk.blocks() > 0 && available < room;
    // This user may be allowed into the disk's reserve, and only an attempt shows that.
    is_out_of_files || (seems_out_of_blocks && !can_allocate(folder, room))
}

fn can_allocate(folder: &Path, bytes: u64) -> bool {
    let (Ok(file), Ok(length)) = (tempfile::tempfile_in(folder), bytes.try_into()) else {
        return false;
    };
    posix_fallocate(file, 0, length).is_ok()
}
