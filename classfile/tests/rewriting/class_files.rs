//! Finds the class files in folders and jars.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

/// The classes at a path, which may be a class file, a jar or a folder of either. Module
/// descriptors and a jar's variants for other Java versions are left out.
pub fn read(path: &Path) -> io::Result<Vec<Vec<u8>>> {
    let is_class = |name: &str| {
        name.ends_with(".class")
            && !name.ends_with("module-info.class")
            && !name.starts_with("META-INF/")
    };
    let mut classes = Vec::new();
    if fs::metadata(path)?.is_dir() {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            classes.extend(read(&entry.path())?);
        }
    } else if path.extension().is_some_and(|extension| extension == "jar") {
        let mut jar = zip::ZipArchive::new(BufReader::new(File::open(path)?))?;
        for nth in 0..jar.len() {
            let mut entry = jar.by_index(nth)?;
            if is_class(&String::from_utf8_lossy(entry.name_raw())) {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                classes.push(bytes);
            }
        }
    } else if is_class(&path.to_string_lossy()) {
        classes.push(fs::read(path)?);
    }
    Ok(classes)
}
