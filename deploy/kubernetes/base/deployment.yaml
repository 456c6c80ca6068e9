apiVersion: apps/v1
kind: Deployment
metadata:
  name: spamweir
spec:
  replicas: 2
  minReadySeconds: 10
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      # A Service named spamweir-something would otherwise set SPAMWEIR_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: spamweir
      containers:
        - name: worker
          image: spamweir
          envFrom:
            - configMapRef: { name: spamweir }
          env:
            - name: SPAMWEIR_SASL_USERNAME
              valueFrom:
                secretKeyRef: { name: spamweir-kafka, key: username, optional: true }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Slow enough for Prometheus to see a stall. A Kafka outage does not fail it.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # No CPU limit: throttling would delay verdicts and Kafka's heartbeats.
          resources:
            requests: { cpu: 500m, memory: 1536Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: kafka, mountPath: /etc/spamweir/kafka, readOnly: true }
      volumes:
        - name: tmp
          emptyDir: {}
        - name: kafka
          secret:
            secretName: spamweir-kafka
            optional: true
            defaultMode: 0440
