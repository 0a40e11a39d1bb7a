FROM python:3.11-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 \
    SEGUE_MODEL_STORE=/var/lib/segue/models SEGUE_DATA_DIR=/var/lib/segue/data NUMBA_CACHE_DIR=/var/cache/segue
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home segue \
    && install -d -o segue -g segue /var/lib/segue/models /var/lib/segue/data /var/cache/segue

FROM base AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY offline offline
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM base AS trainer
COPY deploy/install_torch.sh deploy/schedule.sh deploy/train.sh /opt/segue/
RUN sh /opt/segue/install_torch.sh pip
COPY --from=wheel /wheel /wheel
RUN pip install "$(echo /wheel/*.whl)[demo]"
USER 10001
# This compiles the engine's loops. On another kind of processor, each new container compiles them again.
RUN python -c "import app.service"
CMD ["sh", "/opt/segue/train.sh"]

FROM base AS service
COPY --from=wheel /wheel /wheel
RUN pip install /wheel/*.whl
USER 10001
RUN python -c "import app.service"
EXPOSE 8000
CMD ["segue", "serve", "--host", "0.0.0.0", "--port", "8000"]
