//! Finds references past the end of the constant pool.
//!
//! The JVM rejects a class that has one. Appending to the pool could give such a reference a
//! meaning and so hide the damage, which is why every place that the JVM checks is checked here.

use super::attribute::Attributes;
use super::code::Code;
use super::pool::{self, Pool};
use super::{ClassFile, Method};
use crate::bytes::{Reader, u16_at};
use crate::flow::stack_map;
use crate::malformed::{Malformed, ensure};

/// Checks everything but the methods' code.
pub fn check_declarations(class: &ClassFile) -> Result<(), Malformed> {
    let pool = &class.pool;
    for (index, tag) in pool.entries() {
        let indexes = match tag {
            pool::CLASS | pool::STRING | pool::METHOD_TYPE | pool::MODULE | pool::PACKAGE => 0..2,
            pool::FIELD..=pool::NAME_AND_TYPE => 0..4,
            pool::METHOD_HANDLE => 1..3,
            pool::DYNAMIC | pool::INVOKE_DYNAMIC => 2..4,
            _ => continue,
        };
        check_all(&pool.entry(index)?.1[indexes], pool)?;
    }
    let mut fields = Reader::new(class.fields);
    for _ in 0..fields.u16()? {
        check_all(&fields.take(6)?[2..], pool)?;
        check_attributes(Attributes::read(&mut fields, pool)?, pool)?;
    }
    for method in class.methods() {
        check_attributes(method.attributes, pool)?;
    }
    check_attributes(class.attributes, pool)?;
    if let Some(record) = class.attributes.find(pool, b"Record") {
        let mut components = Reader::new(record.body);
        for _ in 0..components.u16()? {
            check_all(components.take(4)?, pool)?;
            check_attributes(Attributes::read(&mut components, pool)?, pool)?;
        }
    }
    Ok(())
}

/// Checks code that is copied as it is. Splicing checks the rest as it goes.
pub fn check_code<'a>(class: &ClassFile<'a>, method: &Method<'a>) -> Result<(), Malformed> {
    let (pool, Some(attribute)) = (&class.pool, method.code) else { return Ok(()) };
    let code = Code::parse(attribute.body, pool)?;
    for instruction in code.instructions() {
        instruction?.constant().map_or(Ok(()), |index| check(index, pool))?;
    }
    code.handlers().try_for_each(|handler| check(handler.catch_type, pool))?;
    // Up to version 50 the JVM accepts a class in spite of its stack maps.
    if class.major_version() > 50
        && let Some(table) = code.attributes.find(pool, b"StackMapTable")
    {
        stack_map::check_classes(table.body, pool)?;
    }
    check_attributes(code.attributes, pool)
}

pub fn check_attributes<'a>(attributes: Attributes<'a>, pool: &Pool<'a>) -> Result<(), Malformed> {
    for attribute in attributes.iter(pool) {
        let mut reader = Reader::new(attribute.body);
        // The width of a table's rows, and the bytes of a row that hold indexes.
        let (width, indexes) = match attribute.name {
            b"ConstantValue" | b"Signature" | b"SourceFile" | b"EnclosingMethod" | b"NestHost" => {
                check_all(attribute.body, pool)?;
                continue;
            }
            b"BootstrapMethods" => {
                for _ in 0..reader.u16()? {
                    check(reader.u16()?, pool)?;
                    check_all(reader.table(2)?, pool)?;
                }
                continue;
            }
            b"Exceptions" | b"NestMembers" | b"PermittedSubclasses" => (2, 0..2),
            b"InnerClasses" => (8, 0..6),
            b"LocalVariableTable" | b"LocalVariableTypeTable" => (10, 4..8),
            _ => continue,
        };
        for row in reader.table(width)?.chunks_exact(width) {
            check_all(&row[indexes.clone()], pool)?;
        }
    }
    Ok(())
}

#[inline]
fn check_all(indexes: &[u8], pool: &Pool) -> Result<(), Malformed> {
    indexes.chunks_exact(2).try_for_each(|index| check(u16_at(index, 0), pool))
}

#[inline]
pub fn check(index: u16, pool: &Pool) -> Result<(), Malformed> {
    ensure(index < pool.count(), "there is no constant", index)
}
