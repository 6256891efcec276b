package sample.rmi;

import harness.launch.Program;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.NotBoundException;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.util.concurrent.atomic.AtomicInteger;

/** Exports a calculator, finds it in a registry, and calls it over loopback. */
public final class RmiCalls {
    /** RMI holds an exported object only weakly. */
    private static final Calculator SERVED = new RemoteCalculator();

    private RmiCalls() {}

    public static void main(String[] arguments) {
        Program.drive(arguments, RmiCalls::call);
    }

    private static void call(int count) throws RemoteException, NotBoundException {
        Calculator calculator = (Calculator) LocateRegistry.getRegistry(Program.LOOPBACK, serve()).lookup("calculator");
        long sum = 0;
        for (int number = 1; number <= count; number++) {
            sum += calculator.square(number);
        }
        System.out.println("sum of squares: " + sum);
        try {
            System.out.println("quotient: " + calculator.divide(1, 0));
        } catch (ArithmeticException e) {
            System.out.println("division refused");
        }
    }

    /** Returns the registry's port. With one socket factory, the registry and the calculator share it. */
    private static int serve() throws RemoteException {
        System.setProperty("java.rmi.server.hostname", Program.LOOPBACK);
        AtomicInteger port = new AtomicInteger();
        RMIServerSocketFactory sockets = wanted -> {
            ServerSocket socket = new ServerSocket(wanted, 0, InetAddress.getByName(Program.LOOPBACK));
            port.compareAndSet(0, socket.getLocalPort());
            return socket;
        };
        Registry registry = LocateRegistry.createRegistry(0, null, sockets);
        registry.rebind("calculator", UnicastRemoteObject.exportObject(SERVED, 0, null, sockets));
        return port.get();
    }
}
