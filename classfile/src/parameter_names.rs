//! Parameter names, which some JVMs lose in a retransformation.

use std::collections::BTreeMap;

use crate::bytes::{Put, Reader, u16_at};
use crate::splice::Constants;
use crate::view::references;
use crate::{ClassFile, Malformed, Method, SkipReason};

const ATTRIBUTE: &[u8] = b"MethodParameters";

/// One row of a `MethodParameters` attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// In modified UTF-8. A parameter that the compiler added may have none.
    pub name: Option<Vec<u8>>,
    /// What `java.lang.reflect.Parameter.getModifiers` gives.
    pub flags: u16,
}

/// The parameter names of a class's methods, as `javac -parameters` records them.
///
/// Older JVMs leave them out of the bytes that they hand over for a retransformation, and then take
/// those bytes for the class. So read the names before, and restore them in every retransformation,
/// including the one that removes the probes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParameterNames(BTreeMap<(Vec<u8>, Vec<u8>), Vec<Parameter>>);

impl ParameterNames {
    pub fn of(class: &ClassFile) -> Self {
        let mut names = Self::default();
        for method in class.methods() {
            if let Some(parameters) = read(class, method) {
                names.insert(method.name, method.descriptor, parameters);
            }
        }
        names
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds names that were found another way, such as by reflection.
    pub fn insert(&mut self, method: &[u8], descriptor: &[u8], parameters: Vec<Parameter>) {
        self.0.insert((method.to_vec(), descriptor.to_vec()), parameters);
    }

    /// Gives the names to the methods that lack them. The result is `None` if none does.
    pub fn restore(&self, class: &ClassFile) -> Result<Option<Vec<u8>>, RestoreError> {
        let pool = &class.pool;
        let mut constants = Constants::new(pool, "");
        let (mut rest, mut copied) = (Vec::new(), pool.end);
        for method in class.methods() {
            let Some(parameters) = self.0.get(&(method.name.to_vec(), method.descriptor.to_vec()))
            else {
                continue;
            };
            let attributes = method.attributes;
            if attributes.find(pool, ATTRIBUTE).is_some() {
                continue;
            }
            let count = u8::try_from(parameters.len()).map_err(|_| RestoreError::NoRoom)?;
            let start = pool.offset_of(attributes.bytes);
            rest.extend_from_slice(&pool.bytes[copied..start]);
            rest.put_u16(attributes.count().checked_add(1).ok_or(RestoreError::NoRoom)?);
            rest.extend_from_slice(&attributes.bytes[2..]);
            copied = start + attributes.bytes.len();
            rest.put_attribute(constants.utf8(ATTRIBUTE)?, |out| {
                out.push(count);
                parameters.iter().try_for_each(|Parameter { name, flags }| {
                    out.put_u16(name.as_deref().map_or(Ok(0), |name| constants.utf8(name))?);
                    out.put_u16(*flags);
                    Ok::<_, SkipReason>(())
                })
            })?;
        }
        if rest.is_empty() {
            return Ok(None);
        }
        references::check_declarations(class)?;
        class.methods().iter().try_for_each(|method| references::check_code(class, method))?;
        rest.extend_from_slice(&pool.bytes[copied..]);
        Ok(Some(constants.into_class(pool, &rest)))
    }
}

/// Why parameter names could not be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("the class has no room left for its parameters' names")]
    NoRoom,
}

impl From<SkipReason> for RestoreError {
    fn from(_: SkipReason) -> Self {
        Self::NoRoom
    }
}

fn read<'a>(class: &ClassFile<'a>, method: &Method<'a>) -> Option<Vec<Parameter>> {
    let mut reader = Reader::new(method.attributes.find(&class.pool, ATTRIBUTE)?.body);
    let count = usize::from(reader.u8().ok()?);
    let rows = reader.take(4 * count).ok()?.chunks_exact(4).map(|row| {
        let name = class.pool.utf8(u16_at(row, 0)).ok().map(<[u8]>::to_vec);
        Parameter { name, flags: u16_at(row, 2) }
    });
    Some(rows.collect())
}
