"""Renders the chart with the real helm."""

import base64
import json
import os
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from ticketplan.embedded.programs import install
from ticketplan.supervisor import Role

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm"
ROLES = {"gateway", *map(str, Role)}
LEAST = {
    "image": {"repository": "registry.example.test/ticketplan"},
    "secrets": {"databaseUrl": {"existingSecret": "database"}, "brokerUrl": {"existingSecret": "broker"}},
}


def read_yaml(path):
    return YAML(typ="safe").load(path)


EVERYTHING = read_yaml(Path(__file__).with_name("everything.yaml"))


def helm(*arguments, values, status=0):
    command = [install("helm", ["kubernetes-helm 4.*"]) / "bin/helm", *arguments, "--values", "-"]
    # Never the developer's own cluster.
    environment = os.environ | {"KUBECONFIG": os.devnull}
    done = subprocess.run(command, input=json.dumps(values), env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def merged(values, changes):
    both = {key: merged(values[key], new) for key, new in changes.items() if isinstance(values.get(key), dict)}
    return values | changes | both


def dockerfile(instruction):
    """What follows the last such instruction."""
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    return [line.partition(" ")[2] for line in lines if line.startswith(f"{instruction} ")][-1]


class Release:
    def __init__(self, values, name="desk"):
        text = helm("template", name, CHART, "--namespace", "support", values=values).stdout
        self.resources = [resource for resource in YAML(typ="safe").load_all(text) if resource]
        jobs = self.all("Job") + [one["spec"]["jobTemplate"] for one in self.all("CronJob")]
        templates = [one["spec"]["template"] for one in self.all("Deployment") + jobs] + self.all("Pod")
        self.pods = {_role(template): template for template in templates}

    def all(self, kind):
        return [resource for resource in self.resources if resource["kind"] == kind]

    def by_role(self, kind):
        return {_role(resource): resource for resource in self.all(kind)}

    def container(self, role):
        [container] = self.pods[role]["spec"]["containers"]
        return container

    def env(self, role):
        """By name, the value or else the reference."""
        return {one["name"]: one.get("value") or one["valueFrom"] for one in self.container(role)["env"]}

    def secrets(self):
        """Those that the chart makes, decoded."""
        return {
            secret["metadata"]["name"]: {key: base64.b64decode(text).decode() for key, text in secret["data"].items()}
            for secret in self.all("Secret")
        }

    def secrets_of(self, role):
        """The name of every Secret that the pod refers to."""
        container, volumes = self.container(role), self.pods[role]["spec"]["volumes"]
        return (
            {one["valueFrom"]["secretKeyRef"]["name"] for one in container["env"] if "valueFrom" in one}
            | {one["secretRef"]["name"] for one in container.get("envFrom", [])}
            | {one["secret"]["secretName"] for one in volumes if "secret" in one}
        )

    def selected(self, labels):
        return {role for role, pod in self.pods.items() if labels.items() <= pod["metadata"]["labels"].items()}


def _role(resource):
    return resource["metadata"]["labels"].get("app.kubernetes.io/component")
