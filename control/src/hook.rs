//! Hooks: the methods that the agent finds by their supertype, and what each means to it.

pub mod chain;
mod reading;

use std::fmt;

use serde::Deserialize;

use self::chain::{Chain, Start};
pub use self::reading::Reading;

/// The category of a hand-off to a timer. The wait for that is a sleep.
pub const TIMER: &str = "timer";

/// The built-in rows. A `[[hook]]` row in a settings file has the same form, and comes before these.
const BUILT_IN: &str = concat!(
    include_str!("hooks/entry_points.toml"),
    include_str!("hooks/hand_offs.toml"),
    include_str!("hooks/netty.toml"),
    include_str!("hooks/reactor.toml"),
    include_str!("hooks/vertx.toml"),
    include_str!("hooks/on_netty.toml"),
    include_str!("hooks/locks.toml"),
    include_str!("hooks/jdbc.toml"),
    include_str!("hooks/http_clients.toml"),
    include_str!("hooks/async_clients.toml"),
    include_str!("hooks/io.toml"),
    include_str!("hooks/pools.toml"),
    include_str!("hooks/replication.toml"),
    include_str!("hooks/undertow.toml"),
    include_str!("hooks/jetty.toml"),
    include_str!("hooks/helidon.toml"),
    include_str!("hooks/grpc.toml"),
    include_str!("hooks/consumers.toml"),
    include_str!("hooks/jobs.toml"),
);

/// One row of the hook table, built in (`hooks/`) or from a settings file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Row")]
pub struct Hook {
    /// The receiver must be an instance of one of these classes or interfaces. A static method
    /// must be declared in one.
    pub types: Vec<String>,
    /// Or its class must bear one of these annotations. Then the public instance methods count.
    pub annotations: Vec<String>,
    /// Method names, in which `*` matches any run of characters.
    pub methods: Vec<String>,
    /// The method's descriptor, likewise.
    pub descriptor: String,
    pub role: Role,
    /// The service category of the calls, such as `db-io`.
    pub category: Option<String>,
    /// The positions of the arguments that the role reads, from 0.
    pub arguments: [Option<u8>; 2],
    pub scope: Scope,
    /// Its chains. All the rows of a method that have them act on a call; of the others, the first.
    pub reading: Option<Box<Reading>>,
}

/// Which classes are searched for a hook's methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The named types, and every class outside the JDK.
    #[default]
    Any,
    /// The application's own, so that a container's adapter does not stand in for its code.
    Application,
    /// Only the named classes, whose names may hold `*`. That spares a common name, such as `run`
    /// or `invoke`, a probe in every class that uses it.
    Declared,
}

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident $name:literal,)*) => {
        /// What the agent does at a hooked call.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
        pub enum Role {
            $($(#[$doc])* #[serde(rename = $name)] $role,)*
        }

        impl Role {
            /// The name in settings files and traces.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$role => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$role),)*
                    _ => None,
                }
            }
        }
    };
}

