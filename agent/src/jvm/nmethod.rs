//! Reads which methods a compiler has inlined into a piece of compiled code, an *nmethod*.
//!
//! JVMTI tells that only of all compiled code at once, under the code cache's lock. So this reads
//! HotSpot's memory, as its debugger does. The code may be freed meanwhile: every length is bounded,
//! and what does not fit together gives `None`.

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_classfile::decode_name;

use super::stacks::MethodKey;
use super::vm_structs::VmStructs;
use super::{Env, Local, MethodName, Tools};

/// No section of an nmethod is longer, nor is a walk back through the map of segments.
const LONGEST: u64 = 1 << 20;
const DEEPEST_INLINING: usize = 128;
const FREE_SEGMENT: u8 = 0xff;
const C2_LEVEL: u8 = 4;
/// Only so many entries of the metadata are searched for classes.
const MOST_METADATA: usize = 48;

/// The address of HotSpot's `Method`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RawMethod(pub u64);

/// One copy of a method in the compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub method: RawMethod,
    /// The scope that calls it, which comes earlier, and the instruction of that call.
    pub caller: Option<(usize, usize)>,
}

pub struct Nmethod {
    /// The first is the method that was compiled.
    pub scopes: Vec<Scope>,
    /// The scope and the instruction at the address. The poll at a return has none.
    pub place: Option<(usize, usize)>,
    /// The places at which it calls Java code. `None` unless C2 compiled it.
    pub calls: Option<FxHashSet<(usize, usize)>>,
    /// Some of the classes that it refers to.
    pub classes: Vec<String>,
}

pub struct CodeCache {
    vm: VmStructs,
    java_version: u32,
}

/// The addresses of an nmethod's parts.
struct Sections {
    method: u64,
    code: u64,
    metadata: (u64, u64),
    /// Of exceptions. Only C2 has an entry there for every call.
    handlers: Option<(u64, u64)>,
    scopes: (u64, u64),
    places: (u64, u64),
}

impl CodeCache {
    pub fn open(tools: Tools) -> Option<Self> {
        Some(Self { vm: VmStructs::open(tools)?, java_version: tools.java_version() })
    }

    /// The address of the last poll in compiled code at which this `JavaThread` stopped.
    pub fn last_poll(&self, thread: u64) -> Option<u64> {
        self.vm.word_of(thread, "JavaThread", "_saved_exception_pc")
    }

    pub fn nmethod_at(&self, address: u64) -> Option<Nmethod> {
        let (vm, sections) = (&self.vm, self.sections(self.blob_at(address)?)?);
        let read = |(from, to): (u64, u64)| vm.block(from, to.checked_sub(from)?, LONGEST);
        let (stream, places) = (read(sections.scopes)?, read(sections.places)?);
        let root = Scope { method: RawMethod(sections.method), caller: None };
        let returns = sections.handlers.and_then(read).map(|it| return_offsets(&it));
        let (calls, classes) =
            (returns.as_ref().map(|_| FxHashSet::default()), self.classes(&sections));
        let mut found = Nmethod { scopes: vec![root], place: None, calls, classes };
        let mut indexes = FxHashMap::from_iter([(root, 0)]);
        let mut methods = FxHashMap::default();

        let columns = ["_pc_offset", "_scope_decode_offset"].map(|it| vm.offset("PcDesc", it));
        let columns = [columns[0]? as usize, columns[1]? as usize];
        for row in places.chunks_exact(vm.size("PcDesc")?.max(1) as usize) {
            let [pc, scope] =
                columns.map(|at| Some(u32::from_ne_bytes(*row.get(at..)?.first_chunk()?)));
            let mut place = None;
            for (index, bci) in self.frames(&stream, scope?)?.into_iter().rev() {
                let read = || vm.word(sections.metadata.0 + 8 * u64::from(index.checked_sub(1)?));
                let method = RawMethod((*methods.entry(index).or_insert_with(read))?);
                let scope = Scope { method, caller: place };
                (place.is_some() || scope == root).then_some(())?;
                let index = *indexes.entry(scope).or_insert_with(|| {
                    found.scopes.push(scope);
                    found.scopes.len() - 1
                });
                place = Some((index, bci));
            }
            if sections.code + u64::from(pc?) == address {
                found.place = place;
            }
            if let (Some(calls), Some(returns)) = (&mut found.calls, &returns) {
                calls.extend(place.filter(|_| pc.is_some_and(|it| returns.contains(&it))));
            }
        }
        Some(found)
    }

