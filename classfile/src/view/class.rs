//! The outline of a class: its names and its methods.

use super::attribute::{Attribute, Attributes};
use super::pool::{self, Pool};
use super::{Access, annotation};
use crate::bytes::{Reader, u16_at};
use crate::malformed::{Malformed, ensure};

/// A view of a class file. Parsing finds where the parts are, and reads no method's code.
/// Names are in internal form (`java/lang/String`) and in modified UTF-8.
#[derive(Debug)]
pub struct ClassFile<'a> {
    pub(crate) pool: Pool<'a>,
    pub(crate) this_class: u16,
    /// The count of fields, and the fields.
    pub(crate) fields: &'a [u8],
    pub(crate) attributes: Attributes<'a>,
    access: Access,
    name: &'a [u8],
    super_name: Option<&'a [u8]>,
    interfaces: &'a [u8],
    methods: Vec<Method<'a>>,
}

/// One of a class's methods.
#[derive(Clone, Copy, Debug)]
pub struct Method<'a> {
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub access: Access,
    pub(crate) attributes: Attributes<'a>,
    pub(crate) code: Option<Attribute<'a>>,
}

impl<'a> Method<'a> {
    /// False for abstract and native methods.
    pub fn has_code(&self) -> bool {
        self.code.is_some()
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    /// The JVM takes a class initializer for static whatever its flags say.
    pub(crate) fn has_receiver(&self) -> bool {
        !self.access.is_static() && self.name != b"<clinit>"
    }

    fn read(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Self, Malformed> {
        let access = Access(reader.u16()?);
        let name = pool.utf8(reader.u16()?)?;
        let descriptor = pool.utf8(reader.u16()?)?;
        let attributes = Attributes::read(reader, pool)?;
        Ok(Self { name, descriptor, access, attributes, code: attributes.find(pool, b"Code") })
    }
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let magic = Reader::new(bytes).i32()?.cast_unsigned();
        ensure(magic == 0xcafe_babe, "it starts with the number", magic as usize)?;
        let pool = Pool::parse(bytes)?;
        let mut reader = Reader::at(bytes, pool.end);
        let access = Access(reader.u16()?);
        let this_class = reader.u16()?;
        let name = pool.class_name(this_class)?;
        let super_name = match reader.u16()? {
            0 => None,
            index => Some(pool.class_name(index)?),
        };
        let interfaces = reader.table(2)?;
        for index in interfaces.chunks_exact(2) {
            pool.class_name(u16_at(index, 0))?;
        }

        let fields = reader.rest();
        for _ in 0..reader.u16()? {
            reader.take(6)?;
            Attributes::read(&mut reader, &pool)?;
        }
        let fields = reader.since(fields);

        let count = usize::from(reader.u16()?);
        let mut methods = Vec::with_capacity(count.min(reader.rest().len() / 8));
        for _ in 0..count {
            methods.push(Method::read(&mut reader, &pool)?);
        }
        let attributes = Attributes::read(&mut reader, &pool)?;
        reader.finish()?;
        Ok(Self {
            pool,
            this_class,
            fields,
            attributes,
            access,
            name,
            super_name,
            interfaces,
            methods,
        })
    }

    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// `None` for `java/lang/Object` and for module descriptors.
    pub fn super_name(&self) -> Option<&'a [u8]> {
        self.super_name
    }

    pub fn interfaces(&self) -> impl Iterator<Item = &'a [u8]> {
        let indexes = self.interfaces.chunks_exact(2);
        indexes.filter_map(|index| self.pool.class_name(u16_at(index, 0)).ok())
    }

    pub fn access(&self) -> Access {
        self.access
    }

    pub fn major_version(&self) -> u16 {
        u16_at(self.pool.bytes, 6)
    }

    pub fn methods(&self) -> &[Method<'a>] {
        &self.methods
    }

    /// The type descriptors of the class's annotations, visible and invisible.
    pub fn annotations(&self) -> Vec<&'a [u8]> {
        annotation::types(self.attributes, &self.pool)
    }

    /// The type descriptors of a method's annotations, visible and invisible.
    pub fn method_annotations(&self, method: &Method<'a>) -> Vec<&'a [u8]> {
        annotation::types(method.attributes, &self.pool)
    }

    /// Whether the constant pool has exactly this Utf8 entry.
    pub fn mentions(&self, utf8: &[u8]) -> bool {
        let mut entries = self.pool.entries();
        entries.any(|(index, tag)| tag == pool::UTF8 && self.pool.utf8(index) == Ok(utf8))
    }
}
