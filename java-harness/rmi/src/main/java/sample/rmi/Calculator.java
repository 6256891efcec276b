package sample.rmi;

import java.rmi.Remote;
import java.rmi.RemoteException;

/** The remote interface. */
public interface Calculator extends Remote {
    long square(int number) throws RemoteException;

    int divide(int dividend, int divisor) throws RemoteException;
}
