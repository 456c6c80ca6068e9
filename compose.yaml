name: spamweir
include:
  - deploy/compose.yaml
