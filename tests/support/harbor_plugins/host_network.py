"""Imported by Harbor: lets containers reach a server on the host's loopback."""

from pathlib import Path

from harbor.environments.docker.docker import DockerEnvironment


class HostNetwork(DockerEnvironment):
    # Harbor drops --extra-docker-compose for a separate verifier.
    def __init__(self, *arguments, **keywords):
        keywords["extra_docker_compose"] = [Path(__file__).with_suffix(".yaml")]
        super().__init__(*arguments, **keywords)
