apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: spamweir
spec:
  # Gives job="spamweir", as in Compose.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: spamweir
  podMetricsEndpoints:
    - port: http
      interval: 15s