roles! {
    /// Records the call, with its category.
    Call "call",
    /// Starts a request named `Class::method`. Inside a request it is a called transaction.
    Entry "entry",
    /// Starts an HTTP request. Reads a `ServletRequest` and a `ServletResponse`.
    Servlet "servlet",
    /// Starts an HTTP request. Reads an `HttpExchange`.
    HttpExchange "http-exchange",
    /// Starts an HTTP request. Reads Helidon's request and response.
    Helidon "helidon",
    /// As `begin` with no key, for work that a clock starts and not a client.
    Job "job",
    /// Starts a job if its `key`, a task, is the application's. With no key, it tells of that job's error.
    PeriodicTask "periodic-task",
    /// Ends a Kafka consumer's request, and starts the next if it returns `ConsumerRecords`.
    KafkaPoll "kafka-poll",
    /// Returns the next of those records, which is then a request of its own.
    KafkaRecord "kafka-record",
    /// Starts a request for the `ConsumerRecords` in its argument.
    KafkaBatch "kafka-batch",
    /// Starts a request named after the receiver's class and a string argument, the operation.
    Operation "operation",
    /// Starts a request that counts only if a `names-target` call names it.
    Dispatch "dispatch",
    /// Names that request after an object and a `java.lang.reflect.Method`.
    NamesTarget "names-target",
    /// Calls a listener, which may be a lambda: each outermost traced call in it is a request.
    Callback "callback",
    /// Tells of the exception in its argument, by which the request fails.
    Fails "fails",
    /// Names the request after the route that Spring matched. Reads an `HttpServletRequest`.
    SpringRoute "spring-route",
    /// Names the request after the route that Jersey matched. Reads a `ContainerRequest`.
    JerseyRoute "jersey-route",
    /// Returns the `AsyncContext` by which a request outlives its entry point.
    AsyncStart "async-start",
    /// Completes the request of the receiver, an `AsyncContext`.
    AsyncEnd "async-end",
    /// Answers the request of the receiver, an `HttpExchange`, after its handler has returned.
    ExchangeEnd "exchange-end",
    /// Starts a request. With a `key` or a `connection` it lasts until an `end`.
    Begin "begin",
    /// Works for the request of a key.
    Resume "resume",
    /// Only reads facts, such as the route.
    Describe "describe",
    /// Gives a request one more key.
    Link "link",
    /// Hands the last of its oldest request's response to a connection.
    Answer "answer",
    /// Ends the request of a key, or those of a connection that have had their `answer`.
    End "end",
    /// Ends the request of a key, or all of a connection, because the client has gone.
    Abort "abort",
    /// Writes to a socket. A request that ends meanwhile was answered when the call began.
    Flush "flush",
    /// Makes the `key`, a subscriber, stand for the `owner`, a stream that a root has returned.
    Subscribe "subscribe",
    /// Ends the request whose root has returned the `key`.
    Complete "complete",
    /// Gives a task to another thread. Here and below, the task is the argument, or else the receiver.
    HandOff "hand-off",
    /// Starts a thread, which is the task.
    StartThread "start-thread",
    /// Runs a task that was handed off.
    RunTask "run-task",
    /// Tries to run one, and may be called for it again.
    RunStage "run-stage",
    /// Comes before a task is run, where the running itself cannot be hooked.
    BeforeTask "before-task",
    /// Comes after it.
    AfterTask "after-task",
    /// Cancels a task.
    CancelTask "cancel-task",
    /// Takes back a task that this request has handed off, as when it is rejected.
    TakeBack "take-back",
    /// Prepares a JDBC statement from the SQL in its argument.
    Prepare "jdbc-prepare",
    /// Runs a JDBC statement: the SQL in its argument, or else the receiver's.
    Execute "jdbc-execute",
    /// Adds the SQL in its argument to the batch of the receiver, a JDBC statement.
    AddBatch "jdbc-batch",
    /// Moves to a result's next row.
    Fetch "jdbc-fetch",
    /// Commits or rolls back.
    Commit "jdbc-commit",
    /// Any other JDBC call.
    Jdbc "jdbc",
    /// Takes a connection from the receiver, a pool.
    Borrow "pool-borrow",
    /// Gives the receiver, a connection, back.
    GiveBack "pool-return",
    /// Takes something, the key, from any other pool.
    Acquire "acquire",
    /// Gives it back.
    Release "release",
    /// Begins an asynchronous call to a server, which is known by the key.
    RemoteSend "remote-send",
    /// Gives that call its place in its client's pool.
    RemoteGrant "remote-grant",
    /// Ends that call, with an answer or a failure.
    RemoteAnswer "remote-answer",
    /// May wait for a socket: the receiver, or one that connects to the address in its argument.
    Socket "socket",
    /// The same for a write, which seldom waits, and so is timed only in requests that keep their calls.
    SocketWrite "socket-write",
    /// May wait for the receiver, a file.
    File "file",
    /// Takes the receiver, a `java.util.concurrent` lock.
    Lock "lock",
    /// Releases it.
    Unlock "unlock",
    /// Lets go of a lock to wait for the receiver, one of its conditions.
    Await "await",
    /// Parks the thread, blocked by the argument.
    Park "park",
    /// Sleeps.
    Sleep "sleep",
    /// Shows that the thread's wait is over.
    Awake "awake",
}

