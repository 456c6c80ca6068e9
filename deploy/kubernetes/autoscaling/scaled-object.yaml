apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: spamweir
spec:
  scaleTargetRef:
    name: spamweir
  # Never zero: reports need a learner even when no message comes.
  minReplicaCount: 2
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change rebalances the group, and the lag that this causes is no reason for another.
        scaleUp: { stabilizationWindowSeconds: 60 }
        scaleDown: { stabilizationWindowSeconds: 600 }
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: SPAMWEIR_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: SPAMWEIR_GROUP
        topicFromEnv: SPAMWEIR_INPUT_TOPIC
        offsetResetPolicy: earliest
        # For each replica. Suits short messages; for mail, try a twentieth.
        lagThreshold: "100000"
        sasl: scram_sha512
        tls: enable
      authenticationRef:
        name: spamweir
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: spamweir
spec:
  secretTargetRef:
    - { parameter: username, name: spamweir-kafka, key: username }
    - { parameter: password, name: spamweir-kafka, key: password }
    - { parameter: ca, name: spamweir-kafka, key: ca.crt }
