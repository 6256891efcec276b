//! What a class's code can reach beside the methods that it calls outright.

use super::code::Code;
use super::opcode::{GETSTATIC, PUTFIELD};
use super::{CallKind, ClassFile, MemberRef, Method, pool};
use crate::bytes::u16_at;

impl<'a> ClassFile<'a> {
    /// The classes whose fields a method reads or writes, once for each instruction.
    pub fn field_owners(&self, method: &Method<'a>) -> impl Iterator<Item = &'a [u8]> {
        let code = method.code.and_then(|code| Code::parse(code.body, &self.pool).ok());
        code.into_iter()
            .flat_map(|code| code.instructions().map_while(Result::ok))
            .filter(|instruction| (GETSTATIC..=PUTFIELD).contains(&instruction.opcode))
            .filter_map(|instruction| self.pool.owner(instruction.constant()?).ok())
    }

    /// The methods that the class has handles of: lambdas' bodies and method references.
    pub fn method_handles(&self) -> impl Iterator<Item = MemberRef<'a>> {
        let handles = self.pool.entries().filter(|&(_, tag)| tag == pool::METHOD_HANDLE);
        handles.filter_map(|(index, _)| {
            let (_, contents) = self.pool.entry(index).ok()?;
            // The reference kinds of the JVM's specification, 5.4.3.5. Those below 5 are fields'.
            let kind = match contents[0] {
                5 => CallKind::Virtual,
                6 => CallKind::Static,
                7 | 8 => CallKind::Special,
                9 => CallKind::Interface,
                _ => return None,
            };
            let member = u16_at(contents, 1);
            let (name, descriptor) = self.pool.name_and_type(member).ok()?;
            Some(MemberRef { class: self.pool.owner(member).ok()?, name, descriptor, kind })
        })
    }

    /// The classes that its `invokedynamic` instructions give, such as a lambda's interface.
    pub fn dynamic_results(&self) -> impl Iterator<Item = &'a [u8]> {
        let sites = self.pool.entries().filter(|&(_, tag)| tag == pool::INVOKE_DYNAMIC);
        sites.filter_map(|(index, _)| {
            let (_, descriptor) = self.pool.name_and_type(index).ok()?;
            descriptor.rsplit(|&byte| byte == b')').next()?.strip_prefix(b"L")?.strip_suffix(b";")
        })
    }
}
