//! For processors whose cycle counter the agent does not read. Wall time comes from the kernel.

pub const NAME: &str = "none";

pub fn is_reliable() -> bool {
    false
}

pub fn read() -> u64 {
    0
}
