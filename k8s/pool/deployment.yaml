apiVersion: apps/v1
kind: Deployment
metadata:
  name: kiln
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/scheme: https
        prometheus.io/port: "8080"
        prometheus.io/path: /q/metrics
    spec:
      automountServiceAccountToken: false
      # The variables that Kubernetes makes for a Service named kiln-* look like settings.
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {}}}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kiln
          ports:
            - {name: rest, containerPort: 8080}
            - {name: grpc, containerPort: 9000}
          env:
            - {name: KILN_TOKENS_FILE, value: /etc/kiln/auth/tokens}
            - {name: KILN_TLS_CERTIFICATE, value: /etc/kiln/tls/tls.crt}
            - {name: KILN_TLS_KEY, value: /etc/kiln/tls/tls.key}
            - {name: KILN_SHARED_CACHE_URL, value: "redis://valkey:6379"}
            - {name: KILN_SHARED_CACHE_KEY_FILE, value: /etc/kiln/cache/cache-key}
            - {name: KILN_SHARED_CACHE_PASSWORD_FILE, value: /etc/kiln/cache/cache-password}
            - {name: KILN_DISK_CACHE_SIZE, value: 1G}
            - {name: KILN_JSON_LOGS, value: "true"}
            # A gRPC client looks for new pods only when a connection ends.
            - {name: KILN_MAX_CONNECTION_AGE, value: 1m}
          # Kubernetes's gRPC probes cannot use TLS.
          startupProbe:
            httpGet: {path: /q/health/ready, port: rest, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /q/health/ready, port: rest, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /q/health/live, port: rest, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Calls are still taken while the pod's address leaves the Services.
            preStop: {exec: {command: [sleep, "5"]}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: memory, mountPath: /tmp, subPath: tmp}
            - {name: memory, mountPath: /dev/shm, subPath: shm}
            - {name: state, mountPath: /var/lib/kiln}
            - {name: auth, mountPath: /etc/kiln/auth, readOnly: true}
            - {name: tls, mountPath: /etc/kiln/tls, readOnly: true}
            - {name: cache, mountPath: /etc/kiln/cache, readOnly: true}
      volumes:
        # For the workers' sockets and for NVIDIA's libraries. Tensors are not in it: they pass through shared
        # memory with no name, which only the container's memory limit bounds.
        - {name: memory, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
        - {name: state, emptyDir: {sizeLimit: 3Gi}}
        - {name: auth, secret: {secretName: kiln-auth, defaultMode: 0440}}
        - {name: tls, secret: {secretName: kiln-tls, defaultMode: 0440}}
        - {name: cache, secret: {secretName: kiln-cache, defaultMode: 0440}}
