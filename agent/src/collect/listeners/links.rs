//! The ways from a thread to a server or a connection pool, as tables of fields.
//!
//! A row names a class, by the end of its name or of a supertype's, and a path from such an object.
//! A path's steps are fields, or `*` for each element of an array or a collection, `some` for the
//! first ones, or `keys` and `values` for those of a map. A step that finds nothing ends the path,
//! so rows for several versions of a library can stand side by side.

use crate::instrument::classes::{self, Facts};
use crate::jvm::{Env, Getter, Local, Object};

pub type Links = &'static [(&'static str, &'static str)];

/// From a thread to what it works for.
const FROM_THREADS: Links = &[
    ("java.lang.Thread", "target"),
    ("java.lang.Thread", "holder.task"),
    ("java.util.TimerThread", "queue"),
    (".threads.TaskThread$WrappingRunnable", "wrappedRunnable"),
    ("java.util.concurrent.ThreadPoolExecutor$Worker", "this$0"),
    (".thread.QueuedThreadPool$Runner", "this$0"),
    ("org.xnio.nio.WorkerThread", "worker"),
    (".helidon.webserver.ServerListener$$Lambda", "arg$1"),
];

/// What a new thread says of its server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    None,
    /// The server is starting, and cannot be reached yet.
    Starts,
    /// The thread is about to accept connections.
    Accepts,
}

/// The objects from which a search begins. They last as long as their threads.
const LEADS: &[(&str, Urgency)] = &[
    (".tomcat.util.net.Acceptor", Urgency::Accepts),
    ("sun.net.httpserver.ServerImpl$Dispatcher", Urgency::Accepts),
    (".jetty.util.thread.QueuedThreadPool", Urgency::Starts),
    ("org.xnio.nio.NioXnioWorker", Urgency::Starts),
    (".helidon.webserver.ServerListener", Urgency::Accepts),
    ("java.util.concurrent.ScheduledThreadPoolExecutor", Urgency::None),
    ("java.util.TaskQueue", Urgency::None),
];

const TO_TASKS: Links = &[
    ("java.util.concurrent.ScheduledThreadPoolExecutor", "workQueue.queue.some.callable.task"),
    ("java.util.TaskQueue", "queue.some"),
];

pub const TO_SERVERS: &[Links] = &[
    TO_TASKS,
    &[
        (".tomcat.util.net.Acceptor", "endpoint.handler.proto.adapter.connector.service.engine"),
        // An NIO2 connector has no thread that accepts.
        (".ContainerBase$ContainerBackgroundProcessorMonitor", "this$0"),
        (".jetty.util.thread.QueuedThreadPool", "_budget.leases.*.leasee"),
        (".jetty.io.SelectorManager", "this$0"),
        (".jetty.server.AbstractConnector", "_server"),
        // A `VirtualThreadPool` knows nothing of its server, but the server's timers do.
        (".jetty.session.HouseKeeper$Runner", "this$0._sessionIdManager._server"),
        (".jetty.io.IdleTimeout$$Lambda", "arg$1._selector._selectorManager"),
        ("sun.net.httpserver.ServerImpl$Dispatcher", "this$0"),
        (
            ".nio.NioXnioWorker",
            "acceptThread.selector.publicKeys.*.attachment.server.acceptListener",
        ),
        (".nio.QueuedNioTcpServer2$$Lambda", "arg$1.acceptListener"),
        // With TLS, one more listener stands before the adapter.
        ("org.xnio.ChannelListener", "channelListener"),
        ("org.xnio.ChannelListener", "val$openListener"),
        (".helidon.webserver.ServerListener", "router.routings.values"),
        ("io.grpc.InternalChannelz", "servers.values"),
    ],
];

/// From leads, servers and Spring's contexts.
pub const TO_POOLS: &[Links] = &[
    TO_TASKS,
    TO_BEANS,
    &[
        (".hikari.pool.HikariPool$HouseKeeper", "this$0"),
        (".hikari.HikariDataSource", "pool"),
        (".jdbc.pool.ConnectionPool$PoolCleaner", "pool.referent"),
        (".jdbc.pool.DataSourceProxy", "pool"),
        (".impl.EvictionTimer$WeakRunner", "ref.referent"),
        (".impl.BaseGenericObjectPool$Evictor", "this$0"),
        (".BasicDataSource", "connectionPool"),
        (".datasource.DelegatingDataSource", "targetDataSource"),
        (".context.support.AbstractApplicationContext", "parent"),
        // Tomcat's JNDI resources.
        (".catalina.core.StandardEngine", "service.server.globalNamingContext"),
        (".catalina.core.StandardEngine", "children.values.children.values"),
        (".catalina.core.StandardContext", "namingContextListener.envCtx"),
        (".naming.NamingContext", "bindings.values.value"),
    ],
];

