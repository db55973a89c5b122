# docker build -f deploy/Dockerfile .
FROM python:3.14.8-slim-trixie
# LightGBM, which `tmrw train` uses, needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE NOTICE.md /source/
COPY state /source/state
COPY normalizer /source/normalizer
COPY stream /source/stream
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home --uid 10001 tmrw && install -d -o tmrw /var/cache/tmrw
USER 10001
WORKDIR /home/tmrw
# Kernels are compiled for the machine that runs them, once, into this folder.
ENV NUMBA_CACHE_DIR=/var/cache/tmrw
EXPOSE 8740 8741
ENTRYPOINT ["tmrw"]
CMD ["--help"]
