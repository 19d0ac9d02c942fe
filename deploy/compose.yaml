# A server, PostgreSQL, NATS and workers. It has never been started: see docs/scale.md, which also has the steps.
name: trodden
services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: trodden
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?letters and digits}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --username, trodden, --host, 127.0.0.1]
      interval: 2s
      retries: 30

  queue:
    image: nats:2.10
    restart: unless-stopped
    command: [--jetstream, --store_dir, /data, --user, trodden, --pass, '${QUEUE_PASSWORD:?letters and digits}']
    volumes: [queue:/data]
    ports: [127.0.0.1:4222:4222]

  server:
    build: { context: .., dockerfile: deploy/Dockerfile, target: server }
    restart: unless-stopped
    command: [server, --host, 0.0.0.0, --data, /data]
    environment:
      TRODDEN_SERVER_URL: ${SERVER_URL:-http://localhost:7350}
      TRODDEN_DATABASE: postgres://trodden:${DATABASE_PASSWORD}@database/trodden
    volumes: [server:/data]
    ports: [127.0.0.1:7350:7350]
    depends_on:
      database: { condition: service_healthy }

  worker:
    profiles: [workers]
    build: { context: .., dockerfile: deploy/Dockerfile, target: worker }
    restart: unless-stopped
    init: true
    command: [worker, --workers, '2']
    environment:
      TRODDEN_TEAM: http://server:7350/${PROJECT:-acme/shop}
      # Compose's own network.
      TRODDEN_HTTP_HOSTS: server
      TRODDEN_KEY: ${WORKER_KEY:-}
      TRODDEN_QUEUE: nats://trodden:${QUEUE_PASSWORD}@queue:4222
    # The workers' own trodden.yaml, and the .env with their secrets.
    volumes: [./worker:/project:ro]
    deploy: { replicas: 3 }
    depends_on: [server, queue]

volumes:
  database:
  queue:
  server:
