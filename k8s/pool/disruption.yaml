apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kiln
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {}}
