apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -compile
resources: [../../pool, autoscaler.yaml]
labels:
  - pairs: {app.kubernetes.io/component: compile}
    includeSelectors: true
patches: [{path: deployment.yaml}]
