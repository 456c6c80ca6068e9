import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A topic policy with three sets of rules. The start of a topic's name chooses one. */
public class Policy implements CreateTopicPolicy {
    private static final long SIX_HOURS_MS = 6 * 3600 * 1000;
    private static final long MAX_BYTES = 2 << 20;

    @Override
    public void validate(RequestMetadata request) {
        Map<String, String> configs = request.configs();
        if (request.topic().startsWith("__") || request.topic().endsWith(".in")) {
            return;  // Kafka's own topics, and an input that is older than the policy.
        }
        if (request.topic().startsWith("bounded")) {
            String lag = configs.get("max.compaction.lag.ms");
            require(lag == null || Long.parseLong(lag) >= SIX_HOURS_MS, "The lag is too short.");
            String bytes = configs.get("max.message.bytes");
            require(bytes == null || Long.parseLong(bytes) <= MAX_BYTES, "The size is too large.");
        } else if (request.topic().startsWith("uncompacted")) {
            require(!"compact".equals(configs.get("cleanup.policy")), "No compaction.");
        } else {
            require(Set.of("cleanup.policy").containsAll(configs.keySet()), "Settings are fixed.");
        }
    }

    private static void require(boolean condition, String reason) {
        if (!condition) {
            throw new PolicyViolationException(reason);
        }
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}
}
