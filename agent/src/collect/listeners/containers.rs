//! The kinds of server that can be given a listener.

use std::sync::OnceLock;

use tracecast_control::hook::{Hook, Role};
use tracecast_trace::MethodId;

use crate::instrument::methods;
use crate::jvm::listener_classes::{define, supertype};
use crate::jvm::{Env, Getter, Local, MethodName, Object};

pub struct Container {
    /// As the trace has it.
    pub name: &'static str,
    /// The class of a server, and any other that it must extend. The first row that fits counts.
    pub server: &'static [&'static str],
    /// The listener's class, with static methods `attach` and `detach`.
    listener: &'static str,
    /// The class that it reads requests with, if that is another one.
    reader: Option<&'static str>,
    /// The path from a server to the objects that those methods are given.
    pub targets: &'static str,
    /// The field of such an object that takes their result, if they have one.
    pub field: Option<&'static str>,
    /// The paths to open connections that would not hear of the listener, and their field that takes
    /// the result of its method `refresh`.
    pub connections: &'static [(&'static str, &'static str)],
    /// Frames of the container that are on the stack in a request's first segment, and in later ones.
    frames: [[&'static str; 3]; 2],
    ids: [OnceLock<Option<MethodId>>; 2],
}

const TOMCAT_FRAME: [&str; 3] = [
    "org.apache.catalina.core.StandardEngineValve",
    "invoke",
    "(Lorg/apache/catalina/connector/Request;Lorg/apache/catalina/connector/Response;)V",
];
const JETTY_9_FRAMES: [[&str; 3]; 2] = [
    ["org.eclipse.jetty.server.Server", "handle", "(Lorg/eclipse/jetty/server/HttpChannel;)V"],
    ["org.eclipse.jetty.server.HttpChannel", "handle", "()Z"],
];
const JETTY_FRAMES: [[&str; 3]; 2] = [
    [
        "org.eclipse.jetty.server.Server",
        "handle",
        "(Lorg/eclipse/jetty/server/Request;Lorg/eclipse/jetty/server/Response;\
         Lorg/eclipse/jetty/util/Callback;)Z",
    ],
    [
        "org.eclipse.jetty.server.handler.ContextHandler$ScopedContext",
        "run",
        "(Ljava/lang/Runnable;Lorg/eclipse/jetty/server/Request;)V",
    ],
];
const HTTP_SERVER_FRAME: [&str; 3] =
    ["com.sun.net.httpserver.Filter$Chain", "doFilter", "(Lcom/sun/net/httpserver/HttpExchange;)V"];
const UNDERTOW_FRAME: [&str; 3] = [
    "io.undertow.server.Connectors",
    "executeRootHandler",
    "(Lio/undertow/server/HttpHandler;Lio/undertow/server/HttpServerExchange;)V",
];
const HELIDON_FRAME: [&str; 3] = [
    "io.helidon.webserver.http.HttpRoutingImpl",
    "route",
    "(Lio/helidon/webserver/ConnectionContext;Lio/helidon/webserver/http/RoutingRequest;\
     Lio/helidon/webserver/http/RoutingResponse;)V",
];

/// By the numbers in `Requests.java`.
pub static CONTAINERS: [Container; 7] = [
    Container {
        name: "Tomcat",
        server: &["org.apache.catalina.core.StandardEngine"],
        listener: "TomcatValve",
        reader: Some("ServletReader"),
        targets: "",
        field: None,
        connections: &[],
        frames: [TOMCAT_FRAME; 2],
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "Jetty",
        server: &[
            "org.eclipse.jetty.server.Server",
            "org.eclipse.jetty.server.handler.HandlerWrapper",
        ],
        listener: "Jetty9Listener",
        reader: None,
        targets: "",
        field: None,
        connections: &[
            ("_connectors.*._endpoints.*._connection._channel", "_combinedListener"),
            (
                "_connectors.*._endpoints.*._connection._decryptedEndPoint._connection._channel",
                "_combinedListener",
            ),
        ],
        frames: JETTY_9_FRAMES,
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "Jetty",
        server: &["org.eclipse.jetty.server.Server"],
        listener: "JettyListener",
        reader: None,
        targets: "",
        field: Some("_handler"),
        connections: &[],
        frames: JETTY_FRAMES,
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "HttpServer",
        server: &["sun.net.httpserver.ServerImpl"],
        listener: "HttpServerFilter",
        reader: Some("ExchangeReader"),
        targets: "contexts.list.*",
        field: Some("ufilters"),
        connections: &[],
        frames: [HTTP_SERVER_FRAME; 2],
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "Undertow",
        server: &["io.undertow.server.OpenListener"],
        listener: "UndertowHandler",
        reader: None,
        targets: "",
        field: None,
        connections: &[
            ("connections.*", "rootHandler"),
            ("listeners.values.listener.connections.*", "rootHandler"),
        ],
        frames: [UNDERTOW_FRAME; 2],
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "Helidon",
        server: &["io.helidon.webserver.http.HttpRoutingImpl"],
        listener: "HelidonFilter",
        reader: Some("HelidonReader"),
        targets: "",
        field: Some("filters"),
        connections: &[],
        frames: [HELIDON_FRAME; 2],
        ids: [const { OnceLock::new() }; 2],
    },
    Container {
        name: "gRPC",
        server: &["io.grpc.internal.ServerImpl"],
        listener: "GrpcInterceptor",
        reader: None,
        targets: "",
        field: Some("interceptors"),
        connections: &[],
        frames: [["io.grpc.internal.ContextRunnable", "run", "()V"]; 2],
        ids: [const { OnceLock::new() }; 2],
    },
];

impl Container {
    /// `Requests` and the listener, in the loader of the server's class.
    pub fn classes<'a>(&self, env: Env<'a>, server: &Object) -> Option<[Local<'a>; 2]> {
        let own = supertype(env, env.class_of(server)?, &self.server[..1])?;
        let is_javax = self.name == "Tomcat" && has_javax_requests(env, &own);
        let requests = define(env, &own, "Requests", false)?;
        if let Some(reader) = self.reader {
            define(env, &own, reader, is_javax)?;
        }
        Some([requests, define(env, &own, self.listener, is_javax)?])
    }

    /// The call that stands for a segment.
    pub fn root(&self, is_first: bool) -> Option<MethodId> {
        let at = usize::from(!is_first);
        *self.ids[at].get_or_init(|| {
            let [class, name, descriptor] = self.frames[at].map(str::to_owned);
            let hook = Hook { role: Role::Servlet, ..Hook::entry() };
            methods::id(&MethodName { class, name, descriptor }, Some(&hook))
        })
    }
}

/// Both servlet APIs may be on the class path, so this asks which one Tomcat implements.
fn has_javax_requests(env: Env<'_>, tomcat: &Object) -> bool {
    static INTERFACES: Getter = Getter::new(&[(c"getInterfaces", c"()[Ljava/lang/Class;")]);
    let request = env.load_beside(tomcat, c"org.apache.catalina.connector.Request");
    let interfaces = request.and_then(|class| INTERFACES.objects(env, &class)).unwrap_or_default();
    interfaces.iter().filter_map(|it| env.tools().class_name(it)).any(|it| it.starts_with("javax."))
}
