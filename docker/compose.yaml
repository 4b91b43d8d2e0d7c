# Kiln and a shared cache on one machine. From the top of the tree:
#   scripts/make-secrets docker/secrets
#   docker compose -f docker/compose.yaml [--profile gpu] up --build
name: kiln

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-kiln: &kiln
  <<: *confined
  platform: linux/amd64
  # Native libraries are unpacked into /tmp.
  tmpfs: ["/tmp:exec,mode=1777,size=256m"]
  secrets: [tokens, cache-key, cache-password]
  depends_on: [valkey]
  # Longer than kiln.drain-time.
  stop_grace_period: 30s

x-settings: &settings
  KILN_TOKENS_FILE: /run/secrets/tokens
  KILN_SHARED_CACHE_URL: redis://valkey:6379
  KILN_SHARED_CACHE_KEY_FILE: /run/secrets/cache-key
  KILN_SHARED_CACHE_PASSWORD_FILE: /run/secrets/cache-password

services:
  kiln:
    <<: *kiln
    image: kiln-compile:0.1.0
    build: {context: .., dockerfile: docker/Dockerfile, target: compile}
    environment:
      <<: *settings
      # With executors, it also runs programs on the CPU device.
      KILN_EXECUTORS: "2"
    volumes: ["kiln:/var/lib/kiln"]
    # There is no TLS here, so the ports stay on this machine.
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9000:9000"]

  kiln-gpu:
    <<: *kiln
    profiles: [gpu]
    image: kiln-gpu:0.1.0
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    environment: *settings
    volumes: ["kiln-gpu:/var/lib/kiln"]
    ports: ["127.0.0.1:8081:8080", "127.0.0.1:9001:9000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  valkey:
    <<: *confined
    image: valkey/valkey:8-alpine
    user: "10001:10001"
    command: [valkey-server, /run/secrets/valkey.conf, --save, "", --maxmemory, 768mb, --maxmemory-policy, allkeys-lru]
    secrets: [valkey.conf]

volumes:
  kiln:
  kiln-gpu:

secrets:
  tokens: {file: secrets/tokens}
  cache-key: {file: secrets/cache-key}
  cache-password: {file: secrets/cache-password}
  valkey.conf: {file: secrets/valkey.conf}
