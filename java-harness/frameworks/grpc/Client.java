package shop;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import truth.Load;
import truth.Truth.Outcome;

/** Calls each method of a service, on one connection. */
record Client(Channel channel, Orders service) {
    private static final int MESSAGES = 3;

    Load.Client refused() {
        return number -> new Call("Refused").send().ends(Status.INVALID_ARGUMENT, 400);
    }

    /** With no hooks, neither a call of an unknown method nor a client's callback is seen. */
    void load(boolean hasHooks) throws Exception {
        Load.inTurn(service.name("Get"), 20, number -> new Call("Get").send().ends(Status.OK, 200));
        Load.atOnce(service.name("Crowd"), Load.CROWD, number -> new Call("Crowd").send().ends(Status.OK, 200));
        Load.inTurn(service.name("Broken"), 5, number -> new Call("Broken").send().ends(Status.INTERNAL, 500));
        Load.inTurn(service.name("Crash"), 4, number -> new Call("Crash").send().ends(Status.UNKNOWN, 500));
        Load.inTurn(service.name("Refused"), 3, refused());
        Load.inTurn(service.name("Relay"), hasHooks ? 5 : 0, number -> new Call("Relay").send().ends(Status.OK, 200));
        Load.inTurn("(not found)", hasHooks ? 2 : 0, number -> new Call("Other").send().ends(Status.UNIMPLEMENTED, 404));
        Load.inTurn(service.name("Chat"), 5, number -> {
            Call chat = new Call("Chat");
            for (int i = 0; i < MESSAGES; i++) {
                chat.call.sendMessage("");
                chat.replies.acquire();
            }
            chat.call.halfClose();
            return chat.ends(Status.OK, 200);
        });
        Load.inTurn(service.name("Hang"), 3, number -> {
            Call hang = new Call("Hang").send();
            service.hanging.acquire();
            hang.call.cancel("no patience", null);
            service.hanging.acquire();
            return hang.ends(Status.CANCELLED, 499);
        });
    }

    private final class Call extends ClientCall.Listener<String> {
        final ClientCall<String, String> call;
        final Semaphore replies = new Semaphore(0);
        private final CompletableFuture<Status> closed = new CompletableFuture<>();

        Call(String method) {
            call = channel.newCall(service.method(method), CallOptions.DEFAULT.withExecutor(Runnable::run));
            call.start(this, new Metadata());
            call.request(MESSAGES);
        }

        Call send() {
            call.sendMessage("");
            call.halfClose();
            return this;
        }

        /** The status is the one that a trace should give for the code. */
        Callable<Load.Answer> ends(Status expected, int status) {
            return () -> {
                if (closed.get().getCode() != expected.getCode()) {
                    throw closed.get().asException();
                }
                return new Load.Answer(status >= 500 ? Outcome.ERROR : status >= 400 ? Outcome.CLIENT_ERROR : Outcome.OK, status);
            };
        }

        @Override
        public void onMessage(String message) {
            replies.release();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            closed.complete(status);
        }
    }
}
