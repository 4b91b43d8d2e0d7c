apiVersion: apps/v1
kind: Deployment
metadata:
  name: kiln-compile
  namespace: kiln
spec:
  template:
    spec:
      containers:
        - name: kiln
          env:
            - {name: KILN_EXECUTORS, value: "1"}
            - {name: KILN_MAX_WORKSPACES, value: "2"}
            - {name: KILN_MAX_RESPONSE_SIZE, value: 64M}
            - {name: KILN_MAX_HOST_MEMORY, value: 1G}
          resources:
            requests: {cpu: "3", memory: 12Gi}
            limits: {memory: 12Gi}
