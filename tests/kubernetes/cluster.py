"""A real Kubernetes cluster of one node, all inside one container. node/start.sh is what runs there."""
import contextlib
import json
import pathlib
import secrets
import subprocess
import time
from typing import Any, Callable, Iterator, Optional, TypeVar

from support import BUILD, Argument, scratch
from support.drivers.containers import build_image, in_network_of, podman, running

NODE = pathlib.Path(__file__).parent / "node"
PROGRAMS = (BUILD / "kubernetes").resolve()
PATIENCE_SECONDS = 600

T = TypeVar("T")


class Cluster:
    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder

    def kubectl(self, *arguments: Argument, given: Any = None,
                check: bool = True) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run([PROGRAMS / "bin/kubectl", "--kubeconfig", self.folder / "kubeconfig", *arguments],
                              input=json.dumps(given), capture_output=True, text=True, env={"HOME": str(self.folder)})
        if check and done.returncode != 0:
            raise AssertionError(f"kubectl {arguments} failed: {done.stderr}{self.logs()}")
        return done

    def get(self, *arguments: str) -> Any:
        return json.loads(self.kubectl("get", "--output=json", *arguments).stdout)

    def logs(self) -> str:
        return "".join(f"\n--- {path.name}\n{path.read_text(errors='replace')[-3000:]}"
                       for path in sorted(self.folder.glob("*.log")))

    def wait_for(self, what: str, condition: Callable[[], Optional[T]]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            if time.monotonic() > deadline or (self.folder / "failed").exists():
                raise AssertionError(f"waited in vain for {what}{self.logs()}")
            time.sleep(0.5)
        return result


def save_image(image: str, name: str, path: pathlib.Path) -> None:
    podman("tag", image, name)
    podman("save", "--output", path, name)
    podman("untag", image, name)


@contextlib.contextmanager
def running_cluster(image: str, name: str) -> Iterator[Cluster]:
    """The node has this image under this name. Meanwhile, the caller is on the node's network."""
    folder = scratch()
    (folder / "tokens.csv").write_text(f"{secrets.token_hex(16)},admin,1,system:masters\n")
    node = build_image("node", NODE, "--target=node")
    save_image(build_image("pause", NODE, "--target=pause"), "localhost/pause:1", folder / "pause.tar")
    save_image(image, name, folder / "product.tar")
    # The timeout ends the node even if the test is killed.
    with (running("--privileged", "--cgroupns=private", "--network=none", "--hostname=node", "--timeout=2400",
                  "--pids-limit=-1", f"--volume={PROGRAMS}:/kubernetes:ro", f"--volume={NODE}:/node:ro",
                  f"--volume={folder}:/work", node, "/node/start.sh") as container,
          in_network_of(container)):
        cluster = Cluster(folder)
        cluster.wait_for("the cluster to start", (folder / "started").exists)
        yield cluster
