package sample.iiop;

import org.omg.CORBA.BAD_OPERATION;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.InvokeHandler;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.ResponseHandler;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.Servant;

/**
 * The skeleton, in the form that the IDL to Java mapping gives for
 * {@code interface Bank { long long deposit(in long amount); long long withdraw(in long amount); };}.
 */
abstract class BankPOA extends Servant implements InvokeHandler {
    static final String REPOSITORY_ID = "IDL:sample/Bank:1.0";

    public abstract long deposit(int amount);

    public abstract long withdraw(int amount);

    @Override
    public OutputStream _invoke(String operation, InputStream in, ResponseHandler handler) {
        long balance;
        switch (operation) {
            case "deposit":
                balance = deposit(in.read_long());
                break;
            case "withdraw":
                balance = withdraw(in.read_long());
                break;
            default:
                throw new BAD_OPERATION(operation);
        }
        OutputStream out = handler.createReply();
        out.write_longlong(balance);
        return out;
    }

    @Override
    public String[] _all_interfaces(POA poa, byte[] objectId) {
        return new String[] {REPOSITORY_ID};
    }
}
