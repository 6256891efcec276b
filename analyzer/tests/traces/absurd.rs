//! Makes a value of any type in a trace, with fields that no agent would write.
//!
//! It poses as a format that serde reads from, so a field that is added later is covered too.

use serde::de::value::Error;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, SeqAccess,
    VariantAccess, Visitor,
};

/// Those that mean something as a role, a category, a setting, a metric or a thread, and others.
const WORDS: &str = "|entry|jdbc-execute|pool-borrow|db-io|lock|repl-prep|phase|timing|sampled|task|\
    program|bytecodes|on|rotate|cycles|instructions|x_ns|C2 CompilerThre|doGet|app.A|<init>|\
    [[|[Lé|(|()V|::|..|\0\u{1b}[2J\n|\"'<=;|𝄞é漢|[[transaction]]";
const FRACTIONS: [f64; 9] = [0.0, 0.5, 30.0, -1.0, 1e-300, 9e8, f64::MAX, f64::INFINITY, f64::NAN];

/// Its state is that of a linear congruential generator.
pub struct Absurd(pub u64);

impl Absurd {
    pub fn make<T: DeserializeOwned>(&mut self) -> T {
        T::deserialize(self).unwrap()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * limit as u64) >> 32) as usize
    }

    /// Half are so small that ids meet.
    pub fn number(&mut self) -> u64 {
        match self.below(8) {
            0..4 => self.below(4) as u64,
            4 => self.below(1 << 29) as u64,
            5 => 1 << self.below(64),
            6 => u64::MAX >> self.below(64),
            _ => u64::MAX,
        }
    }

    fn word(&mut self) -> String {
        let words = Vec::from_iter(WORDS.split('|'));
        let times = if self.below(40) == 0 { 3000 } else { 1 };
        words[self.below(words.len())].repeat(times)
    }
}

macro_rules! answer {
    ($($method:ident($($unused:ty),*) |$absurd:ident, $visitor:ident| $body:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* $visitor: V) -> Result<V::Value, Error> {
            let $absurd = self;
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Absurd {
    type Error = Error;

    answer! {
        deserialize_any() |it, to| to.visit_u64(it.number());
        deserialize_u32() |it, to| to.visit_u32(it.number() as u32);
        deserialize_u16() |it, to| to.visit_u16(it.number() as u16);
        deserialize_u8() |it, to| to.visit_u8(it.number() as u8);
        deserialize_bool() |it, to| to.visit_bool(it.below(2) == 0);
        deserialize_f64() |it, to| to.visit_f64(FRACTIONS[it.below(FRACTIONS.len())]);
        deserialize_string() |it, to| to.visit_string(it.word());
        deserialize_option() |it, to| if it.below(4) == 0 { to.visit_none() } else { to.visit_some(it) };
        deserialize_newtype_struct(&str) |it, to| to.visit_newtype_struct(it);
        deserialize_seq() |it, to| to.visit_seq(Choices(it.below(5), it));
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, to: V) -> Result<V::Value, Error> {
        to.visit_seq(Choices(length, self))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        to: V,
    ) -> Result<V::Value, Error> {
        to.visit_seq(Choices(fields.len(), self))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        to: V,
    ) -> Result<V::Value, Error> {
        to.visit_enum(Choices(variants.len(), self))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u64 f32 char str bytes byte_buf unit unit_struct tuple_struct map identifier
        ignored_any
    }
}

/// So many items to make, or variants to choose from.
struct Choices<'a>(usize, &'a mut Absurd);

impl<'de> SeqAccess<'de> for Choices<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let Some(left) = self.0.checked_sub(1) else { return Ok(None) };
        self.0 = left;
        seed.deserialize(&mut *self.1).map(Some)
    }
}

impl<'de> EnumAccess<'de> for Choices<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self), Error> {
        let variant = self.1.below(self.0) as u32;
        seed.deserialize(variant.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> VariantAccess<'de> for Choices<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self.1)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, to: V) -> Result<V::Value, Error> {
        self.1.deserialize_tuple(length, to)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], to: V) -> Result<V::Value, Error> {
        self.1.deserialize_tuple(fields.len(), to)
    }
}