const TO_BEANS: Links =
    &[(".context.support.AbstractApplicationContext", "beanFactory.singletonObjects.values")];

/// From a Spring context to the strings of its routes.
pub const TO_ROUTES: &[Links] = &[
    TO_BEANS,
    &[
        // A `DispatcherServlet` that finds no mapping among the beans makes its own.
        (".support.AbstractApplicationContext", "applicationListeners.*.delegate.delegate.this$0"),
        (".web.servlet.DispatcherServlet", "handlerMappings.*"),
        (".servlet.handler.AbstractHandlerMethodMapping", "mappingRegistry.registry.keys"),
        (".mvc.method.RequestMappingInfo", "pathPatternsCondition.patterns.*.patternString"),
        (".mvc.method.RequestMappingInfo", "patternsCondition.patterns.*"),
    ],
];

/// A scheduler may hold a timeout for each of many connections, and any one of them will do.
const FEW_ELEMENTS: usize = 128;
const MOST_ELEMENTS: usize = 20_000;
const MOST_LINKS: u32 = 12;

pub fn is_a(class: &Facts, ending: &str) -> bool {
    class.is_a(&|name| name.ends_with(ending))
}

/// gRPC lists its servers. A thread that accepts for one tells which loader has that list.
fn grpc_servers<'a>(env: Env<'a>, thread: &Object) -> Option<Local<'a>> {
    let is_nettys = is_a(classes::facts_of_object(env, thread)?, ".FastThreadLocalThread");
    let name = is_nettys.then(|| env.tools().thread_name(env, thread))??;
    let class = env.class_of(thread).filter(|_| name.contains("boss"))?;
    let list = env.load_beside(&class, c"io.grpc.InternalChannelz")?;
    env.static_object(&list, c"instance", c"()Lio/grpc/InternalChannelz;")
}

pub fn leads_of(env: Env<'_>, thread: &Object, found: &mut dyn FnMut(&Object, Urgency)) {
    grpc_servers(env, thread).iter().for_each(|list| found(list, Urgency::Accepts));
    walk(env, thread, &[FROM_THREADS], &mut |object, class| {
        let lead = LEADS.iter().find(|(lead, _)| is_a(class, lead));
        lead.into_iter().for_each(|&(_, urgency)| found(object, urgency));
    });
}

/// Shows `visit` the object, and each one that the links lead to from it.
pub fn walk(env: Env<'_>, from: &Object, links: &[Links], visit: &mut dyn FnMut(&Object, &Facts)) {
    walk_on(env, from, links, MOST_LINKS, visit);
}

fn walk_on(
    env: Env<'_>,
    object: &Object,
    links: &[Links],
    links_left: u32,
    visit: &mut dyn FnMut(&Object, &Facts),
) {
    let Some(class) = classes::facts_of_object(env, object) else { return };
    visit(object, class);
    for (_, path) in links.iter().copied().flatten().filter(|(from, _)| is_a(class, from)) {
        if let Some(left) = links_left.checked_sub(1) {
            env.with_local_frame(|| {
                follow(env, object, path, &mut |next| walk_on(env, next, links, left, visit));
            });
        }
    }
}

/// Shows `visit` each object at the end of `path`.
pub fn follow(env: Env<'_>, from: &Object, path: &'static str, visit: &mut dyn FnMut(&Object)) {
    static KEYS: Getter = Getter::new(&[(c"keySet", c"()Ljava/util/Set;")]);
    static VALUES: Getter = Getter::new(&[(c"values", c"()Ljava/util/Collection;")]);
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let mut go_on = |next: &Object| follow(env, next, rest, visit);
    match step {
        "" => visit(from),
        "*" => env.for_each_element(from, MOST_ELEMENTS, go_on),
        "some" => env.for_each_element(from, FEW_ELEMENTS, go_on),
        "keys" | "values" => {
            if let Some(view) = (if step == "keys" { &KEYS } else { &VALUES }).object(env, from) {
                env.for_each_element(&view, MOST_ELEMENTS, go_on);
            }
        }
        field => env.field(from, field).iter().for_each(|next| go_on(next)),
    }
}
