//! Service categories, and how a call's place in the tree decides its category and its wait.

use anyhow::Result;
use tracecast_control::hook::{Role, TIMER};
use tracecast_control::{CategoryRule, Rules, Wait, is_remote_category};

use super::Method;

/// The categories of Dinker and Schwetman's profiles, in their order.
const STANDARD: [&str; 7] =
    ["base", "lock", "bean-mgmt", "repl-prep", "db-prep", "repl-io", "db-io"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Category(u32);

impl Category {
    pub const BASE: Self = Self(0);
    pub const LOCK: Self = Self(1);
    pub const REPL_PREP: Self = Self(3);
    pub const DB_PREP: Self = Self(4);
    pub const REPL_IO: Self = Self(5);
    pub const DB_IO: Self = Self(6);
}

/// What the rules say of a method, wherever it is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Service {
    pub category: Category,
    /// Its callees belong to its category too, and are not counted.
    pub inclusive: bool,
    pub wait: Option<Wait>,
}

#[derive(Debug, Default)]
pub struct Categories {
    names: Vec<String>,
    /// How many are shown even where no call has them: the standard ones, then the user's.
    declared: usize,
    built_in: Rules,
}

impl Categories {
    pub(super) fn new(rules: &Rules) -> Result<Self> {
        let built_in = Rules::from_toml(include_str!("categories.toml"), "categories.toml")?;
        let mut categories =
            Self { names: STANDARD.map(str::to_owned).into(), declared: 0, built_in };
        for rule in &rules.categories {
            categories.intern(&rule.name);
        }
        Ok(Self { declared: categories.names.len(), ..categories })
    }

    pub fn name(&self, category: Category) -> &str {
        &self.names[category.0 as usize]
    }

    /// The categories that every profile lists.
    pub fn declared(&self) -> impl Iterator<Item = Category> + use<> {
        (0..self.declared as u32).map(Category)
    }

    /// By the user's rule, else by the method's hook, else by a built-in rule.
    pub(super) fn service(
        &mut self,
        rules: &Rules,
        class: &str,
        method: &str,
        hooked: Option<&str>,
    ) -> Service {
        let of_rule = |rule: &CategoryRule| (rule.name.clone(), rule.inclusive, rule.wait);
        let found = (rules.category_of(class, method).map(of_rule))
            .or_else(|| hooked.map(|name| (name.to_owned(), is_remote_category(name), None)))
            .or_else(|| self.built_in.category_of(class, method).map(of_rule));
        let Some((name, inclusive, wait)) = found else { return Service::default() };
        let category = self.intern(&name);
        let usual_wait = match category {
            Category::LOCK => Some(Wait::Lock),
            Category::DB_PREP | Category::DB_IO => Some(Wait::Database),
            Category::REPL_PREP | Category::REPL_IO => Some(Wait::Replication),
            _ if hooked == Some(TIMER) && name == TIMER => Some(Wait::Sleep),
            _ => is_remote_category(&name).then_some(Wait::Remote),
        };
        Service { category, inclusive, wait: wait.or(usual_wait) }
    }

    fn intern(&mut self, name: &str) -> Category {
        let known = self.names.iter().position(|known| known.eq_ignore_ascii_case(name));
        Category(known.unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        }) as u32)
    }
}

/// What a call is, given the calls around it on its own thread. The default is outside any call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub category: Category,
    /// It is part of an outer call of an inclusive category, and is not counted.
    pub absorbed: bool,
    /// What its time off the CPU is spent on, unless a note says otherwise.
    pub wait: Option<Wait>,
    /// It is, or is inside, a request to a pool for a connection, and is not opening one.
    pub borrowing: bool,
    /// It is, or is inside, a call of `repl-prep`.
    pub replicating: bool,
    inclusive: bool,
}

impl Method {
    /// It gets its connection from the database, and not from a pool.
    pub fn opens_connection(&self) -> bool {
        self.role == Some(Role::Borrow) && self.service.category == Category::DB_IO
    }
}

impl Scope {
    /// The scope of a call of `method` from this one.
    pub fn enter(self, method: &Method) -> Self {
        let Service { category, inclusive, wait } = method.service;
        let borrows = matches!(method.role, Some(Role::Borrow | Role::Acquire));
        let borrowing = (self.borrowing || borrows) && !method.opens_connection();
        let wait = wait.or(method.role.is_some_and(Role::is_jdbc).then_some(Wait::Database));
        let (category, wait) = match (self.replicating, category, wait) {
            (true, Category::DB_PREP, _) => (Category::REPL_PREP, Some(Wait::Replication)),
            (true, Category::DB_IO, _) => (Category::REPL_IO, Some(Wait::Replication)),
            (true, _, Some(Wait::Database)) => (category, Some(Wait::Replication)),
            _ => (category, wait),
        };
        let replicating = self.replicating || category == Category::REPL_PREP;
        if self.inclusive {
            return Self {
                absorbed: true,
                wait: self.wait.or(wait),
                borrowing,
                replicating,
                ..self
            };
        }
        Self {
            category,
            absorbed: false,
            wait: wait.or(self.wait),
            borrowing,
            replicating,
            inclusive,
        }
    }
}
