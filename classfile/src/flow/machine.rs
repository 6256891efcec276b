//! Steps through instructions on types instead of values.

use super::{Budget, Frame, Known, Type};
use crate::bytes::u16_at;
use crate::malformed::{Malformed, ensure};
use crate::skip::Failure;
use crate::view::code::Code;
use crate::view::instruction::{Instruction, Kind, LocalUse};
use crate::view::opcode::*;
use crate::view::{descriptor, pool};
use crate::{ClassFile, Method};

/// The verifier's state between two instructions.
///
/// It checks only the limits that splicing raises: the stack's depth, the number of locals and the
/// size of the pool. Code that is wrong in any other way stays wrong, and the JVM says so.
pub struct Machine<'c, 'a> {
    pub class: &'c ClassFile<'a>,
    pub code: Code<'a>,
    /// Slots past the end hold `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// True in a constructor until it has called `super()` or `this()`.
    pub before_super: bool,
    pub budget: Budget,
    /// The types in `locals` at the method's entry.
    pub parameters: Vec<Type>,
}

impl<'c, 'a> Machine<'c, 'a> {
    pub fn new(class: &'c ClassFile<'a>) -> Self {
        let code = Code::default();
        let slots = || Vec::with_capacity(32);
        let (locals, stack, parameters) = (slots(), slots(), slots());
        Self {
            class,
            code,
            locals,
            stack,
            before_super: false,
            budget: Budget::for_bytes(0),
            parameters,
        }
    }

