//! The constants that are appended to a class's pool.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::SkipReason;
use crate::bytes::Put;
use crate::flow::Known;
use crate::names::encode_name;
use crate::view::pool::{self, Pool};

/// The probe class's static methods.
#[derive(Clone, Copy, Debug)]
pub enum Probe {
    Enter,
    Exit,
    EnterUntimed,
    ExitUntimed,
    Thrown,
    Caught,
    Executed,
    EnterHook,
    EnterAlways,
    ExitHook,
    ThrownHook,
    Locked,
    Unlocking,
    Sleeping,
    Woke,
}

impl Probe {
    const COUNT: usize = Self::Woke as usize + 1;

    fn name_and_descriptor(self) -> (&'static [u8], &'static [u8]) {
        const HOOK_ENTRY: &[u8] = b"(ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)I";
        match self {
            Self::Enter => (b"enter", b"(I)I"),
            Self::Exit => (b"exit", b"(I)V"),
            Self::EnterUntimed => (b"enterUntimed", b"(I)I"),
            Self::ExitUntimed => (b"exitUntimed", b"(I)V"),
            Self::Thrown => (b"thrown", b"(I)V"),
            Self::Caught => (b"caught", b"(I)V"),
            Self::Executed => (b"executed", b"(JI)V"),
            Self::EnterHook => (b"enterHook", HOOK_ENTRY),
            Self::EnterAlways => (b"enterAlways", HOOK_ENTRY),
            Self::ExitHook => (
                b"exitHook",
                b"(Ljava/lang/Object;IILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)V",
            ),
            Self::ThrownHook => (
                b"thrownHook",
                b"(Ljava/lang/Throwable;IILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)V",
            ),
            Self::Locked => (b"locked", b"(Ljava/lang/Object;)V"),
            Self::Unlocking => (b"unlocking", b"(Ljava/lang/Object;)V"),
            Self::Sleeping => (b"sleeping", b"()V"),
            Self::Woke => (b"woke", b"()V"),
        }
    }
}

/// New entries, each made when it is first needed. The old entries keep their indexes.
#[derive(Debug)]
pub struct Constants<'a> {
    /// The pool's count with the new entries.
    count: u16,
    bytes: Vec<u8>,
    probe_class: &'a str,
    probes: [Option<u16>; Probe::COUNT],
    known: [Option<u16>; Known::COUNT],
    stack_map_name: Option<u16>,
    texts: FxHashMap<Cow<'a, [u8]>, u16>,
    /// Class entries by the index of their name.
    classes: FxHashMap<u16, u16>,
}

impl<'a> Constants<'a> {
    pub fn new(pool: &Pool, probe_class: &'a str) -> Self {
        Self {
            count: pool.count(),
            bytes: Vec::with_capacity(512),
            probe_class,
            probes: [None; Probe::COUNT],
            known: [None; Known::COUNT],
            stack_map_name: None,
            texts: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            classes: FxHashMap::with_capacity_and_hasher(14, Default::default()),
        }
    }

    #[inline]
    pub fn probe(&mut self, probe: Probe) -> Result<u16, SkipReason> {
        if let Some(index) = self.probes[probe as usize] {
            return Ok(index);
        }
        let class = self.class(encode_name(self.probe_class))?;
        let (name, descriptor) = probe.name_and_descriptor();
        let (name, descriptor) = (self.utf8(name)?, self.utf8(descriptor)?);
        let pair = self.append(pool::NAME_AND_TYPE, &[name, descriptor])?;
        let index = self.append(pool::METHOD, &[class, pair])?;
        self.probes[probe as usize] = Some(index);
        Ok(index)
    }

    #[inline]
    pub fn known(&mut self, class: Known) -> Result<u16, SkipReason> {
        let index = self.known[class as usize].map_or_else(|| self.class(class.name()), Ok)?;
        Ok(*self.known[class as usize].insert(index))
    }

    pub fn stack_map_name(&mut self) -> Result<u16, SkipReason> {
        let index = self.stack_map_name.map_or_else(|| self.utf8(b"StackMapTable"), Ok)?;
        Ok(*self.stack_map_name.insert(index))
    }

    /// The class file that has the extended pool, followed by `rest`.
    pub fn into_class(self, pool: &Pool, rest: &[u8]) -> Vec<u8> {
        let mut class = [&pool.bytes[..pool.end], &self.bytes, rest].concat();
        class.set_u16(Pool::START, self.count);
        class
    }

    pub fn utf8(&mut self, text: impl Into<Cow<'a, [u8]>>) -> Result<u16, SkipReason> {
        let text = text.into();
        if let Some(&index) = self.texts.get(&*text) {
            return Ok(index);
        }
        let length = u16::try_from(text.len()).map_err(|_| SkipReason::PoolFull)?;
        let index = self.append(pool::UTF8, &[length])?;
        self.bytes.extend_from_slice(&text);
        self.texts.insert(text, index);
        Ok(index)
    }

    pub fn class(&mut self, name: impl Into<Cow<'a, [u8]>>) -> Result<u16, SkipReason> {
        let name = self.utf8(name)?;
        if let Some(&index) = self.classes.get(&name) {
            return Ok(index);
        }
        let index = self.append(pool::CLASS, &[name])?;
        self.classes.insert(name, index);
        Ok(index)
    }

    /// A reference to a method, from the indexes of its parts.
    pub fn method(&mut self, class: u16, name: u16, descriptor: u16) -> Result<u16, SkipReason> {
        let pair = self.append(pool::NAME_AND_TYPE, &[name, descriptor])?;
        self.append(pool::METHOD, &[class, pair])
    }

    pub fn integer(&mut self, value: i32) -> Result<u16, SkipReason> {
        self.append(pool::INTEGER, &[(value >> 16) as u16, value as u16])
    }

    fn append(&mut self, tag: u8, words: &[u16]) -> Result<u16, SkipReason> {
        let index = self.count;
        self.count = index.checked_add(1).ok_or(SkipReason::PoolFull)?;
        self.bytes.push(tag);
        words.iter().for_each(|&word| self.bytes.put_u16(word));
        Ok(index)
    }
}
