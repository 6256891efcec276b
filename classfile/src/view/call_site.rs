//! Reads one call from a method's code and its class's constants, as JVMTI gives them apart.

use super::opcode::*;
use super::pool::Pool;
use crate::names::decode_name;

/// An `invoke` instruction that names its method, which `invokedynamic` does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite(u16);

impl CallSite {
    /// `pc` is the start of an instruction.
    pub fn at(code: &[u8], pc: usize) -> Option<Self> {
        match *code.get(pc..)? {
            [INVOKEVIRTUAL..=INVOKEINTERFACE, high, low, ..] => {
                Some(Self(u16::from_be_bytes([high, low])))
            }
            _ => None,
        }
    }

    /// The class, the name and the descriptor of the method. `count` is the pool's, as in a class file.
    pub fn callee(self, count: u16, constants: &[u8]) -> Option<[String; 3]> {
        let header = [0; Pool::START];
        // A pool is never the last part of a class file, and its reader counts on that.
        let bytes = [&header[..], &count.to_be_bytes(), constants, &[0; 2]].concat();
        let pool = Pool::parse(&bytes).ok()?;
        let (class, (name, descriptor)) =
            (pool.owner(self.0).ok()?, pool.name_and_type(self.0).ok()?);
        Some([class, name, descriptor].map(|text| decode_name(text).into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONSTANTS: &[u8] =
        b"\x0a\0\x02\0\x03\x07\0\x04\x0c\0\x05\0\x06\x01\0\x03a/B\x01\0\x01f\x01\0\x03()V";

    #[test]
    fn only_an_invoke_of_a_named_method_has_a_callee() {
        let code = [NOP, INVOKESTATIC, 0, 1, INVOKEDYNAMIC, 0, 1, 0, 0, INVOKEVIRTUAL, 0, 4];
        let callee = |pc| CallSite::at(&code, pc)?.callee(7, CONSTANTS);
        assert_eq!(callee(1).unwrap(), ["a/B", "f", "()V"]);
        assert_eq!([0, 4, 9, 12, 13].map(callee), [const { None }; 5]);
    }
}
