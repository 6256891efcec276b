//! HotSpot's description of its own data, which it exports for debuggers as `gHotSpotVMStructs`.
//!
//! Memory is reached through `/proc/self/mem`, so a wrong address gives `None` and cannot fault.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Tools;

/// More rows than any of its tables has.
const MOST_ROWS: u64 = 20_000;
/// No address is higher, so an offset can be added to one.
const USER_SPACE: u64 = 1 << 57;

pub struct VmStructs {
    memory: File,
    /// The handle of HotSpot's library, which is never closed.
    library: *mut c_void,
}

/// By class and name.
type Fields = FxHashMap<String, FxHashMap<String, Field>>;

struct Field {
    offset: u64,
    address: u64,
}

impl VmStructs {
    pub fn open(tools: Tools) -> Option<Self> {
        // SAFETY: JVMTI's table of functions lasts as long as the JVM, any address may be asked
        // about, and zeros are a valid `Dl_info`. With RTLD_NOLOAD nothing is loaded.
        let library = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            let function = (*(*tools.raw()).functions).GetVersionNumber?;
            (libc::dladdr(function as *const c_void, &raw mut info) != 0).then_some(())?;
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD)
        };
        let memory = File::open("/proc/self/mem").ok()?;
        (!library.is_null()).then_some(Self { memory, library })
    }

    /// The value of a static `bool` of a C++ class.
    pub fn switch(&self, class: &str, field: &str) -> Option<bool> {
        self.bytes(self.address(class, field)?).map(|[byte]| byte != 0)
    }

    /// The value of a `-XX:+` flag, experimental ones too. False if this JVM has no such flag.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.flag_address(name)?.map_or(Some(false), |at| self.bytes(at).map(|[byte]| byte != 0))
    }

    /// As `-XX:-NAME` would, for a flag that the JVM has not acted on yet.
    pub fn clear_flag(&self, name: &str) -> Option<()> {
        let memory = File::options().write(true).open("/proc/self/mem").ok()?;
        memory.write_all_at(&[0], self.flag_address(name)??).ok()
    }

    /// The inner `None` if this JVM has no such flag.
    fn flag_address(&self, name: &str) -> Option<Option<u64>> {
        let class =
            ["JVMFlag", "Flag"].into_iter().find(|it| self.address(it, "flags").is_some())?;
        let first = self.word(self.address(class, "flags")?)?;
        let count = self.word(self.address(class, "numFlags")?)?.min(MOST_ROWS);
        let size = self.size(class)?;
        let (name_at, value_at) = (self.offset(class, "_name")?, self.offset(class, "_addr")?);
        let mut flags = (0..count).map(|index| first + index * size);
        match flags.find(|flag| self.text(flag + name_at).is_some_and(|it| it == name)) {
            Some(flag) => self.word(flag + value_at).map(Some),
            None => Some(None),
        }
    }

    /// The beginnings of the options that the JVM was started with, wherever they came from.
    pub fn options(&self) -> Option<Vec<String>> {
        let first = self.word(self.address("Arguments", "_jvm_args_array")?)?;
        let count = u32::from_ne_bytes(self.bytes(self.address("Arguments", "_num_jvm_args")?)?);
        (0..u64::from(count).min(MOST_ROWS)).map(|index| self.text(first + index * 8)).collect()
    }

    /// Of a static field.
    pub fn address(&self, class: &str, field: &str) -> Option<u64> {
        self.fields().get(class)?.get(field).map(|it| it.address)
    }

    pub fn offset(&self, class: &str, field: &str) -> Option<u64> {
        self.fields().get(class)?.get(field).map(|it| it.offset)
    }

    pub fn size(&self, class: &str) -> Option<u64> {
        static SIZES: OnceLock<FxHashMap<String, u64>> = OnceLock::new();
        let read = || {
            let (name, size) = (self.column("Type", "TypeName")?, self.column("Type", "Size")?);
            let sized = |row| Some((self.text(row + name)?, self.word(row + size)?));
            Some(self.rows("Type")?.map_while(sized).collect())
        };
        SIZES.get_or_init(|| read().unwrap_or_default()).get(class).copied()
    }

    /// A pointer in the C++ object at `object`.
    pub fn word_of(&self, object: u64, class: &str, field: &str) -> Option<u64> {
        self.word(object.checked_add(self.offset(class, field)?)?).filter(|&it| it < USER_SPACE)
    }

    /// As [`Self::word_of`], for an `int` that is not negative.
    pub fn int_of(&self, object: u64, class: &str, field: &str) -> Option<u64> {
        let bytes = self.bytes(object.checked_add(self.offset(class, field)?)?)?;
        Some(u32::from_ne_bytes(bytes).into())
    }

    fn fields(&self) -> &Fields {
        static FIELDS: OnceLock<Fields> = OnceLock::new();
        let read = || {
            let columns = ["TypeName", "FieldName", "Offset", "Address"];
            let [class, name, offset, address] = columns.map(|it| self.column("Struct", it));
            let mut fields = Fields::default();
            for row in self.rows("Struct")? {
                // The last row has no names.
                let Some(class) = self.text(row + class?) else { break };
                let (offset, address) = (self.word(row + offset?)?, self.word(row + address?)?);
                let of_class = fields.entry(class).or_default();
                of_class.insert(self.text(row + name?)?, Field { offset, address });
            }
            Some(fields)
        };
        FIELDS.get_or_init(|| read().unwrap_or_default())
    }

    fn rows(&self, table: &str) -> Option<impl Iterator<Item = u64> + use<>> {
        let first = self.export(&format!("gHotSpotVM{table}s"))?;
        let stride = self.export(&format!("gHotSpotVM{table}EntryArrayStride"))?;
        Some((0..MOST_ROWS).map(move |index| first + index * stride))
    }

    fn column(&self, table: &str, column: &str) -> Option<u64> {
        self.export(&format!("gHotSpotVM{table}Entry{column}Offset"))
    }

    fn export(&self, name: &str) -> Option<u64> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open, and the name ends in a zero.
        self.word(unsafe { libc::dlsym(self.library, name.as_ptr()) } as u64)
    }

    /// `None` for more than `most` bytes.
    pub fn block(&self, address: u64, length: u64, most: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; Some(length).filter(|&it| it <= most)? as usize];
        self.memory.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn bytes<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.memory.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.bytes(address).map(u64::from_ne_bytes)
    }

    /// The beginning of the C string whose address is stored at `pointer`.
    fn text(&self, pointer: u64) -> Option<String> {
        let mut bytes = [0; 64];
        self.memory.read_at(&mut bytes[..63], self.word(pointer)?).ok()?;
        Some(CStr::from_bytes_until_nul(&bytes).ok()?.to_string_lossy().into_owned())
    }
}