    /// Moves to the entry of a method, and gives the descriptor of its result.
    pub fn start(&mut self, method: &Method<'a>, code: Code<'a>) -> Result<&'a [u8], Malformed> {
        self.code = code;
        self.budget = Budget::for_bytes(method.attributes.bytes.len());
        self.parameters.clear();
        if method.is_constructor() && self.class.super_name().is_some() {
            self.parameters.push(Type::UninitializedThis);
        } else if method.has_receiver() {
            self.parameters.push(Type::Class(self.class.this_class));
        }
        let mut valid = Ok(());
        let result = descriptor::parameters(method.descriptor, |parameter| {
            match Type::of(parameter, &self.class.pool) {
                Ok(value) => value.push_onto(&mut self.parameters),
                Err(error) => valid = Err(error),
            }
        })?;
        valid?;
        let slots = self.parameters.len();
        ensure(
            slots <= code.max_locals.min(255).into(),
            "a method has no room for parameters:",
            slots,
        )?;
        self.restart();
        Ok(result)
    }

    /// Moves back to the method's entry.
    pub fn restart(&mut self) {
        self.locals.clone_from(&self.parameters);
        self.stack.clear();
        self.before_super = self.locals.first() == Some(&Type::UninitializedThis);
    }

    pub fn enter(&mut self, frame: Frame) {
        frame.locals.clone_into(&mut self.locals);
        frame.stack.clone_into(&mut self.stack);
        self.before_super = self.locals.contains(&Type::UninitializedThis);
    }

    /// Applies an instruction. A subroutine call leaves the state that its return will find.
    #[inline]
    pub fn step(&mut self, instruction: &Instruction) -> Result<(), Failure> {
        if let Some(local) = instruction.local() {
            return Ok(self.use_local(local)?);
        }
        if let Some(index) = instruction.constant() {
            return self.use_constant(instruction, index);
        }
        let opcode = instruction.opcode;
        let numeric = |distance: u8| Type::of_kind(Kind::nth(distance));
        let size = |value: Type| 1 + usize::from(value.is_wide());
        let (popped, pushed) = match opcode {
            ACONST_NULL => (0, Type::Null),
            ICONST_M1..=ICONST_5 | BIPUSH | SIPUSH => (0, Type::Int),
            LCONST_0..=LCONST_1 => (0, Type::Long),
            FCONST_0..=FCONST_2 => (0, Type::Float),
            DCONST_0..=DCONST_1 => (0, Type::Double),
            IALOAD | LALOAD | FALOAD | DALOAD => (2, numeric(opcode - IALOAD)),
            AALOAD => (0, self.pop(2)?.element(&self.class.pool)?),
            BALOAD..=SALOAD | FCMPL | FCMPG => (2, Type::Int),
            IADD..=DREM => {
                let value = numeric((opcode - IADD) % 4);
                (2 * size(value), value)
            }
            INEG..=DNEG => (size(numeric(opcode - INEG)), numeric(opcode - INEG)),
            ISHL..=LUSHR => (1 + size(numeric(opcode % 2)), numeric(opcode % 2)),
            IAND..=LXOR => (2 * size(numeric(opcode % 2)), numeric(opcode % 2)),
            I2L..=D2F => {
                // Each numeric kind converts to the three others, in order.
                let (from, nth) = ((opcode - I2L) / 3, (opcode - I2L) % 3);
                (size(numeric(from)), numeric(nth + u8::from(nth >= from)))
            }
            I2B..=I2S | ARRAYLENGTH => (1, Type::Int),
            LCMP | DCMPL | DCMPG => (4, Type::Int),
            NEWARRAY => (1, Type::PrimitiveArray(instruction.bytes[1])),
            DUP..=SWAP => return Ok(self.shuffle(opcode)?),
            _ => return Ok(self.pop(consumed(opcode)).map(drop)?),
        };
        self.pop(popped)?;
        Ok(self.push(pushed)?)
    }

    #[inline(always)]
    pub fn push(&mut self, value: Type) -> Result<(), Malformed> {
        value.push_onto(&mut self.stack);
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Result<(), Malformed> {
        let limit = self.code.max_stack;
        ensure(self.stack.len() <= limit.into(), "a method's stack outgrows its limit of", limit)
    }

    /// The position of the slot that is `slots` from the top, where a value must start.
    #[inline]
    fn below(&self, slots: usize) -> Result<usize, Malformed> {
        let position = self.stack.len().checked_sub(slots);
        let position = position.filter(|&at| !matches!(self.stack.get(at), Some(Type::Half)));
        position.ok_or_else(|| Malformed::new("an instruction lacks operands; it needs", slots))
    }

    /// Removes slots, and gives the deepest of them.
    #[inline]
    fn pop(&mut self, slots: usize) -> Result<Type, Malformed> {
        let rest = self.below(slots)?;
        let deepest = self.stack.get(rest).copied().unwrap_or(Type::Top);
        self.stack.truncate(rest);
        Ok(deepest)
    }

    fn shuffle(&mut self, opcode: u8) -> Result<(), Malformed> {
        if opcode == SWAP {
            self.below(1)?;
            let first = self.below(2)?;
            self.stack.swap(first, first + 1);
            return Ok(());
        }
        debug_assert!(opcode <= DUP2_X2);
        let (copied, skipped) =
            (usize::from((opcode - DUP) / 3 + 1), usize::from((opcode - DUP) % 3));
        let destination = self.below(copied + skipped)?;
        self.stack.extend_from_within(self.below(copied)?..);
        if skipped > 0 {
            self.stack[destination..].rotate_right(copied);
        }
        self.check_depth()
    }

    /// Checks an instruction that never runs.
    pub fn check_operands(&self, instruction: &Instruction) -> Result<(), Malformed> {
        instruction.local().map(|local| self.slots_of(local)).transpose()?;
        instruction.constant().map_or(Ok(()), |index| self.class.pool.entry(index).map(drop))
    }

    /// The first slot of a variable, and the one after its last.
    #[inline]
    fn slots_of(&self, local: LocalUse) -> Result<(usize, usize), Malformed> {
        let (slot, end) = match local {
            LocalUse::Load(kind, slot) | LocalUse::Store(kind, slot) => (slot, slot + kind.slots()),
            LocalUse::Increment(slot) | LocalUse::ReturnFromSubroutine(slot) => (slot, slot + 1),
        };
        ensure(end <= self.code.max_locals.into(), "a method has no local variable", slot)?;
        Ok((slot, end))
    }

    #[inline]
    fn use_local(&mut self, local: LocalUse) -> Result<(), Malformed> {
        let (slot, end) = self.slots_of(local)?;
        match local {
            LocalUse::Load(Kind::Reference, _) => {
                let held =
                    self.locals.get(slot).filter(|held| held.kind() == Some(Kind::Reference));
                self.push(held.copied().unwrap_or(Type::OBJECT))
            }
            LocalUse::Load(kind, _) => self.push(Type::of_kind(kind)),
            LocalUse::Store(kind, _) => {
                let value = self.pop(kind.slots())?;
                if self.locals.len() < end {
                    self.locals.resize(end, Type::Top);
                }
                // Overwriting either half of a long or double spoils the other.
                if slot > 0 && self.locals[slot] == Type::Half {
                    self.locals[slot - 1] = Type::Top;
                }
                if self.locals.get(end) == Some(&Type::Half) {
                    self.locals[end] = Type::Top;
                }
                self.locals[end - 1] = Type::Half;
                self.locals[slot] =
                    if kind == Kind::Reference { value } else { Type::of_kind(kind) };
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn use_constant(&mut self, instruction: &Instruction, index: u16) -> Result<(), Failure> {
        let pool = &self.class.pool;
        let (tag, _) = pool.entry(index)?;
        let declared = || Type::of(pool.name_and_type(index)?.1, pool);
        let (popped, pushed) = match instruction.opcode {
            GETSTATIC => (0, declared()?),
            GETFIELD => (1, declared()?),
            PUTSTATIC | PUTFIELD => {
                let value = descriptor::slots(pool.name_and_type(index)?.1);
                return Ok(self
                    .pop(value + usize::from(instruction.opcode == PUTFIELD))
                    .map(drop)?);
            }
            INVOKEVIRTUAL..=INVOKEDYNAMIC => return self.invoke(instruction.opcode, index),
            NEW => (0, Type::Uninitialized(instruction.pc as u16)),
            ANEWARRAY => (1, Type::ArrayOf(index)),
            CHECKCAST => (1, Type::Class(index)),
            INSTANCEOF => (1, Type::Int),
            MULTIANEWARRAY => (instruction.bytes[3].into(), Type::Class(index)),
            _ => match tag {
                pool::INTEGER => (0, Type::Int),
                pool::FLOAT => (0, Type::Float),
                pool::LONG => (0, Type::Long),
                pool::DOUBLE => (0, Type::Double),
                pool::STRING => (0, Type::Known(Known::String)),
                pool::CLASS => (0, Type::Known(Known::Class)),
                pool::METHOD_TYPE => (0, Type::Known(Known::MethodType)),
                pool::METHOD_HANDLE => (0, Type::Known(Known::MethodHandle)),
                _ => (0, declared()?),
            },
        };
        self.pop(popped)?;
        Ok(self.push(pushed)?)
    }

    fn invoke(&mut self, opcode: u8, index: u16) -> Result<(), Failure> {
        let (name, signature) = self.class.pool.name_and_type(index)?;
        let mut slots = usize::from(!matches!(opcode, INVOKESTATIC | INVOKEDYNAMIC));
        self.budget.spend(signature.len() / 64)?;
        let result = descriptor::parameters(signature, |each| slots += descriptor::slots(each))?;
        let receiver = self.pop(slots)?;
        if opcode == INVOKESPECIAL && name == b"<init>" {
            self.initialize(receiver)?;
        }
        if result != b"V" {
            self.push(Type::of(result, &self.class.pool)?)?;
        }
        Ok(())
    }

    /// Gives every copy of an object its class, once its constructor has been called.
    fn initialize(&mut self, object: Type) -> Result<(), Failure> {
        let class = match object {
            Type::UninitializedThis => {
                self.before_super = false;
                self.class.this_class
            }
            Type::Uninitialized(pc) => match self.code.bytes.get(pc.into()..usize::from(pc) + 3) {
                Some(new @ [NEW, ..]) => u16_at(new, 1),
                _ => return Err(Malformed::new("there is no `new` at code offset", pc).into()),
            },
            _ => return Ok(()),
        };
        self.budget.spend(self.locals.len() + self.stack.len())?;
        for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == object) {
            *slot = Type::Class(class);
        }
        Ok(())
    }
}

/// The slots taken by an instruction that gives nothing back.
fn consumed(opcode: u8) -> usize {
    match opcode {
        LASTORE | DASTORE => 4,
        IASTORE | FASTORE | AASTORE..=SASTORE => 3,
        POP2 | IF_ICMPEQ..=IF_ACMPNE => 2,
        POP | IFEQ..=IFLE | IFNULL | IFNONNULL | TABLESWITCH | LOOKUPSWITCH => 1,
        ATHROW | MONITORENTER | MONITOREXIT => 1,
        IRETURN..=ARETURN => Kind::nth(opcode - IRETURN).slots(),
        _ => 0,
    }
}
