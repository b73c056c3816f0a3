FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/cofire \
    && /opt/cofire/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/cofire /opt/cofire
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 1000 --create-home cofire && install -d -o cofire -g cofire -m 700 /data /kernels
ENV PATH=/opt/cofire/bin:$PATH NUMBA_CACHE_DIR=/kernels COFIRE_DATA_DIR=/data
USER cofire
WORKDIR /home/cofire
EXPOSE 8050
CMD ["cofire", "serve"]
