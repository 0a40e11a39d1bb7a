# docs/replicas.md describes these files, and the Secret that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [shared.yaml, redis.yaml, service.yaml, jobs.yaml]
images:
  - {name: segue-service, newName: registry.example/segue-service, newTag: "1"}
  - {name: segue-trainer, newName: registry.example/segue-trainer, newTag: "1"}
