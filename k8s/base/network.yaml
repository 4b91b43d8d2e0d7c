# Clients and Prometheus may call from namespaces that have the label kiln.dev/client=true.
# An OIDC issuer or a trace collector needs an egress rule of its own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kiln
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: kiln}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {kiln.dev/client: "true"}}}]
      ports: [{port: 8080}, {port: 9000}]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/name: valkey}}}]
      ports: [{port: 6379}]
    # To any address: a node's own DNS cache is in no namespace, and clusters differ in where it listens.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: valkey
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: valkey}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: kiln}}}]
      ports: [{port: 6379}]
