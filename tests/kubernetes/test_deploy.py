"""deploy/ on a real cluster of one node. The cluster has no kube-proxy, metrics server or policy engine,
so the Service's own address, scaling by load and the NetworkPolicy are checked for form only."""
import copy
import json
import os
import re
import unittest

from cluster import running_cluster
from support import EXAMPLE, ROOT, run, run_text, scratch
from support.drivers.containers import product_image, start_suite
from support.drivers.service import Client

FOLDED = "/v1/folded"
STRICTLY = ["--validate=strict", "--warnings-as-errors"]
# All that differs from deploy/. The pods must fit on any machine, and a busy one must not make the test a slow client.
CHANGES = {"name": "perfdecode",
           "resources": {"requests": {"cpu": "100m", "memory": "1Mi", "ephemeral-storage": None}},
           "env": [{"name": "PERFDECODE_IDLE_TIMEOUT", "value": "none"},
                   {"name": "PERFDECODE_HEADER_TIMEOUT", "value": "none"}]}


def setUpModule():
    global cluster
    start_suite("kubernetes")
    version = run_text("--version").split()[1]
    cluster = unittest.enterModuleContext(running_cluster(product_image(), f"docker.io/library/perfdecode:{version}"))
    cluster.wait_for("the default account",
                     lambda: cluster.kubectl("get", "serviceaccount", "default", check=False).returncode == 0)
    cluster.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted",
                    "pod-security.kubernetes.io/warn=restricted")


class Manifests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        applied = cluster.kubectl("apply", "--dry-run=server", *STRICTLY, "-o", "json", "-k", ROOT / "deploy")
        cls.objects = {item["kind"]: item for item in json.loads(applied.stdout)["items"]}
        cls.template = cls.objects["Deployment"]["spec"]["template"]
        cls.container = cls.template["spec"]["containers"][0]

    def admit(self, specification):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one"}, "spec": specification}
        return cluster.kubectl("create", "--dry-run=server", "-f", "-", given=pod, check=False)

    def test_the_pod_is_admitted_at_the_restricted_level(self):
        done = self.admit(self.template["spec"])
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_the_server_would_refuse_a_laxer_pod(self):
        laxer = copy.deepcopy(self.template["spec"])
        del laxer["securityContext"]["seccompProfile"]
        self.assertIn('violates PodSecurity "restricted', self.admit(laxer).stderr)

    def test_the_objects_point_at_each_other(self):
        labels = self.template["metadata"]["labels"]
        service, policy = self.objects["Service"]["spec"], self.objects["NetworkPolicy"]["spec"]
        self.assertEqual(service["selector"], labels)
        self.assertEqual(service["ports"][0]["targetPort"], self.container["ports"][0]["name"])
        self.assertEqual(policy["podSelector"]["matchLabels"], labels)
        self.assertEqual(self.objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"],
                         self.objects["Deployment"]["metadata"]["name"])

    def test_egress_is_denied(self):
        policy = self.objects["NetworkPolicy"]["spec"]
        self.assertIn("Egress", policy["policyTypes"])
        self.assertFalse(policy.get("egress"))

    def test_the_service_knows_every_variable(self):
        usage = run_text("serve", "--help")
        for variable in self.container["env"]:
            flag = variable["name"].removeprefix("PERFDECODE_").lower().replace("_", "-")
            self.assertIn(f"--{flag} ", usage)

    def test_the_grace_period_outlasts_the_drain(self):
        drain = int(re.search(r"--drain-timeout .*\((\d+)s\)", run_text("serve", "--help"))[1])
        pause = self.container["lifecycle"]["preStop"]["sleep"]["seconds"]
        self.assertGreater(self.template["spec"]["terminationGracePeriodSeconds"], pause + drain)

    def test_the_image_tag_is_this_version(self):
        self.assertIn(self.container["image"].split(":")[1], run_text("--version").split())


class Pods(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        overlay = scratch()
        patch = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "perfdecode"},
                 "spec": {"template": {"spec": {"containers": [CHANGES]}}}}
        (overlay / "kustomization.yaml").write_text(json.dumps(
            {"resources": [os.path.relpath(ROOT / "deploy", overlay.resolve())],
             "patches": [{"patch": json.dumps(patch)}]}))
        cluster.kubectl("apply", *STRICTLY, "-k", overlay)
        cls.recording = EXAMPLE.read_bytes()
        cls.expected = run("folded", EXAMPLE, expect=0).stdout

    def ready_pods(self):
        """A client for each pod that the Service sends requests to, by the pod's name."""
        return {endpoint["targetRef"]["name"]: Client(part["ports"][0]["port"], endpoint["addresses"][0])
                for part in cluster.get("endpointslices", "-l", "kubernetes.io/service-name=perfdecode")["items"]
                for endpoint in part["endpoints"] or [] if endpoint["conditions"]["ready"]}

    def two_ready_pods(self, without=None):
        """Two are the autoscaler's minimum."""
        return cluster.wait_for("two ready pods",
                                lambda: len(pods := self.ready_pods()) == 2 and without not in pods and pods)

    def status_of(self, name):
        return cluster.get("pod", name)["status"]["containerStatuses"][0]

    def test_each_pod_decodes_an_upload(self):
        for client in self.two_ready_pods().values():
            self.assertEqual(client.post(FOLDED, self.recording).body, self.expected)

    def test_each_probe_is_answered(self):
        name, client = self.two_ready_pods().popitem()
        [container] = cluster.get("pod", name)["spec"]["containers"]
        for probe in ("livenessProbe", "readinessProbe"):
            self.assertEqual(client.get(container[probe]["httpGet"]["path"]).status, 200)

    def test_a_deleted_pod_finishes_its_upload_and_is_replaced(self):
        name, client = self.two_ready_pods().popitem()
        # A finalizer keeps the pod's status after its container has ended.
        cluster.kubectl("patch", "pod", name, '--patch={"metadata": {"finalizers": ["test.invalid/keep"]}}')
        half = len(self.recording) // 2
        with client.begin_admitted(FOLDED, len(self.recording)) as upload:
            upload.sendall(self.recording[:half])

            cluster.kubectl("delete", "pod", name, "--wait=false")
            cluster.wait_for("the drain", lambda: client.get("/readyz").status == 503)
            self.assertEqual(client.post(FOLDED, b"").error, (503, "draining"))

            upload.sendall(self.recording[half:])
            reply = client.finish(upload, FOLDED)
        self.assertEqual((reply.status, reply.body), (200, self.expected))
        ended = cluster.wait_for("the pod to end", lambda: self.status_of(name)["state"].get("terminated"))
        self.assertEqual(ended["exitCode"], 0)
        self.two_ready_pods(without=name)
