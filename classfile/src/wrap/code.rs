//! The body of a wrapper's `Code` attribute.

use crate::bytes::Put;
use crate::skip::Failure;
use crate::splice::Constants;
use crate::view::descriptor;
use crate::view::opcode::*;
use crate::{ClassFile, Method, SkipReason, encode_name};

const FULL_FRAME: u8 = 255;
// The tags of verification types.
const TOP: u8 = 0;
const INTEGER: u8 = 1;
const OBJECT: u8 = 7;
/// How far the opcodes for a reference lie after those for an `int`.
const REFERENCE: u8 = ALOAD - ILOAD;

pub struct Wrapper<'a, 'b> {
    pub class: &'b ClassFile<'a>,
    pub method: &'b Method<'a>,
    pub probe_class: &'a str,
    /// The constant that refers to the renamed method.
    pub native: u16,
    pub id: i32,
}

/// How far a type's opcodes for loading, storing and returning lie after those for an `int`.
fn family(descriptor: &[u8]) -> u8 {
    match descriptor[0] {
        b'J' => 1,
        b'F' => 2,
        b'D' => 3,
        b'L' | b'[' => REFERENCE,
        _ => 0,
    }
}

fn with_slot(code: &mut Vec<u8>, opcode: u8, slot: u16) {
    match u8::try_from(slot) {
        Ok(slot) => code.extend([opcode, slot]),
        Err(_) => {
            code.push(WIDE);
            with_constant(code, opcode, slot);
        }
    }
}

fn with_constant(code: &mut Vec<u8>, opcode: u8, index: u16) {
    code.push(opcode);
    code.put_u16(index);
}

fn object(class: u16) -> Vec<u8> {
    [&[OBJECT][..], &class.to_be_bytes()].concat()
}

impl<'a> Wrapper<'a, '_> {
    /// After the parameters come two locals: the ticket, and the result or the exception. Near a
    /// stack overflow an exit probe can throw, so each has a handler that discards that error.
    pub fn write(&self, constants: &mut Constants<'a>, out: &mut Vec<u8>) -> Result<(), Failure> {
        let is_static = self.method.access.is_static();
        let mut parameters: Vec<&[u8]> = if is_static { Vec::new() } else { vec![b"L"] };
        let result = descriptor::parameters(self.method.descriptor, |it| parameters.push(it))?;
        let slots: usize = parameters.iter().map(|it| descriptor::slots(it)).sum();
        let ticket = u16::from(u8::try_from(slots).map_err(|_| SkipReason::TooManyLocals)?);
        let kept = ticket + 1;
        let result = Some(result).filter(|result| result != b"V");

        let probes = constants.class(encode_name(self.probe_class))?;
        let mut probe = |name: &'a [u8], descriptor: &'a [u8]| {
            let (name, descriptor) = (constants.utf8(name)?, constants.utf8(descriptor)?);
            constants.method(probes, name, descriptor)
        };
        let (enter, exit) = (probe(b"enterNative", b"(I)I")?, probe(b"exitNative", b"(IZ)V")?);
        let here = |code: &Vec<u8>| code.len() as u16;
        let exit = |code: &mut Vec<u8>, threw: u8| {
            let start = here(code);
            with_slot(code, ILOAD, ticket);
            code.push(ICONST_0 + threw);
            with_constant(code, INVOKESTATIC, exit);
            [start, here(code)]
        };
        let give_back = |code: &mut Vec<u8>| match result.map(family) {
            Some(family) => {
                with_slot(code, ILOAD + family, kept);
                code.push(IRETURN + family);
            }
            None => code.push(RETURN),
        };
        let rethrow = |code: &mut Vec<u8>| {
            with_slot(code, ALOAD, kept);
            code.push(ATHROW);
        };

        let code = &mut Vec::new();
        with_constant(code, LDC_W, constants.integer(self.id)?);
        with_constant(code, INVOKESTATIC, enter);
        with_slot(code, ISTORE, ticket);
        let (call_start, mut slot) = (here(code), 0);
        for parameter in parameters {
            with_slot(code, ILOAD + family(parameter), slot);
            slot += descriptor::slots(parameter) as u16;
        }
        with_constant(code, if is_static { INVOKESTATIC } else { INVOKESPECIAL }, self.native);
        let call = [call_start, here(code)];
        result.into_iter().for_each(|result| with_slot(code, ISTORE + family(result), kept));
        let returning = exit(code, 0);
        give_back(code);

        let thrown = here(code);
        with_slot(code, ASTORE, kept);
        let throwing = exit(code, 1);
        rethrow(code);
        let failed_returning = here(code);
        code.push(POP);
        give_back(code);
        let failed_throwing = here(code);
        code.push(POP);
        rethrow(code);

        let throwable = object(constants.class(b"java/lang/Throwable")?);
        let kept_result = match result {
            None => vec![TOP],
            Some([b'L', name @ .., b';']) => object(constants.class(name)?),
            Some(array @ [b'[', ..]) => object(constants.class(array)?),
            Some(b"F") => vec![2],
            Some(b"D") => vec![3],
            Some(b"J") => vec![4],
            Some(_) => vec![INTEGER],
        };
        // Each with the types that it needs the two locals to have.
        let handlers = [
            (call, thrown, INTEGER, vec![TOP]),
            (returning, failed_returning, TOP, kept_result),
            (throwing, failed_throwing, TOP, throwable.clone()),
        ];

        out.put_u16(ticket.max(2));
        out.put_u16(kept + 2);
        out.extend(u32::from(here(code)).to_be_bytes());
        out.append(code);
        out.put_u16(handlers.len() as u16);
        for &([start, end], handler, ..) in &handlers {
            [start, end, handler, 0].into_iter().for_each(|word| out.put_u16(word));
        }
        if self.class.major_version() < 50 {
            out.put_u16(0);
            return Ok(());
        }
        out.put_u16(1);
        out.put_attribute(constants.stack_map_name()?, |out| {
            out.put_u16(handlers.len() as u16);
            let mut next = 0;
            for (_, handler, ticket_type, kept_type) in handlers {
                out.push(FULL_FRAME);
                out.put_u16(handler - std::mem::replace(&mut next, handler + 1));
                out.put_u16(ticket + 2);
                out.extend(std::iter::repeat_n(TOP, ticket.into()).chain([ticket_type]));
                out.extend(kept_type);
                out.put_u16(1);
                out.extend_from_slice(&throwable);
            }
        });
        Ok(())
    }
}
