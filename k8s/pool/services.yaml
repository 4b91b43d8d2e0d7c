# With no cluster IP the name gives every ready pod, so that a gRPC client balances by call, not by connection.
apiVersion: v1
kind: Service
metadata:
  name: kiln
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 9000, targetPort: grpc, appProtocol: https}
---
apiVersion: v1
kind: Service
metadata:
  name: kiln-rest
spec:
  ports:
    - {name: rest, port: 8080, targetPort: rest, appProtocol: https}
