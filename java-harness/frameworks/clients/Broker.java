package shop;

import java.io.DataInputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.ApiVersionsResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** A Kafka broker with one partition, which acknowledges each record late and keeps none. */
final class Broker {
    static final String TOPIC = "orders";
    private static final Uuid TOPIC_ID = new Uuid(1, 2);

    private Broker() {}

    static void turn(DataInputStream in, OutputStream out, int port) throws Exception {
        RequestHeader request = RequestHeader.parse(ByteBuffer.wrap(in.readNBytes(in.readInt())));
        ApiMessage body = switch (request.apiKey()) {
            case API_VERSIONS -> versions();
            case METADATA -> metadata(port);
            default -> acknowledgement();
        };
        ResponseHeader header = request.toResponseHeader();
        ByteBuffer reply = RequestUtils.serialize(header.data(), header.headerVersion(), body, request.apiVersion());
        out.write(ByteBuffer.allocate(4 + reply.remaining()).putInt(reply.remaining()).put(reply).array());
    }

    private static ApiMessage versions() {
        ApiVersionsResponseData versions = new ApiVersionsResponseData();
        for (ApiKeys key : List.of(ApiKeys.API_VERSIONS, ApiKeys.METADATA, ApiKeys.PRODUCE)) {
            versions.apiKeys().add(ApiVersionsResponse.toApiVersion(key));
        }
        return versions;
    }

    private static ApiMessage metadata(int port) {
        MetadataResponseData metadata = new MetadataResponseData();
        metadata.brokers().add(new MetadataResponseData.MetadataResponseBroker().setHost("127.0.0.1").setPort(port));
        var topic = new MetadataResponseData.MetadataResponseTopic().setName(TOPIC).setTopicId(TOPIC_ID);
        metadata.topics().add(topic.setPartitions(List.of(new MetadataResponseData.MetadataResponsePartition())));
        return metadata;
    }

    private static ApiMessage acknowledgement() throws InterruptedException {
        Thread.sleep(Stub.MILLIS);
        ProduceResponseData acknowledgement = new ProduceResponseData();
        var topic = new ProduceResponseData.TopicProduceResponse().setName(TOPIC).setTopicId(TOPIC_ID);
        var partition = new ProduceResponseData.PartitionProduceResponse();
        acknowledgement.responses().add(topic.setPartitionResponses(List.of(partition)));
        return acknowledgement;
    }
}
