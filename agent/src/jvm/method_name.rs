//! A method's name, which is the same in every loader and every version of its class.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodName {
    /// With dots.
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

impl MethodName {
    pub fn of(class: &str, method: &tracecast_classfile::Method<'_>) -> Self {
        let text = |name| tracecast_classfile::decode_name(name).into_owned();
        Self { class: class.into(), name: text(method.name), descriptor: text(method.descriptor) }
    }
}