    /// The metadata are methods and classes. An object's first word tells its C++ class.
    fn classes(&self, &Sections { method, metadata: (from, to), .. }: &Sections) -> Vec<String> {
        let (vm, of_methods) = (&self.vm, self.vm.word(method));
        let entries = (from..to).step_by(8).take(MOST_METADATA).filter_map(|it| vm.word(it));
        entries
            .filter(|&it| vm.word(it) != of_methods)
            .filter_map(|it| self.class_name(it))
            .collect()
    }

    /// From the innermost: each method's number among the metadata, and its instruction.
    fn frames(&self, stream: &[u8], mut offset: u32) -> Option<Vec<(u32, usize)>> {
        let mut frames = Vec::new();
        while offset != 0 {
            (frames.len() < DEEPEST_INLINING).then_some(())?;
            let mut bytes = stream.get(offset as usize..)?.iter().copied();
            let mut next = || unsigned5(&mut bytes, self.java_version >= 20);
            offset = next()?;
            // Instructions are counted from the method's entry, which is -1.
            frames.push((next()?, next()?.saturating_sub(1) as usize));
        }
        Some(frames)
    }

    fn blob_at(&self, address: u64) -> Option<u64> {
        let vm = &self.vm;
        let bound = |heap: u64, space, end| {
            vm.word_of(heap + vm.offset("CodeHeap", space)?, "VirtualSpace", end)
        };
        let holds = |&heap: &u64| {
            (bound(heap, "_memory", "_low")..bound(heap, "_memory", "_high"))
                .contains(&Some(address))
        };
        let heap = self.heaps()?.into_iter().find(holds)?;
        let (low, map) = (bound(heap, "_memory", "_low")?, bound(heap, "_segmap", "_low")?);
        let shift = vm.int_of(heap, "CodeHeap", "_log2_segment_size")? as u32;
        let mut segment = (address - low).checked_shr(shift)?;
        // Each segment tells how far to go back, and a block's first one says 0.
        for _ in 0..LONGEST >> shift {
            match vm.bytes(map + segment)? {
                [0] => return Some(low + (segment << shift) + vm.size("HeapBlock")?),
                [FREE_SEGMENT] => break,
                [back] => segment = segment.checked_sub(back.into())?,
            }
        }
        None
    }

    fn heaps(&self) -> Option<Vec<u64>> {
        let vm = &self.vm;
        if let Some(only) = vm.address("CodeCache", "_heap") {
            return Some(vec![vm.word(only)?]);
        }
        let array = vm.word(vm.address("CodeCache", "_heaps")?)?;
        let count = ["GrowableArrayBase", "GenericGrowableArray"]
            .into_iter()
            .find_map(|class| vm.int_of(array, class, "_len"))?;
        let first = vm.word_of(array, "GrowableArray<int>", "_data")?;
        (0..count.min(8)).map(|index| vm.word(first + 8 * index)).collect()
    }

    fn sections(&self, blob: u64) -> Option<Sections> {
        const CLASSES: [&str; 3] = ["nmethod", "CompiledMethod", "CodeBlob"];
        let word = |field| CLASSES.iter().find_map(|class| self.vm.word_of(blob, class, field));
        let int = |field| CLASSES.iter().find_map(|class| self.vm.int_of(blob, class, field));
        let within = |field| Some(blob + int(field)?);
        let method = word("_method")?;
        let code = word("_code_begin").or_else(|| within("_code_offset"))?;
        let level =
            self.vm.offset("nmethod", "_comp_level").and_then(|at| self.vm.bytes(blob + at));
        let if_c2 = |from: Option<u64>, to| from.zip(to).filter(|_| level == Some([C2_LEVEL]));
        // Java 25 keeps the debugging information outside the code cache, and in another order.
        if let Some(fixed) = word("_immutable_data") {
            let scopes = fixed + int("_scopes_data_offset")?;
            let places = (fixed + int("_scopes_pcs_offset")?, scopes);
            let scopes = (scopes, fixed + int("_immutable_data_size")?);
            let changing = word("_mutable_data")?;
            let metadata = (
                changing + int("_relocation_size")?,
                changing + int("_mutable_data_size").unwrap_or(0),
            );
            let short = self.short(blob, "nmethod", "_handler_table_offset");
            let handlers = if_c2(short.map(|it| fixed + it), Some(places.0));
            return Some(Sections { method, code, metadata, handlers, scopes, places });
        }
        let places = (within("_scopes_pcs_offset")?, within("_dependencies_offset")?);
        let scopes = word("_scopes_data_begin").or_else(|| within("_scopes_data_offset"))?;
        let metadata = (within("_metadata_offset")?, scopes);
        let handlers = if_c2(within("_handler_table_offset"), within("_nul_chk_table_offset"));
        Some(Sections { method, code, metadata, handlers, scopes: (scopes, places.0), places })
    }

