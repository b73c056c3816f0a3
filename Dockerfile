# The full image has the C compiler that mat-io needs.
FROM python:3.14 AS build
COPY . /source
RUN python -m venv /opt/cofire \
    && /opt/cofire/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
        --only-binary :all: --no-binary mat-io "/source[matlab]"

FROM python:3.14-slim
COPY --from=build /opt/cofire /opt/cofire
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 1000 --create-home cofire && install -d -o cofire -g cofire -m 700 /data /kernels
ENV PATH=/opt/cofire/bin:$PATH NUMBA_CACHE_DIR=/kernels COFIRE_DATA_DIR=/data
USER cofire
WORKDIR /home/cofire
EXPOSE 8050
CMD ["cofire", "serve"]
