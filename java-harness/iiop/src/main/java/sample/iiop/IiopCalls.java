package sample.iiop;

import harness.launch.Program;
import java.util.Properties;
import org.omg.CORBA.BAD_PARAM;
import org.omg.CORBA.ORB;
import org.omg.CORBA.UserException;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;

/** Serves a bank from one ORB and calls it from another, so that every call crosses a loopback socket. */
public final class IiopCalls {
    private IiopCalls() {}

    public static void main(String[] arguments) {
        Program.drive(arguments, IiopCalls::call);
    }

    private static void call(int count) throws UserException {
        System.setProperty("org.omg.CORBA.ORBClass", "org.jacorb.orb.ORB");
        System.setProperty("org.omg.CORBA.ORBSingletonClass", "org.jacorb.orb.ORBSingleton");
        ORB server = orb();
        POA adapter = POAHelper.narrow(server.resolve_initial_references("RootPOA"));
        adapter.the_POAManager().activate();
        String reference = server.object_to_string(adapter.servant_to_reference(new BankServant()));

        ORB client = orb();
        BankStub bank = BankStub.narrow(client.string_to_object(reference));
        long balance = 0;
        for (int amount = 1; amount <= count; amount++) {
            balance = bank.deposit(amount);
        }
        System.out.println("balance: " + balance);
        try {
            System.out.println("balance: " + bank.withdraw(Integer.MAX_VALUE));
        } catch (BAD_PARAM e) {
            System.out.println("withdrawal refused");
        }
        client.shutdown(true);
        server.shutdown(true);
    }

    private static ORB orb() {
        Properties settings = new Properties();
        settings.setProperty("OAIAddr", Program.LOOPBACK);
        // Otherwise JacORB joins two ORBs of one JVM by a pipe in memory.
        settings.setProperty("jacorb.iiop.enable_loopback", "off");
        return ORB.init(new String[0], settings);
    }
}