impl Role {
    /// Whether a call in this role can start a request.
    pub fn starts_requests(self) -> bool {
        use Role::*;
        matches!(self, Entry | Servlet | HttpExchange | Operation | Dispatch | Begin)
            || matches!(self, Helidon | KafkaPoll | KafkaBatch)
            || self.is_periodic()
    }

    /// Whether the requests that it starts are jobs, which run at their own period whatever the load.
    pub fn is_periodic(self) -> bool {
        matches!(self, Self::Job | Self::PeriodicTask)
    }

    /// Whether its rows always read by chains.
    pub fn reads_chains(self) -> bool {
        use Role::*;
        matches!(
            self,
            Begin | Resume | Describe | Link | Answer | End | Abort | Subscribe | Complete
        ) || self.is_pool_or_client()
            || self.is_periodic()
    }

    /// Whether its rows describe a pool or an asynchronous client.
    pub fn is_pool_or_client(self) -> bool {
        use Role::*;
        matches!(self, Acquire | Release | RemoteSend | RemoteGrant | RemoteAnswer)
    }

    /// Whether the agent must see such a call on a thread that is in no request.
    pub fn acts_outside_requests(self) -> bool {
        use Role::*;
        self.starts_requests()
            || matches!(
                self,
                Callback
                    | Prepare
                    | AsyncEnd
                    | ExchangeEnd
                    | RunTask
                    | RunStage
                    | BeforeTask
                    | CancelTask
                    | Flush
            )
    }

    /// Whether the agent must see such a call in a request that keeps no calls: it bears on the
    /// request's name, its end or its other threads, or may be what makes the request long.
    pub fn acts_when_unsampled(self) -> bool {
        use Role::*;
        let is_lock = matches!(self, Lock | Unlock | Await);
        self.acts_outside_requests()
            || self.links_threads() && !is_lock
            || matches!(self, NamesTarget | Fails | SpringRoute | JerseyRoute | AsyncStart)
            || self == KafkaRecord
            || self.may_wait_long()
            || matches!(self, Socket | File | Awake)
            || self.reads_chains()
    }

    /// Whether a request that keeps no calls keeps such a call if it took long. Fetching is left
    /// out, since its hook runs for every row: the socket's hook sees its long waits.
    pub fn may_wait_long(self) -> bool {
        matches!(self, Self::Execute | Self::Commit | Self::Borrow | Self::Park | Self::Sleep)
    }

    /// Whether it serves only to relate one thread's work to another's.
    pub fn links_threads(self) -> bool {
        use Role::*;
        matches!(
            self,
            HandOff
                | StartThread
                | RunTask
                | RunStage
                | BeforeTask
                | AfterTask
                | CancelTask
                | TakeBack
                | Link
                | Resume
                | Lock
                | Unlock
                | Await
        )
    }

