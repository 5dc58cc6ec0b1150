import java.io.File;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerFilter;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.broker.region.policy.VMPendingQueueMessageStoragePolicy;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.Message;

/** An ActiveMQ broker with KahaDB, on loopback. One queue has a slow plugin, and one has little memory. */
public final class ActiveMqBroker {
    static final String AUDITED_QUEUE = "audited";
    static final String SMALL_QUEUE = "small";

    private ActiveMqBroker() {}

    public static void main(String[] args) throws Exception {
        BrokerService broker = new BrokerService();
        broker.setDataDirectoryFile(new File("activemq-data"));
        broker.getManagementContext().setCreateConnector(false);
        broker.setPlugins(new BrokerPlugin[] {Audit::new});
        broker.setDestinationPolicy(policies());
        TransportConnector connector = broker.addConnector("tcp://" + Loopback.ADDRESS + ":0");
        broker.start();
        Standalone.announce(connector.getConnectUri().getPort());
        broker.waitUntilStopped();
    }

    private static PolicyMap policies() {
        PolicyEntry small = new PolicyEntry();
        small.setMemoryLimit(64 * 1024);
        small.setPendingQueuePolicy(new VMPendingQueueMessageStoragePolicy());
        PolicyMap policies = new PolicyMap();
        policies.put(new ActiveMQQueue(SMALL_QUEUE), small);
        return policies;
    }

    /** Reports each message of one queue to a slow service. */
    private static final class Audit extends BrokerFilter {
        Audit(Broker next) {
            super(next);
        }

        @Override
        public void send(ProducerBrokerExchange exchange, Message message) throws Exception {
            if (message.getDestination().getPhysicalName().equals(AUDITED_QUEUE)) {
                Standalone.callDownstream();
            }
            super.send(exchange, message);
        }
    }
}
