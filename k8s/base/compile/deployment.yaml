# docs/deployment.md shows how the memory follows from the settings. The autoscaler sets the replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kiln
spec:
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    spec:
      terminationGracePeriodSeconds: 140
      containers:
        - name: kiln
          image: kiln-compile:0.1.0
          env:
            - {name: KILN_COMPILERS, value: "2"}
            - {name: KILN_EXECUTORS, value: "0"}
            - {name: KILN_SPARES, value: "1"}
            - {name: KILN_MAX_COMPILE_MEMORY, value: 1G}
            - {name: KILN_MAX_REQUEST_SIZE, value: 32M}
            - {name: KILN_MAX_HOST_MEMORY, value: 256M}
            - {name: KILN_JAVA_OPTIONS, value: -Xmx1G}
            # As long as the longest compile.
            - {name: KILN_DRAIN_TIME, value: 2m}
          resources:
            requests: {cpu: "2", memory: 6656Mi, ephemeral-storage: 3Gi}
            limits: {memory: 6656Mi}
