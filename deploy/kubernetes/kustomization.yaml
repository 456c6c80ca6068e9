# Copy or edit this file, then: kubectl apply -k deploy/kubernetes. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: spamweir

resources:
  - base
components:
  # - monitoring   # needs the Prometheus Operator
  # - autoscaling  # needs KEDA

images:
  - name: spamweir
    newName: registry.example.com/spamweir
    newTag: 0.1.0

configMapGenerator:
  - name: spamweir
    literals:
      - SPAMWEIR_BOOTSTRAP_SERVERS=kafka.example.com:9093
      - SPAMWEIR_GROUP=spamweir
      - SPAMWEIR_INPUT_TOPIC=messages
      - SPAMWEIR_SECURITY_PROTOCOL=SASL_SSL
      - SPAMWEIR_SASL_MECHANISM=SCRAM-SHA-512
      # The keys of the Secret spamweir-kafka are files in this folder.
      - SPAMWEIR_SASL_PASSWORD_FILE=/etc/spamweir/kafka/password
      - SPAMWEIR_SSL_CAFILE=/etc/spamweir/kafka/ca.crt