    /// How often the method's loops went round in one call, while it was interpreted.
    pub fn iterations(&self, method: RawMethod) -> Option<f64> {
        let counters = self.vm.word_of(method.0, "Method", "_method_counters")?;
        let flag_bits = if self.java_version < 15 { 3 } else { 1 };
        let count = |field| Some(self.vm.int_of(counters, "MethodCounters", field)? >> flag_bits);
        Some(count("_backedge_counter")? as f64 / count("_invocation_counter")?.max(1) as f64)
    }

    /// A method's id is the address of a pointer to it.
    pub fn method_of(&self, key: MethodKey) -> Option<RawMethod> {
        self.vm.word(key.0 as u64).map(RawMethod)
    }

    /// The same method as JVMTI knows it, through the loaders of these classes.
    pub fn key(
        &self,
        env: Env<'_>,
        method: RawMethod,
        neighbours: &[Local<'_>],
    ) -> Option<MethodKey> {
        env.tools().find_method(env, &self.name(method)?, neighbours)
    }

    pub fn name(&self, method: RawMethod) -> Option<MethodName> {
        let vm = &self.vm;
        let fixed = vm.word_of(method.0, "Method", "_constMethod")?;
        let pool = vm.word_of(fixed, "ConstMethod", "_constants")?;
        let constant = |field| {
            let index = self.short(fixed, "ConstMethod", field)?;
            self.text(vm.word(pool + vm.size("ConstantPool")? + 8 * index)?)
        };
        Some(MethodName {
            class: self.class_name(vm.word_of(pool, "ConstantPool", "_pool_holder")?)?,
            name: constant("_name_index")?,
            descriptor: constant("_signature_index")?,
        })
    }

    fn class_name(&self, class: u64) -> Option<String> {
        Some(self.text(self.vm.word_of(class, "Klass", "_name")?)?.replace('/', "."))
    }

    fn text(&self, symbol: u64) -> Option<String> {
        let length = self.short(symbol, "Symbol", "_length")?;
        let bytes = self.vm.block(symbol + self.vm.offset("Symbol", "_body")?, length, LONGEST)?;
        Some(decode_name(&bytes).into_owned())
    }

    fn short(&self, object: u64, class: &str, field: &str) -> Option<u64> {
        let address = object.checked_add(self.vm.offset(class, field)?)?;
        Some(u16::from_ne_bytes(self.vm.bytes(address)?).into())
    }
}

/// Where the calls of a table of handlers return to. Each has a row of three integers, which begins
/// with the number of rows that follow it.
fn return_offsets(table: &[u8]) -> FxHashSet<u32> {
    let (mut rows, mut offsets) = (table.as_chunks().0.as_chunks().0.iter(), FxHashSet::default());
    while let Some(&[count, offset, _]) = rows.next() {
        offsets.insert(u32::from_ne_bytes(offset));
        rows.by_ref().take(u32::from_ne_bytes(count) as usize).for_each(drop);
    }
    offsets
}

/// Pack200's coding of a number, in up to five bytes. From Java 20 on, no byte is 0.
fn unsigned5(bytes: &mut impl Iterator<Item = u8>, excludes_zero: bool) -> Option<u32> {
    const GOES_ON: u8 = 192;
    let mut sum = 0_u32;
    for place in 0..5 {
        let byte = bytes.next()?;
        sum = sum.wrapping_add(u32::from(byte.checked_sub(excludes_zero.into())?) << (6 * place));
        if byte < GOES_ON {
            break;
        }
    }
    Some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_ends_with_its_first_low_byte() {
        let read = |bytes: &[u8], is_new| unsigned5(&mut bytes.iter().copied(), is_new);
        assert_eq!([read(&[191, 7], false), read(&[191, 7], true)], [Some(191), Some(190)]);
        assert_eq!([read(&[200, 2], false), read(&[200, 2], true)], [Some(328), Some(263)]);
        assert_eq!([read(&[200], false), read(&[0], true)], [None, None]);
    }
}
