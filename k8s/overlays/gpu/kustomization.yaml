# The compile pool, the shared cache and a GPU pool.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kiln
resources: [../../base, pool]
images:
  - {name: kiln-compile, newName: kiln-compile, newTag: 0.1.0}
  - {name: kiln-gpu, newName: kiln-gpu, newTag: 0.1.0}
