# From the repository's root:
#   docker build -f docker/Dockerfile -t deeptag:0.1.0 .
#   docker build -f docker/Dockerfile -t deeptag:0.1.0-gpu --target gpu .
#   docker build -f docker/Dockerfile -t deeptag:0.1.0-train --target train .

# Any glibc image whose `python` is 3.11 and has venv.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS cpu-packages
WORKDIR /source
COPY LICENSE README.md pyproject.toml requirements.txt ./
COPY services services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/deeptag \
    && /opt/deeptag/bin/pip install --constraint requirements.txt ".[cluster]"

FROM cpu-packages AS gpu-packages
# The two wheels hold the same files and declare no conflict. This one brings its own CUDA libraries.
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/deeptag/bin/pip uninstall --yes faiss-cpu \
    && /opt/deeptag/bin/pip install --constraint requirements.txt faiss-gpu==1.15.1

FROM cpu-packages AS train-packages
# PyTorch's wheel brings its own CUDA libraries, and runs on a CPU as well.
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/deeptag/bin/pip install --constraint requirements.txt ".[cluster,train]"

FROM ${BASE_IMAGE} AS runtime
LABEL org.opencontainers.image.title=DeepTag org.opencontainers.image.licenses=Apache-2.0
# 1000 is also the user of NVIDIA's Triton image, which reads what this one writes to /models.
RUN useradd --uid 1000 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin deeptag \
    && install --directory --owner deeptag --group deeptag /data /cache /models
ENV PATH=/opt/deeptag/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONUNBUFFERED=1 \
    DEEPTAG_HOST=0.0.0.0 \
    DEEPTAG_DATA=/data \
    DEEPTAG_MODEL_CACHE=/cache/models \
    HF_HOME=/cache/huggingface
USER 1000:1000
VOLUME ["/data", "/cache"]
EXPOSE 8000
ENTRYPOINT ["deeptag"]
CMD ["serve"]

FROM runtime AS gpu
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=gpu-packages /opt/deeptag /opt/deeptag

FROM runtime AS train
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=train-packages /opt/deeptag /opt/deeptag

FROM runtime AS cpu
COPY --from=cpu-packages /opt/deeptag /opt/deeptag
