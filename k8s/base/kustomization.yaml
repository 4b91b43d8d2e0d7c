# The compile pool and the shared cache. `scripts/make-secrets k8s/base/secrets` makes the files named below.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kiln
resources: [namespace.yaml, compile, valkey.yaml, network.yaml]
secretGenerator:
  - {name: kiln-auth, files: [secrets/tokens]}
  - {name: kiln-tls, files: [secrets/tls.crt, secrets/tls.key], type: kubernetes.io/tls}
  - {name: kiln-cache, files: [secrets/cache-key, secrets/cache-password]}
  - {name: valkey, files: [secrets/valkey.conf]}
