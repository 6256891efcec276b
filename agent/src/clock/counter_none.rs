//! For processors whose cycle counter the agent does not read. Wall time comes from the kernel.

pub fn is_reliable() -> bool {
    false
}

pub fn read() -> u64 {
    0
}
