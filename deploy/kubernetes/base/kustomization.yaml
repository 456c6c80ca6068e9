# An overlay supplies the image, and the ConfigMap `spamweir` with the settings.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - disruption-budget.yaml
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/name: spamweir
