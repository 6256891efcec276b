package sample.iiop;

import org.omg.CORBA.BAD_PARAM;

/** One account. Both operations return the new balance. */
final class BankServant extends BankPOA {
    private long balance;

    @Override
    public synchronized long deposit(int amount) {
        balance += amount;
        return balance;
    }

    @Override
    public synchronized long withdraw(int amount) {
        if (amount > balance) {
            throw new BAD_PARAM("the balance is only " + balance);
        }
        balance -= amount;
        return balance;
    }
}
