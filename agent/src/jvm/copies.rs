//! Finds other copies of this library in the process, whatever their files are called.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};

/// Every version must export it.
const OWN_SYMBOL: &CStr = c"Java_java_lang_TracecastProbe_enter0";

/// HotSpot maps each agent just before it calls it, so only a later copy sees two.
pub fn another_copy_is_loaded() -> bool {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let path =
        |line: &[u8]| CString::new(&line[line.iter().position(|&byte| byte == b'/')?..]).ok();
    let is_code = |line: &&[u8]| line.split(|&byte| byte == b' ').nth(1) == Some(b"r-xp");
    let libraries = maps.split(|&byte| byte == b'\n').filter(is_code).filter_map(path);
    libraries.filter_map(|library| own_symbol_in(&library)).collect::<BTreeSet<_>>().len() > 1
}

fn own_symbol_in(library: &CStr) -> Option<usize> {
    // SAFETY: both names end in a zero. With RTLD_NOLOAD nothing is loaded and none of its code
    // runs, and closing the handle only undoes this opening.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() {
            return None;
        }
        let address = libc::dlsym(handle, OWN_SYMBOL.as_ptr()) as usize;
        libc::dlclose(handle);
        (address != 0).then_some(address)
    }
}