    /// Whether it is a JDBC call. Of the layers that one passes through, only the outermost is traced.
    pub fn is_jdbc(self) -> bool {
        use Role::*;
        matches!(self, Prepare | Execute | Fetch | Commit | Jdbc | Borrow | GiveBack)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Hook {
    /// What a method that `root` names is to the agent.
    pub fn entry() -> Self {
        let (types, annotations, methods, category, arguments, scope) = Default::default();
        Self {
            types,
            annotations,
            methods,
            descriptor: "*".into(),
            role: Role::Entry,
            category,
            arguments,
            scope,
            reading: None,
        }
    }

    /// Whether the task of a hand-off is an argument, and so the receiver is its executor.
    pub fn gives_to_executor(&self) -> bool {
        let is_argument =
            |it: &Chain| matches!(it.start, Start::Argument(_)) && it.steps.is_empty();
        match &self.reading {
            Some(reading) => self.category.is_none() && reading.key.iter().all(is_argument),
            None => self.arguments[0].is_some(),
        }
    }

    /// Whether the agent must see such a call on a thread that is in no request.
    pub fn acts_outside_requests(&self) -> bool {
        match (self.role, &self.reading) {
            (role, _) if role.acts_outside_requests() => true,
            // Other code may give an executor the very object that a request gives it.
            (Role::HandOff, _) => self.gives_to_executor(),
            (Role::Acquire | Role::Release | Role::RemoteSend, _) => false,
            (Role::Link, Some(reading)) => {
                !reading.owner.is_empty() || !reading.connection.is_empty()
            }
            (_, reading) => reading.as_ref().is_some_and(|reading| reading.looks_up()),
        }
    }

    /// The rows that need no settings file.
    pub fn built_in() -> Result<Vec<Self>, toml::de::Error> {
        Self::parse(BUILT_IN)
    }

    /// Those that only a session which [awaits results](crate::Settings::awaits_results) needs.
    pub fn for_results() -> Result<Vec<Self>, toml::de::Error> {
        Self::parse(include_str!("hooks/results.toml"))
    }

    fn parse(table: &str) -> Result<Vec<Self>, toml::de::Error> {
        #[derive(Deserialize)]
        struct Table {
            hook: Vec<Hook>,
        }
        toml::from_str::<Table>(table).map(|table| table.hook)
    }
}

/// A row as it is typed.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Row {
    #[serde(rename = "type")]
    types: Names,
    annotation: Names,
    method: Names,
    descriptor: Option<String>,
    role: Option<Role>,
    category: Option<String>,
    arguments: Vec<u8>,
    scope: Scope,
    at: Option<String>,
    on_top: bool,
    when: Names,
    unless: Names,
    key: Names,
    connection: Names,
    owner: Names,
    verb: Names,
    path: Names,
    scheme: Names,
    trace_parent: Names,
    route: Names,
    name: Names,
    status: Names,
    error: Names,
    peer: Names,
    pool: Names,
    per: Names,
    size: Names,
    free: Names,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name in quotes, or a list of them")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Names {
    fn list(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }

    fn into_list(self) -> Vec<String> {
        self.list()
            .iter()
            .map(|name| name.trim().trim_start_matches('@').replace('/', "."))
            .collect()
    }
}

impl TryFrom<Row> for Hook {
    type Error = String;

