//! The shape of a call, as far as a calling convention cares.

/// How many of a method's parameters travel in each kind of register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// References too.
    pub integers: u16,
    pub floats: u16,
}

impl Signature {
    /// The descriptor is one that the JVM has accepted.
    pub fn of(descriptor: &str) -> Self {
        let mut signature = Self::default();
        let mut letters = descriptor.bytes().skip(1);
        while let Some(first) = letters.next().filter(|&letter| letter != b')') {
            match first {
                b'F' | b'D' => signature.floats += 1,
                _ => signature.integers += 1,
            }
            let element =
                if first == b'[' { letters.find(|&letter| letter != b'[') } else { Some(first) };
            if element == Some(b'L') {
                letters.find(|&letter| letter == b';');
            }
        }
        signature
    }

    /// With this many pointers before the method's own parameters.
    pub fn after(self, pointers: u16) -> Self {
        Self { integers: self.integers + pointers, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::Signature;

    #[test]
    fn arrays_and_class_names_hide_no_floats() {
        assert_eq!(Signature::of("()D"), Signature { integers: 0, floats: 0 });
        let mixed = Signature::of("(F[D[[LF;La/)D;JDZ)F");
        assert_eq!(mixed, Signature { integers: 5, floats: 2 });
    }
}
