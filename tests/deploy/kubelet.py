"""Starts a rendered pod's command as a process here, with its rendered environment.

Three things differ from a cluster: mounts are temporary folders, ports are free ones, and 0.0.0.0 is loopback.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from tests.deploy.chart import dockerfile
from tests.support.servers import free_ports
from tests.support.waiting import wait_until
from ticketplan.embedded.process import die_with_parent
from ticketplan.embedded.programs import install

_client = httpx2.Client(trust_env=False, headers={"Connection": "close"}, timeout=30)


class Pod:
    def __init__(self, template, secrets, folder, ports):
        self.spec = template["spec"]
        [self.container] = self.spec["containers"]
        self._secrets, self.folder = secrets, folder
        self._ports = {str(port["containerPort"]): str(ports.pop()) for port in self.container.get("ports", [])}
        self._mounts = [mount["mountPath"] for mount in self.container["volumeMounts"]]
        # Stands for all that is read-only in the image.
        self.elsewhere = folder / "elsewhere"
        self.elsewhere.mkdir(parents=True)
        self._mount()
        self.env = self._environment()
        self.process = None

    def here(self, value):
        if any(Path(value).is_relative_to(mount) for mount in self._mounts):
            return f"{self.folder}{value}"
        assert not value.startswith("/"), f"{value} is on no volume"
        return "127.0.0.1" if value == "0.0.0.0" else self._ports.get(value, value)

    def _mount(self):
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            folder = Path(self.here(mount["mountPath"]))
            folder.mkdir(parents=True)
            secret, config = (volumes[mount["name"]].get(kind, {}) for kind in ("secret", "configMap"))
            for name, text in self._secrets[config["name"]].items() if config else ():
                (folder / name).write_text(text)
            for item in secret.get("items", []):
                (folder / item["path"]).write_text(self._secrets[secret["secretName"]][item["key"]])
                (folder / item["path"]).chmod(secret["defaultMode"])

    def _environment(self):
        path = [Path(sys.executable).parent, install("tini", ["tini"]) / "bin", os.defpath]
        environment = {"PATH": os.pathsep.join(map(str, path))}
        for source in self.container.get("envFrom", []):
            environment |= self._secrets[source["secretRef"]["name"]]
        for variable in self.container["env"]:
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                environment[variable["name"]] = self._secrets[reference["name"]][reference["key"]]
            else:
                environment[variable["name"]] = self.here(variable["value"])
        return environment

    def start(self):
        command = [*json.loads(dockerfile("ENTRYPOINT")), *map(self.here, self.container["args"])]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command,
                env=self.env,
                cwd=self.elsewhere,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=die_with_parent(signal.SIGTERM),
            )
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def exec(self, *command):
        done = subprocess.run(command, env=self.env, cwd=self.elsewhere, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def url(self, port_name):
        [number] = [port["containerPort"] for port in self.container["ports"] if port["name"] == port_name]
        return f"http://127.0.0.1:{self._ports[str(number)]}"

    def get(self, port_name, path, **how):
        return _client.get(self.url(port_name) + path, **how)

    def post(self, port_name, path, **how):
        return _client.post(self.url(port_name) + path, **how)

    def passes(self, kind):
        probe = self.container[f"{kind}Probe"]
        try:
            answer = self.get(probe["httpGet"]["port"], probe["httpGet"]["path"], timeout=probe["timeoutSeconds"])
        except httpx2.TransportError:
            return False
        return answer.status_code == 200

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log()
            return self.passes("startup") and self.passes("readiness")

        wait_until(ready, 90, f"{self.container['name']} to be ready")

    def terminate(self):
        """Leaves out the preStop hook's pause, but not its share of the grace period."""
        hook = self.container.get("lifecycle", {}).get("preStop")
        pause = int(hook["exec"]["command"][1]) if hook else 0
        self._deadline = time.monotonic() + self.spec["terminationGracePeriodSeconds"] - pause
        self.process.terminate()

    def status_within_grace(self):
        return self.process.wait(min(60, self._deadline - time.monotonic()))

    def remove(self):
        if self.process and self.process.poll() is None:
            # One by one, since tini gives its child a process group of its own.
            tini = psutil.Process(self.process.pid)
            for process in [*tini.children(recursive=True), tini]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()


def pods_of(release, existing_secrets, folder):
    ports, secrets = free_ports(2 * len(release.pods)), release.secrets() | existing_secrets
    secrets |= {one["metadata"]["name"]: one["data"] for one in release.all("ConfigMap")}
    return {role: Pod(template, secrets, folder / role, ports) for role, template in release.pods.items()}
