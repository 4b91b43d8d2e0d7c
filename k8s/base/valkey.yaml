# One replica with no disk is enough, since without it Kiln is only slower.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: valkey
spec:
  replicas: 1
  selector: {matchLabels: {app.kubernetes.io/name: valkey}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: valkey}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: valkey
          image: valkey/valkey:8-alpine
          command: [valkey-server, /etc/valkey/valkey.conf, --save, "", --maxmemory, 768mb, --maxmemory-policy, allkeys-lru]
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe: {tcpSocket: {port: valkey}, periodSeconds: 2}
          livenessProbe: {tcpSocket: {port: valkey}}
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: password, mountPath: /etc/valkey, readOnly: true}
      volumes:
        - {name: password, secret: {secretName: valkey, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata:
  name: valkey
spec:
  selector: {app.kubernetes.io/name: valkey}
  ports:
    - {name: valkey, port: 6379, targetPort: valkey}
