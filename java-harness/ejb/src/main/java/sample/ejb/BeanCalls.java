package sample.ejb;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import jakarta.ejb.embeddable.EJBContainer;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.naming.NamingException;

/** Starts an embedded container, and calls its beans through their container proxies. */
public final class BeanCalls {
    /** From JDK 21 on, warns at each call that it checks no permission. Held here, or its level would be forgotten. */
    private static final Logger SECURITY_LOG = Logger.getLogger("OpenEJB.security");

    private BeanCalls() {}

    public static void main(String[] arguments) {
        Program.drive(arguments, BeanCalls::call);
    }

    private static void call(int count) throws Exception {
        try (EJBContainer container = start()) {
            CheckoutBean checkout = find(container, CheckoutBean.class);
            TillBean till = find(container, TillBean.class);
            long charged = 0;
            for (int number = 1; number <= count; number++) {
                charged += checkout.checkout(number);
                till.pay(number);
            }
            System.out.println("charged: " + charged);
            try {
                checkout.reserve();
            } catch (OutOfStock e) {
                System.out.println("reservation refused");
            }
            PaymentBean.HANDLED.acquire(count);
            System.out.println("paid: " + find(container, LedgerBean.class).total());
        }
    }

    private static EJBContainer start() throws IOException, URISyntaxException {
        System.setProperty("openejb.home", ScratchFolder.create().toString());
        System.setProperty("openejb.jmx.active", "false");
        // With no number to base its ids on, ActiveMQ gets one by listening on every interface for a moment.
        System.setProperty("activemq.idgenerator.localport", "1");
        // Leaves java.util.logging as it is, writing to stderr.
        System.setProperty("openejb.logger.external", "true");
        SECURITY_LOG.setLevel(Level.SEVERE);

        Properties settings = new Properties();
        File jar = new File(BeanCalls.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        settings.put(EJBContainer.MODULES, jar);
        settings.put(EJBContainer.APP_NAME, "shop");
        // The default broker would listen on a fixed TCP port. This one is reached inside the JVM alone.
        settings.put("adapter", "new://Resource?type=ActiveMQResourceAdapter");
        settings.put("adapter.BrokerXmlConfig", "broker:(vm://beans)?brokerName=beans&useJmx=false&persistent=false");
        settings.put("adapter.ServerUrl", "vm://beans?create=false");
        settings.put("adapter.DataSource", "");
        settings.put("connections", "new://Resource?type=jakarta.jms.ConnectionFactory");
        settings.put("connections.ResourceAdapter", "adapter");
        settings.put("listeners", "new://Container?type=MESSAGE");
        settings.put("listeners.ResourceAdapter", "adapter");
        return EJBContainer.createEJBContainer(settings);
    }

    private static <T> T find(EJBContainer container, Class<T> bean) throws NamingException {
        return bean.cast(container.getContext().lookup("java:global/shop/beans/" + bean.getSimpleName()));
    }
}
