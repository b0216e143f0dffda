"""Harden a Kubernetes manifest. Needs `pip install kubernetes-validate`.

Code checks the schema and the settings. Nothing is run on a cluster, so try the result before you
ship it: an image that needs root will not start.
"""

import shlex
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import yaml
from prompt_runner import Brief, checked, main

from context_agent import Criterion, InputError, Source

PROMPT = "Harden the security of this Kubernetes manifest. Keep its objects, images and ports."
VALIDATE = f"{shlex.quote(sys.executable)} -m kubernetes_validate --strict {{}}"


class Container(NamedTuple):
    spec: dict[str, Any]
    pod: dict[str, Any]

    @property
    def security(self) -> Any:
        """Its own `securityContext` overrides the pod's."""
        return (at(self.pod, "securityContext") or {}) | (at(self.spec, "securityContext") or {})


def at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def reaches_the_host(container: Container) -> bool:
    shared = any(container.pod.get(key) for key in ("hostNetwork", "hostPID", "hostIPC"))
    mounted = any(at(volume, "hostPath") for volume in container.pod.get("volumes") or ())
    return shared or mounted or bool(container.security.get("privileged"))


# All but the limits are from the "restricted" Pod Security Standard, which asks for more besides.
SETTINGS: dict[str, tuple[str, Callable[[Container], object]]] = {
    "non_root": (
        "securityContext.runAsNonRoot: true, and no runAsUser: 0",
        lambda c: c.security.get("runAsNonRoot") is True and c.security.get("runAsUser") != 0,
    ),
    "no_escalation": (
        "securityContext.allowPrivilegeEscalation: false",
        lambda c: at(c.spec, "securityContext.allowPrivilegeEscalation") is False,
    ),
    "drops_capabilities": (
        "securityContext.capabilities.drop: [ALL]",
        lambda c: (
            at(c.spec, "securityContext.capabilities.drop") == ["ALL"]
            and at(c.spec, "securityContext.capabilities.add") in (None, [], ["NET_BIND_SERVICE"])
        ),
    ),
    "seccomp": (
        "securityContext.seccompProfile.type: RuntimeDefault",
        lambda c: at(c.security, "seccompProfile.type") in ("RuntimeDefault", "Localhost"),
    ),
    "limits": (
        "resources.limits for cpu and memory",
        lambda c: at(c.spec, "resources.limits.cpu") and at(c.spec, "resources.limits.memory"),
    ),
    "no_host_access": (
        "no privileged mode, host namespace or hostPath volume",
        lambda c: not reaches_the_host(c),
    ),
}


def objects(text: str) -> list[Any]:
    return [each for each in yaml.safe_load_all(text) if each]


def containers(text: str) -> Iterator[Container]:
    for each in objects(text):
        for path in ("spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"):
            for key in ("initContainers", "containers"):
                for spec in at(each, f"{path}.{key}") or ():
                    yield Container(spec, at(each, path))


def lacking(setting: str, text: str) -> list[str]:
    wording, is_set = SETTINGS[setting]
    try:
        found = list(containers(text))
        faults = [f"container {at(c.spec, 'name')} needs {wording}" for c in found if not is_set(c)]
    except (yaml.YAMLError, TypeError):
        return ["it is not a well-formed manifest"]
    return faults if found else ["it has no containers"]


def workload(text: str) -> set[str]:
    """What hardening must not change. The validator only warns of a kind that it does not know."""
    identity = "apiVersion", "kind", "metadata.name"
    parts = {" ".join(str(at(each, key)) for key in identity) for each in objects(text)}
    for container in containers(text):
        parts.add(f"image {at(container.spec, 'image')}")
        parts |= {f"port {at(p, 'containerPort')}" for p in at(container.spec, "ports") or ()}
    return parts


def changes(before: set[str], text: str) -> list[str]:
    try:
        after = workload(text)
    except (yaml.YAMLError, TypeError):
        return ["it is not a well-formed manifest"]
    lost, new = sorted(before - after), sorted(after - before)
    return [f"keep {part}" for part in lost] + [f"do not add {part}" for part in new]


def brief(manifest: Source) -> Brief:
    if not find_spec("kubernetes_validate"):
        raise InputError("This example needs its validator: pip install kubernetes-validate")
    try:
        before = workload(manifest.text)
    except (yaml.YAMLError, TypeError) as error:
        raise InputError(f"{manifest.name} is not a well-formed manifest: {error}") from None
    if not any(containers(manifest.text)):
        raise InputError(f"{manifest.name} has no containers to harden.")
    checks = [
        Criterion(
            name="kubernetes_validate",
            pass_when="Every field is in the Kubernetes schema, in its right place",
            check={"command": VALIDATE, "extension": "yaml"},
            required=True,
        ),
        checked("same_workload", "Objects, images and ports are kept", partial(changes, before)),
        *(
            checked(name, f"Each container has {wording}", partial(lacking, name), required=False)
            for name, (wording, _) in SETTINGS.items()
        ),
    ]
    return Brief(PROMPT, checks, draft=manifest, output_format="code")


if __name__ == "__main__":
    main(brief, "deployment.yaml", __doc__)
