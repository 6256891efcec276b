//! Questions about a method's code, for choosing its probes. Damaged code reads as far as it can.

use super::code::Code;
use super::instruction::Instruction;
use super::opcode::*;
use super::{ClassFile, Method};

/// The most code in a method that is trivial for having no calls and no loop: a few dozen
/// instructions, which together take less time than one probe.
const SHORT_CODE: usize = 64;

/// A method that some code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// Empty for [`CallKind::Dynamic`].
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub kind: CallKind,
}

/// Which `invoke` instruction makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl<'a> ClassFile<'a> {
    /// The calls in a method's code, in order.
    pub fn calls(&self, method: &Method<'a>) -> impl Iterator<Item = MemberRef<'a>> {
        self.instructions(method).filter_map(|instruction| self.callee(&instruction))
    }

    /// Whether a method is synchronized or has a synchronized block.
    pub fn uses_monitors(&self, method: &Method<'a>) -> bool {
        method.access.is_synchronized()
            || self.instructions(method).any(|instruction| instruction.opcode == MONITORENTER)
    }

    /// Whether a method's own time cannot matter. It has no loop, monitor or array allocation, and
    /// is a bridge, a synthetic accessor, a constructor that calls nothing but `Object`'s, or short
    /// and without calls.
    pub fn is_trivial(&self, method: &Method<'a>) -> bool {
        let Some(code) = self.code(method) else { return false };
        let forwards = method.access.is_bridge()
            || method.access.is_synthetic() && method.name.starts_with(b"access$");
        let is_cheap = |instruction: Instruction<'a>| match instruction.opcode {
            MONITORENTER | NEWARRAY | ANEWARRAY | MULTIANEWARRAY | JSR | JSR_W => false,
            INVOKEVIRTUAL..=INVOKEDYNAMIC => {
                let is_root = |callee: MemberRef| {
                    callee.class == b"java/lang/Object" && callee.name == b"<init>"
                };
                forwards
                    || method.is_constructor() && self.callee(&instruction).is_some_and(is_root)
            }
            _ => !instruction.jumps() || instruction.targets().all(|to| to > instruction.pc),
        };
        !method.access.is_synchronized()
            && (forwards || method.is_constructor() || code.bytes.len() <= SHORT_CODE)
            && code.handlers().all(|handler| handler.target >= handler.end)
            && code.instructions().all(|instruction| instruction.is_ok_and(is_cheap))
    }

    pub(crate) fn callee(&self, instruction: &Instruction) -> Option<MemberRef<'a>> {
        let kind = match instruction.opcode {
            INVOKEVIRTUAL => CallKind::Virtual,
            INVOKESPECIAL => CallKind::Special,
            INVOKESTATIC => CallKind::Static,
            INVOKEINTERFACE => CallKind::Interface,
            INVOKEDYNAMIC => CallKind::Dynamic,
            _ => return None,
        };
        let index = instruction.constant()?;
        let (name, descriptor) = self.pool.name_and_type(index).ok()?;
        let class = if kind == CallKind::Dynamic { &[] } else { self.pool.owner(index).ok()? };
        Some(MemberRef { class, name, descriptor, kind })
    }

    fn code(&self, method: &Method<'a>) -> Option<Code<'a>> {
        Code::parse(method.code?.body, &self.pool).ok()
    }

    fn instructions(&self, method: &Method<'a>) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.code(method).into_iter().flat_map(|code| code.instructions().map_while(Result::ok))
    }
}
