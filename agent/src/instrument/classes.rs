//! What the hooks need to know of a loaded class, found once and kept under a tag on the class.
//! A tag does not keep its class from being unloaded.

use std::sync::OnceLock;

use tracecast_trace::{MethodId, TextId};

use super::methods::{self, MethodName};
use crate::jvm::{Env, Object, Tag};
use crate::record::texts;

pub struct Facts {
    /// With dots, and for a lambda without the address that makes it differ from run to run.
    pub name: String,
    pub superclass: Option<&'static Facts>,
    interfaces: Vec<&'static Facts>,
    text: OnceLock<TextId>,
    run: OnceLock<Option<MethodId>>,
}

static FACTS: boxcar::Vec<Facts> = boxcar::Vec::new();

/// `None` for a class that has not been linked, which no object can be of.
pub fn facts(env: Env<'_>, class: &Object) -> Option<&'static Facts> {
    let tools = env.tools();
    if let Some(Tag::Class(index)) = tools.tag(class) {
        return FACTS.get(index as usize);
    }
    let mut name = tools.class_name(class)?;
    if let Some(at) = name.find("$$Lambda") {
        name.truncate(at + "$$Lambda".len());
    }
    let interfaces = tools.interfaces(env, class)?.iter().filter_map(|it| facts(env, it)).collect();
    let superclass = env.superclass(class).and_then(|parent| facts(env, &parent));
    let index = FACTS.push(Facts {
        name,
        superclass,
        interfaces,
        text: OnceLock::new(),
        run: OnceLock::new(),
    });
    tools.set_tag(class, Tag::Class(index as u32));
    FACTS.get(index)
}

pub fn facts_of_object(env: Env<'_>, object: &Object) -> Option<&'static Facts> {
    facts(env, &*env.class_of(object)?)
}

impl Facts {
    /// Whether the name of the class, or of any of its supertypes, passes the test.
    pub fn is_a(&self, test: &impl Fn(&str) -> bool) -> bool {
        test(&self.name)
            || self.superclass.iter().chain(&self.interfaces).any(|parent| parent.is_a(test))
    }

    pub fn text(&self) -> TextId {
        *self.text.get_or_init(|| texts::SYMBOLS.id(&self.name))
    }

    /// The call that stands for running a task or a thread of this class.
    pub fn run_method(&self) -> Option<MethodId> {
        let name = || MethodName {
            class: self.name.clone(),
            name: "run".into(),
            descriptor: "()V".into(),
        };
        *self.run.get_or_init(|| methods::id(&name(), None))
    }
}
