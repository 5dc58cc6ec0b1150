import java.util.concurrent.CountDownLatch;
import javax.jms.Connection;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/** The clients of {@link ActiveMqBroker}. Each has a connection of its own. */
final class ActiveMqClients {
    private static final String TEXT = new String(new char[4096]);

    private static ActiveMQConnectionFactory factory;

    private ActiveMqClients() {}

    /** Each client sends itself one message, and then stays connected. */
    static void connect(int port, int count) throws JMSException {
        factory = new ActiveMQConnectionFactory("tcp://" + Loopback.ADDRESS + ":" + port);
        for (int i = 0; i < count; i++) {
            Session session = openSession();
            producerOf(session, "client-" + i).send(session.createTextMessage(TEXT));
            session.createConsumer(session.createQueue("client-" + i)).receive();
        }
    }

    /** Producers keep sending to the audited queue. Returns once each has sent a message. */
    static void keepSendingAudited(int producers) throws Exception {
        Session consumer = openSession();
        consumer.createConsumer(consumer.createQueue(ActiveMqBroker.AUDITED_QUEUE))
            .setMessageListener(message -> {});
        CountDownLatch sent = new CountDownLatch(producers);
        for (int i = 0; i < producers; i++) {
            Session session = openSession();
            keepSending(session, producerOf(session, ActiveMqBroker.AUDITED_QUEUE), sent);
        }
        sent.await();
    }

    /** Producers keep sending to the small queue, which nobody reads, until flow control stops them. */
    static void overfillQueue(int producers) throws Exception {
        CountDownLatch sent = new CountDownLatch(producers);
        for (int i = 0; i < producers; i++) {
            Session session = openSession();
            MessageProducer producer = producerOf(session, ActiveMqBroker.SMALL_QUEUE);
            // Such messages get no reply, so the broker can only block the connection's thread.
            producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
            keepSending(session, producer, sent);
        }
        sent.await();
    }

    private static void keepSending(Session session, MessageProducer producer, CountDownLatch sent) {
        Threads.start("producer", () -> {
            producer.send(session.createTextMessage(TEXT));
            sent.countDown();
            while (true) {
                producer.send(session.createTextMessage(TEXT));
            }
        });
    }

    private static Session openSession() throws JMSException {
        Connection connection = factory.createConnection();
        connection.start();
        return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    }

    private static MessageProducer producerOf(Session session, String queue) throws JMSException {
        return session.createProducer(session.createQueue(queue));
    }
}
