name: Smoke
flows:
  - flows/buy.flow.yaml
