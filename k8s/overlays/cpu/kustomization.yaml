# For a cluster with no GPU: the compile pool also runs programs, on the CPU device.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kiln
resources: [../../base]
patches: [{path: deployment.yaml}]
images:
  - {name: kiln-compile, newName: kiln-compile, newTag: 0.1.0}
