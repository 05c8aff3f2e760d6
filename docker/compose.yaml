# A team's set-up. Put POSTGRES_PASSWORD in docker/.env, which git ignores. See docs/guides/deployment.md.
name: millsight

x-millsight: &millsight
  image: millsight
  pull_policy: never
  init: true

x-client: &client
  <<: *millsight
  environment:
    MLFLOW_TRACKING_URI: http://mlflow:5000
    MILLSIGHT_UI_URL: http://127.0.0.1:5000  # For the links that commands print.
  depends_on:
    mlflow: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
      retries: 20
    restart: unless-stopped

  mlflow:
    <<: *millsight
    build: {context: .., dockerfile: docker/Dockerfile}
    command:
      - mlflow
      - server
      - --backend-store-uri=postgresql+psycopg2://mlflow@postgres:5432/mlflow
      - --artifacts-destination=/artifacts
      - --host=0.0.0.0  # Inside the container. The port below is published on 127.0.0.1 alone.
      - --port=5000
      - --workers=1
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:5000:5000"]
    volumes: [artifacts:/artifacts]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      retries: 40
    depends_on:
      postgres: {condition: service_healthy}
    restart: unless-stopped

  trainer:
    <<: *client
    profiles: [train]
    entrypoint: [millsight]
    command: [train]
    volumes: ["${MILLSIGHT_DATA:-.}:/data", "cache:/work"]

  model:
    <<: *client
    profiles: [serve]
    command: [millsight, serve, "${MILLSIGHT_MODEL:-yarn-strength}", --host=0.0.0.0, --port=5001, --allow-host=model]
    ports: ["127.0.0.1:5001:5001"]
    restart: unless-stopped

  scheduler:
    <<: *millsight
    profiles: [dask]
    command: [dask, scheduler, --host=0.0.0.0, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:0"]

  worker:
    <<: *millsight
    profiles: [dask]
    command: [dask, worker, "tcp://scheduler:8786", --nthreads=1, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
    deploy: {replicas: 2}
    depends_on: [scheduler]

volumes:
  database:
  artifacts:
  cache:
