//! The verifier's types.

use crate::Malformed;
use crate::view::instruction::Kind;
use crate::view::pool::Pool;

/// What one local variable or stack slot holds. A class is named by whatever is at hand, and gets
/// a constant of its own only if it ends up in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a `Long` or `Double`.
    Half,
    Null,
    UninitializedThis,
    /// The result of the `new` at this offset in the original code.
    Uninitialized(u16),
    /// A class constant.
    Class(u16),
    /// An array of a class constant.
    ArrayOf(u16),
    /// A class whose name is these bytes of the class file.
    Named {
        start: u32,
        length: u16,
    },
    Known(Known),
    /// The result of `newarray` with this operand.
    PrimitiveArray(u8),
}

/// Classes that instructions and probes imply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Object,
    Throwable,
    String,
    Class,
    MethodType,
    MethodHandle,
}

impl Known {
    pub const COUNT: usize = Self::MethodHandle as usize + 1;

    pub fn name(self) -> &'static [u8] {
        match self {
            Self::Object => b"java/lang/Object",
            Self::Throwable => b"java/lang/Throwable",
            Self::String => b"java/lang/String",
            Self::Class => b"java/lang/Class",
            Self::MethodType => b"java/lang/invoke/MethodType",
            Self::MethodHandle => b"java/lang/invoke/MethodHandle",
        }
    }
}

impl Type {
    pub const OBJECT: Self = Self::Known(Known::Object);
    pub const THROWABLE: Self = Self::Known(Known::Throwable);

    /// The type of a field descriptor, which must be a slice of the pool's class file.
    #[inline]
    pub fn of(descriptor: &[u8], pool: &Pool) -> Result<Self, Malformed> {
        let named = |name: &[u8]| Self::Named {
            start: pool.offset_of(name) as u32,
            length: name.len() as u16,
        };
        Ok(match descriptor {
            b"I" | b"Z" | b"B" | b"C" | b"S" => Self::Int,
            b"F" => Self::Float,
            b"J" => Self::Long,
            b"D" => Self::Double,
            [b'L', name @ .., b';'] => named(name),
            [b'[', ..] => named(descriptor),
            _ => {
                return Err(Malformed::new(
                    "a descriptor is invalid at byte",
                    pool.offset_of(descriptor),
                ));
            }
        })
    }

    #[inline]
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::OBJECT,
        }
    }

    /// Which load and store instructions move this type, if any do.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Top | Self::Half => None,
            Self::Int => Some(Kind::Int),
            Self::Long => Some(Kind::Long),
            Self::Float => Some(Kind::Float),
            Self::Double => Some(Kind::Double),
            _ => Some(Kind::Reference),
        }
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// Appends the one or two slots of a value of this type.
    #[inline]
    pub fn push_onto(self, slots: &mut Vec<Self>) {
        slots.push(self);
        if self.is_wide() {
            slots.push(Self::Half);
        }
    }

    /// What `aaload` gives for an array of this type.
    pub fn element(self, pool: &Pool) -> Result<Self, Malformed> {
        let name = match self {
            Self::Null => return Ok(Self::Null),
            Self::ArrayOf(class) => return Ok(Self::Class(class)),
            Self::Class(class) => pool.class_name(class)?,
            Self::Named { start, length } => &pool.bytes[start as usize..][..length.into()],
            _ => &[],
        };
        match name {
            [b'[', element @ ..] if element.len() > 1 => Self::of(element, pool),
            _ => Ok(Self::OBJECT),
        }
    }
}
