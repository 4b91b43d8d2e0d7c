apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kiln
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kiln}
  minReplicas: 2
  maxReplicas: 10
  # A pod asks for a core for each compiler, so this is about how busy its compilers are.
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
