# What the compile pool and the GPU pool have in common. Each adds a name, an image, limits and resources.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, services.yaml, disruption.yaml]
labels:
  - pairs: {app.kubernetes.io/name: kiln}
    includeSelectors: true
