ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ticketplan \
    && /opt/ticketplan/bin/pip install --no-cache-dir -c constraints.txt .

FROM ${BASE}
# A new volume takes the owner of the folder that it is mounted on.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 ticketplan \
    && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home --shell /usr/sbin/nologin ticketplan \
    && install -d -o 10001 -g 10001 /var/lib/ticketplan /var/lib/ticketplan-public /var/cache/ticketplan
COPY --from=build /opt/ticketplan /opt/ticketplan
ENV PATH=/opt/ticketplan/bin:$PATH \
    TICKETPLAN_HOME=/var/lib/ticketplan/home \
    TICKETPLAN_CACHE_DIR=/var/cache/ticketplan \
    HF_HOME=/var/cache/ticketplan/huggingface
# With no URLs set, `up` keeps its database and its keys in the home.
VOLUME /var/lib/ticketplan
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
EXPOSE 8080 9464
# As process 1, a role that is still starting would ignore SIGTERM. tini signals only the role, not its children.
ENTRYPOINT ["tini", "--", "ticketplan"]
CMD ["--help"]