    fn try_from(row: Row) -> Result<Self, String> {
        let (reading, arguments) = match Reading::of(&row, row.role.unwrap_or(Role::Call))? {
            Some((reading, arguments)) => (Some(Box::new(reading)), arguments),
            None => (None, row.arguments),
        };
        let (types, annotations) = (row.types.into_list(), row.annotation.into_list());
        let mut methods = row.method.into_list();
        if types.is_empty() == annotations.is_empty() {
            return Err("a hook needs either `type` or `annotation`, such as \
                        type = \"com.shop.Job\""
                .into());
        }
        let misfit = |name: &&String| {
            name.is_empty()
                || name.contains([':', '(', ' '])
                || name.contains('*') && row.scope != Scope::Declared
        };
        if let Some(name) = types.iter().chain(&annotations).find(misfit) {
            return Err(format!(
                "`{name}` is no class name: write it in full, such as \"com.shop.Job\"; \
                 its subtypes are found without a `*`"
            ));
        }
        if let Some(name) =
            methods.iter().find(|name| name.is_empty() || name.contains(['.', ':', '(']))
        {
            return Err(format!(
                "`{name}` is no method name: write the name alone, such as \"run\""
            ));
        }
        if methods.is_empty() {
            if annotations.is_empty() {
                return Err(
                    "a hook with a `type` needs a `method`, such as method = \"run\"".into()
                );
            }
            methods.push("*".into());
        }
        if row.role.is_none() && row.category.is_none() {
            return Err("a hook needs role = \"entry\" to start requests, or a `category`".into());
        }
        if arguments.len() > 2 {
            return Err(format!("a hook reads at most 2 arguments, not {}", arguments.len()));
        }
        Ok(Self {
            types,
            annotations,
            methods,
            descriptor: row.descriptor.unwrap_or_else(|| "*".into()),
            role: row.role.unwrap_or(Role::Call),
            category: row.category,
            arguments: [arguments.first().copied(), arguments.get(1).copied()],
            scope: row.scope,
            reading,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(row: &str) -> String {
        toml::from_str::<Hook>(row).unwrap_err().message().to_owned()
    }

    #[test]
    fn the_built_in_table_parses_and_its_roles_keep_their_names() {
        let hooks = [Hook::built_in().unwrap(), Hook::for_results().unwrap()].concat();
        assert!(hooks.iter().any(|hook| hook.role == Role::Servlet));
        for hook in hooks {
            assert_eq!(Role::from_name(hook.role.name()), Some(hook.role));
        }
    }

    #[test]
    fn a_row_with_only_a_category_records_calls() {
        let row = "type = 'com/shop/Cache'\nmethod = ['get', 'put*']\ncategory = 'cache-io'";
        let hook: Hook = toml::from_str(row).unwrap();
        assert_eq!(hook.types, ["com.shop.Cache"]);
        assert_eq!((hook.role, hook.descriptor.as_str()), (Role::Call, "*"));
    }

    #[test]
    fn a_row_with_chains_knows_its_arguments_and_says_what_it_lacks() {
        let row = |rest: &str| format!("type = 'a.B'\nmethod = 'run'\n{rest}");
        let end = row("role = 'end'\nkey = '2.call'\nstatus = '0.code'\nerror = 'thrown'");
        let hook: Hook = toml::from_str(&end).unwrap();
        assert_eq!(hook.arguments, [Some(0), Some(2)]);
        assert!(hook.acts_outside_requests() && hook.reading.unwrap().at_return);
        for (rest, message) in [
            ("role = 'resume'", "needs a `key`"),
            ("role = 'describe'", "needs a fact"),
            ("role = 'begin'\nkey = 'key.id'", "so the row needs one"),
            ("role = 'entry'\nname = '0.id'", "reads no chains"),
            ("role = 'begin'\npath = '0.uri'", "both `verb` and `path`"),
            ("role = 'begin'\nkey = ['0', '1', '2']", "at most 2 arguments"),
            ("role = 'begin'\nkey = 'result'\nat = 'entry'", "need at = \"return\""),
            ("role = 'begin'\nat = 'exit'", "not \"exit\""),
            ("role = 'begin'\ntrace-parent = '0.get(x)'", "in `trace-parent`, `0.get(x)` goes"),
        ] {
            assert!(error(&row(rest)).contains(message), "{rest}: {}", error(&row(rest)));
        }
    }

    #[test]
    fn a_row_that_cannot_work_says_what_it_lacks() {
        assert!(error("method = 'run'\nrole = 'entry'").contains("`type` or `annotation`"));
        assert!(error("type = 'a.B'\nrole = 'entry'").contains("needs a `method`"));
        assert!(error("type = 'a.B'\nmethod = 'run'").contains("role = \"entry\""));
        assert!(
            error("type = 'a.*'\nmethod = 'run'\nrole = 'entry'").contains("`a.*` is no class")
        );
        assert!(
            error("type = 'a.B'\nmethod = 'run()'\nrole = 'entry'")
                .contains("`run()` is no method")
        );
    }
}
