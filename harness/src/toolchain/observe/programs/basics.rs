//! The host's programs that any tool may use without mention: the shells, and coreutils.

use std::ffi::OsStr;

const SHELLS: &str = "ash bash busybox dash ksh mksh sh zsh";
const COREUTILS: &str = "[ arch b2sum base32 base64 basename basenc cat chcon chgrp chmod chown \
    chroot cksum comm cp csplit cut date dd df dir dircolors dirname du echo env expand expr \
    factor false fmt fold groups head hostid id install join kill link ln logname ls md5sum mkdir \
    mkfifo mknod mktemp mv nice nl nohup nproc numfmt od paste pathchk pinky pr printenv printf \
    ptx pwd readlink realpath rm rmdir runcon seq sha1sum sha224sum sha256sum sha384sum sha512sum \
    shred shuf sleep sort split stat stdbuf stty sum sync tac tail tee test timeout touch tr true \
    truncate tsort tty uname unexpand uniq unlink users vdir wc who whoami yes";

pub fn contains(name: &OsStr) -> bool {
    let mut known = SHELLS.split(' ').chain(COREUTILS.split(' '));
    known.any(|known| name == known)
}
