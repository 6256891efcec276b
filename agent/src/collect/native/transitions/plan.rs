//! Where a call enters a trampoline, and what is done with it. This is the same on every processor.

use jvmti_bindings::sys::jni::jmethodID;

use super::table;
use super::trampoline::{ENTRANCE_BYTES, INTEGER_REGISTERS, trampoline};
use crate::collect::native::accounting::{self, Through, Ticket};
use crate::collect::native::bindings;
use crate::collect::native::signature::Signature;
use crate::failure::guard;
use crate::jvm::Env;

pub const ENTRANCES: usize = 16_384;
/// For arguments, on both processors.
const FLOAT_REGISTERS: u16 = 8;

/// Comes back in two registers: `rax` and `rdx`, or `x0` and `x1`.
#[repr(C)]
pub struct Plan {
    function: usize,
    /// With none, the trampoline jumps to the function and is gone.
    ticket: Ticket,
    stack_words: u32,
}

pub fn entrance(number: usize) -> Option<usize> {
    (number < ENTRANCES).then(|| trampoline as *const () as usize + number * ENTRANCE_BYTES)
}

fn stack_words(Signature { integers, floats }: Signature) -> u32 {
    u32::from(
        integers.saturating_sub(INTEGER_REGISTERS as u16) + floats.saturating_sub(FLOAT_REGISTERS),
    )
}

/// `integers` are the registers for such arguments, the first of which is `env`.
pub extern "C" fn enter(
    env: Env<'_>,
    number: usize,
    integers: &[jmethodID; INTEGER_REGISTERS],
) -> Plan {
    let (function, entered) = match number.checked_sub(table::SLOTS).and_then(bindings::stub) {
        Some(stub) => {
            let enter = |&(method, signature): &(_, Signature)| {
                let ticket = guard(|| accounting::enter_native(env, method, Through::Stub));
                (ticket, signature.after(2))
            };
            (stub.code.0, stub.counted.get().map(enter))
        }
        // An entrance is given out only once its stub or its original is there.
        None => {
            let fixed = table::fixed_arguments(number);
            // SAFETY: the last fixed argument of such a function is the method.
            let entered = unsafe { table::enter(env, integers[usize::from(fixed) - 1]) };
            (table::original(number), entered.map(|(ticket, it)| (ticket, it.after(fixed))))
        }
    };
    let (ticket, signature) = entered.unwrap_or((Ticket::NONE, Signature::default()));
    Plan { function, ticket, stack_words: stack_words(signature) }
}
