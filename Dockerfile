# Two images of the same release archive: `cpu`, the default, and `cuda`.

FROM maven:3.9-eclipse-temurin-17 AS source
WORKDIR /source
COPY . .

FROM source AS build-cpu
RUN --mount=type=cache,target=/root/.m2 docker/build /release

FROM source AS build-cuda
RUN --mount=type=cache,target=/root/.m2 docker/build /release -Pcuda

FROM eclipse-temurin:17-jre AS runtime
# The native libraries unpack themselves into the home folder.
RUN useradd --uid 10001 --create-home batchfeed
COPY docker/healthcheck /usr/local/bin/healthcheck
USER 10001
WORKDIR /home/batchfeed
# A new volume takes its owner from the folder that it covers.
RUN mkdir huggingface state
ENV PATH=/opt/batchfeed/bin:$PATH HF_HOME=/home/batchfeed/huggingface BATCHFEED_STATE=/home/batchfeed/state
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["healthcheck", "9400"]
ENTRYPOINT ["batchfeed"]
CMD ["run", "--config", "/feed/feed.yaml", "--metrics-port", "9400"]

FROM runtime AS cuda
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /release /opt/batchfeed

FROM runtime AS cpu
COPY --from=build-cpu /release /opt/batchfeed
