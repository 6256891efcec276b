package shop;

import io.ktor.http.ContentType;
import io.ktor.http.HttpStatusCode;
import io.ktor.server.engine.EmbeddedServerKt;
import io.ktor.server.engine.EngineConnectorConfig;
import io.ktor.server.netty.Netty;
import io.ktor.server.response.ApplicationResponseFunctionsKt;
import io.ktor.server.routing.Routing;
import io.ktor.server.routing.RoutingBuilderKt;
import io.ktor.server.routing.RoutingContext;
import io.ktor.server.routing.RoutingRootKt;
import java.util.List;
import kotlin.ResultKt;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import kotlin.coroutines.jvm.internal.ContinuationImpl;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.DelayKt;
import kotlinx.coroutines.Dispatchers;
import truth.Connections;
import truth.Http;
import truth.Truth;

/** Ktor on Netty. It is in Java, so that the tests need no second compiler, and its coroutine is what Kotlin's would make. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        var server = EmbeddedServerKt.embeddedServer(Netty.INSTANCE, 0, "127.0.0.1", List.of(), (application, next) -> {
            RoutingRootKt.routing(application, Main::routes);
            return Unit.INSTANCE;
        }).start(false);
        var connectors = BuildersKt.<List<? extends EngineConnectorConfig>>runBlocking(EmptyCoroutineContext.INSTANCE,
                (scope, next) -> server.getEngine().resolvedConnectors(next));
        int port = connectors.get(0).getPort();
        Http.withRoutes(port).usualLoad();
        Connections.pipeline(port);
        Truth.finish();
    }

    private static Unit routes(Routing routing) {
        for (String kind : Connections.KINDS) {
            RoutingBuilderKt.get(routing, "/" + kind + "/{id}", (context, next) -> new Serve(context, kind, next).invokeSuspend(Unit.INSTANCE));
        }
        RoutingBuilderKt.get(routing, "/broken", (context, next) -> {
            throw new IllegalStateException("out of stock");
        });
        return Unit.INSTANCE;
    }

    /** {@code withContext(Dispatchers.Default) { work() }; delay(millis); call.respondText(work())} */
    private static final class Serve extends ContinuationImpl {
        private static final long serialVersionUID = 1;

        private final transient RoutingContext context;
        private final transient Truth.Request request;
        private final int millis;
        private int step;

        @SuppressWarnings("unchecked")
        Serve(RoutingContext context, String kind, Continuation<?> next) {
            super((Continuation<Object>) next);
            this.context = context;
            request = Connections.begin(kind);
            millis = Connections.millis(kind);
        }

        @Override
        public Object invokeSuspend(Object resumedWith) {
            ResultKt.throwOnFailure(resumedWith);
            while (step < 3) {
                Object result = switch (step++) {
                    case 0 -> BuildersKt.withContext(Dispatchers.getDefault(), (scope, next) -> request.work(), this);
                    case 1 -> DelayKt.delay(millis, this);
                    default -> respond();
                };
                if (result == IntrinsicsKt.getCOROUTINE_SUSPENDED()) {
                    return result;
                }
            }
            return Unit.INSTANCE;
        }

        private Object respond() {
            String text = request.work();
            request.end();
            return ApplicationResponseFunctionsKt.respondText(context.getCall(), text, ContentType.Text.INSTANCE.getPlain(),
                    HttpStatusCode.Companion.getOK(), content -> Unit.INSTANCE, this);
        }
    }
}
