# Paths are from the top of the tree.
version: v2
modules:
  - path: proto/api/src/main/protobuf
  - path: server/protocol/src/main/protobuf
lint:
  use:
    - STANDARD
    - COMMENTS
