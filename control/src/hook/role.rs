//! The roles that a row can give a method.

use std::fmt;

use serde::Deserialize;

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
