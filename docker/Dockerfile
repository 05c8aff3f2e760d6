# Build from the project's root: docker build -f docker/Dockerfile -t millsight .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY conf conf
COPY experiments experiments
COPY src src
# The versions come from constraints.txt. torch comes first, in its build without CUDA.
RUN python -m venv /opt/millsight \
    && /opt/millsight/bin/pip install --no-cache-dir --constraint constraints.txt \
        --no-deps --index-url https://download.pytorch.org/whl/cpu torch \
    && /opt/millsight/bin/pip install --no-cache-dir --constraint constraints.txt ".[dask,networks,postgres]"

FROM python:3.11-slim
RUN useradd --create-home --uid 1000 millsight && install -d -o millsight /artifacts /work
COPY --from=build /opt/millsight /opt/millsight
ENV PATH=/opt/millsight/bin:$PATH \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""
USER 1000
WORKDIR /work
CMD ["millsight", "--help"]
