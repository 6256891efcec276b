//! The Java methods that `task=native` traces when nothing says which.
//!
//! Probes in all of the application's methods would slow its Java side alone, and so distort the very
//! share that is being measured. These few give the natives their place in a tree.

use rustc_hash::FxHashMap;
use tracecast_classfile::{ClassFile, Method};

/// Whether a thread's work begins here.
pub fn is_root(class: &ClassFile<'_>, method: &Method<'_>) -> bool {
    match (method.name, method.descriptor) {
        (b"main", b"([Ljava/lang/String;)V") => true,
        (b"run", b"()V") => class.super_name() == Some(b"java/lang/Thread"),
        _ => false,
    }
}

/// For each of the class's methods, whether it reaches one of the class's natives through calls
/// within the class.
pub fn leads_to_natives(class: &ClassFile<'_>) -> Vec<bool> {
    let methods = class.methods();
    let mut leads: Vec<bool> = methods.iter().map(|method| method.access.is_native()).collect();
    let mut reached: Vec<usize> = (0..methods.len()).filter(|&index| leads[index]).collect();
    if reached.is_empty() {
        return leads;
    }
    let mut callers = FxHashMap::<_, Vec<usize>>::default();
    for (index, method) in methods.iter().enumerate() {
        for callee in class.calls(method).filter(|callee| callee.class == class.name()) {
            callers.entry((callee.name, callee.descriptor)).or_default().push(index);
        }
    }
    while let Some(callee) = reached.pop().map(|index| &methods[index]) {
        for caller in callers.remove(&(callee.name, callee.descriptor)).unwrap_or_default() {
            leads[caller] = true;
            reached.push(caller);
        }
    }
    leads
}
