package sample.iiop;

import org.omg.CORBA.portable.ApplicationException;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.ObjectImpl;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.RemarshalException;

/** The client's side of the bank. */
final class BankStub extends ObjectImpl {
    static BankStub narrow(org.omg.CORBA.Object reference) {
        BankStub stub = new BankStub();
        stub._set_delegate(((ObjectImpl) reference)._get_delegate());
        return stub;
    }

    long deposit(int amount) {
        return call("deposit", amount);
    }

    long withdraw(int amount) {
        return call("withdraw", amount);
    }

    private long call(String operation, int amount) {
        InputStream in = null;
        try {
            OutputStream out = _request(operation, true);
            out.write_long(amount);
            in = _invoke(out);
            return in.read_longlong();
        } catch (ApplicationException | RemarshalException e) {
            throw new IllegalStateException("the bank neither declares exceptions nor forwards calls", e);
        } finally {
            _releaseReply(in);
        }
    }

    @Override
    public String[] _ids() {
        return new String[] {BankPOA.REPOSITORY_ID};
    }
}
