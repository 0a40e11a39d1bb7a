"""The manifests, against Kubernetes' own schema and against the product. No cluster runs them."""

import copy
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from fastapi.routing import iter_route_contexts
from kubernetes_validate import ValidationError, validate

from app.api import health
from app.cli import cli
from app.settings import Settings
from app.workers.supervisor import EXIT_SECONDS
from tests.servers import RedisServer, environment

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy/kubernetes"
KUSTOMIZATION = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())
OBJECTS = {
    f"{each['kind']}/{each['metadata']['name']}": each
    for file in KUSTOMIZATION["resources"]
    for each in yaml.safe_load_all((FOLDER / file).read_text())
}
SEGUES = ("Deployment/segue", "Job/segue-train", "CronJob/segue-refresh")
VARIABLES = OBJECTS["ConfigMap/segue"]["data"]
OLDEST, NEWEST = "1.29", "1.37"


def template(name):
    spec = OBJECTS[name]["spec"]
    return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]


def container(name):
    (only,) = template(name)["spec"]["containers"]
    return only


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_every_file_is_listed_and_fits_the_schema(version):
    assert {file.name for file in FOLDER.iterdir()} == {"kustomization.yaml", *KUSTOMIZATION["resources"]}
    for each in OBJECTS.values():
        validate(each, version, strict=True)


def test_the_schema_refuses_a_misspelt_field():
    deployment = copy.deepcopy(OBJECTS["Deployment/segue"])
    (misspelt,) = deployment["spec"]["template"]["spec"]["containers"]
    misspelt["readynessProbe"] = misspelt.pop("readinessProbe")
    with pytest.raises(ValidationError, match="readynessProbe"):
        validate(deployment, NEWEST, strict=True)


@pytest.mark.parametrize(
    ("workload", "selectors"),
    [
        ("Deployment/segue", ["Service/segue", "PodDisruptionBudget/segue"]),
        ("StatefulSet/segue-redis", ["Service/segue-redis"]),
    ],
)
def test_selectors_and_ports_find_their_pods(workload, selectors):
    for name in (workload, *selectors):
        selector = OBJECTS[name]["spec"]["selector"]
        assert selector.get("matchLabels", selector) == template(workload)["metadata"]["labels"]
    assert OBJECTS[selectors[0]]["spec"]["ports"][0]["targetPort"] == container(workload)["ports"][0]["name"]


@pytest.mark.parametrize("name", SEGUES)
def test_a_command_is_one_that_its_image_has(name):
    program, *arguments = container(name)["command"]
    stage = container(name)["image"].removeprefix("segue-")
    (recipe,) = re.findall(rf"AS {stage}\n(.*?)\nCMD", (ROOT / "Dockerfile").read_text(), re.DOTALL)
    assert container(name)["image"] in [image["name"] for image in KUSTOMIZATION["images"]]
    assert f"USER {template(name)['spec']['securityContext']['runAsUser']}\n" in recipe
    if program == "segue":
        command, _, _ = cli.parse_args(arguments, exit_on_error=False)
        assert command.__module__.startswith("app.") or stage == "trainer"
    else:
        script = Path(*arguments)
        assert re.search(rf"COPY .*deploy/{script.name} .*{script.parent}/\n", recipe)


@pytest.mark.parametrize("name", SEGUES)
def test_the_settings_are_valid_and_each_folder_is_on_the_right_volume(name, monkeypatch):
    for variable, value in VARIABLES.items():
        monkeypatch.setenv(variable, value)
    settings = Settings()
    assert {"configMapRef": {"name": "segue"}} in container(name)["envFrom"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container(name)["volumeMounts"]}
    is_local = {mounts[volume["name"]]: "emptyDir" in volume for volume in template(name)["spec"]["volumes"]}
    folders = settings.model_store, settings.data_dir, settings.local_dir, Path(VARIABLES["NUMBA_CACHE_DIR"])
    assert [is_local[str(folder.parent)] for folder in folders] == [False, False, True, True]


def test_the_service_is_probed_where_it_listens_and_has_time_to_drain():
    service, pod = container("Deployment/segue"), template("Deployment/segue")
    options = cli.parse_args(service["command"][1:])[1].arguments
    ports = {port["name"]: port["containerPort"] for port in service["ports"]}
    paths = {route.path_format for route in iter_route_contexts(health.router.routes)}
    for probe in (service[f"{kind}Probe"]["httpGet"] for kind in ("startup", "readiness", "liveness")):
        assert probe["path"] in paths and ports[probe["port"]] == options["port"]
    assert int(pod["metadata"]["annotations"]["prometheus.io/port"]) == options["port"]
    assert (options["host"], options["workers"]) == ("0.0.0.0", int(service["resources"]["requests"]["cpu"]))
    _, pause = service["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["spec"]["terminationGracePeriodSeconds"] > int(pause) + EXIT_SECONDS
    target = OBJECTS["HorizontalPodAutoscaler/segue"]["spec"]["scaleTargetRef"]
    assert (target["kind"], target["name"]) == ("Deployment", "segue")


def test_redis_is_durable_and_its_probe_needs_the_password(tmp_path):
    spec, redis = container("StatefulSet/segue-redis"), RedisServer(tmp_path)
    (variable,) = (each["name"] for each in spec["env"])
    redis.command = [word.replace(f"$({variable})", "secret") for word in spec["command"]]
    redis.command += ["--bind", "127.0.0.1", "--port", str(redis.port)]
    redis.client.get_connection_kwargs()["password"] = "secret"
    probe = [word.replace("6379", str(redis.port)) for word in spec["readinessProbe"]["exec"]["command"]]
    with redis:
        durable = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert redis.client.config_get(*durable) == durable
        runs = (subprocess.run(probe, env=environment() | given) for given in ({variable: "secret"}, {}))
        assert [run.returncode for run in runs] == [0, 1]
