//! Access flags.

/// The access flags of a class or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access(pub u16);

impl Access {
    pub fn is_public(self) -> bool {
        self.0 & 0x0001 != 0
    }

    pub fn is_private(self) -> bool {
        self.0 & 0x0002 != 0
    }

    pub fn is_static(self) -> bool {
        self.0 & 0x0008 != 0
    }

    pub fn is_final(self) -> bool {
        self.0 & 0x0010 != 0
    }

    pub fn is_synchronized(self) -> bool {
        self.0 & 0x0020 != 0
    }

    pub fn is_bridge(self) -> bool {
        self.0 & 0x0040 != 0
    }

    pub fn is_native(self) -> bool {
        self.0 & 0x0100 != 0
    }

    pub fn is_interface(self) -> bool {
        self.0 & 0x0200 != 0
    }

    pub fn is_abstract(self) -> bool {
        self.0 & 0x0400 != 0
    }

    pub fn is_synthetic(self) -> bool {
        self.0 & 0x1000 != 0
    }
}
