# docs/deployment.md shows how the memory follows from the settings.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kiln
spec:
  replicas: 2
  # A new pod waits for an old one's GPU, since a cluster seldom has one to spare.
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  progressDeadlineSeconds: 1200
  template:
    spec:
      terminationGracePeriodSeconds: 620
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: kiln
          image: kiln-gpu:0.1.0
          env:
            - {name: KILN_MIN_GPUS, value: "1"}
            - {name: KILN_COMPILERS, value: "1"}
            - {name: KILN_EXECUTORS, value: "2"}
            - {name: KILN_SPARES, value: "1"}
            - {name: KILN_MAX_WORKSPACES, value: "4"}
            - {name: KILN_MAX_WORKSPACES_PER_CALLER, value: "2"}
            - {name: KILN_MAX_COMPILE_MEMORY, value: 2G}
            - {name: KILN_MAX_HOST_MEMORY, value: 8G}
            - {name: KILN_JAVA_OPTIONS, value: -Xmx4G}
            # How long open workspaces may go on during an update.
            - {name: KILN_DRAIN_TIME, value: 10m}
          resources:
            requests: {cpu: "3", memory: 34Gi, ephemeral-storage: 3Gi}
            limits: {memory: 34Gi, nvidia.com/gpu: 1}
