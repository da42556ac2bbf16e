"""deploy/ against a real API server on loopback. There is no node, so no pod runs."""
import copy
import json
import os
import secrets
import socket
import subprocess
import time
import unittest

from support import BUILD, ROOT, need_program, run_text, scratch

os.environ["PATH"] = f"{BUILD / 'kubernetes' / 'bin'}:{os.environ['PATH']}"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Deploy(unittest.TestCase):
    @classmethod
    def start(cls, program, *arguments):
        with open(cls.folder / f"{program}.log", "wb") as log:
            process = subprocess.Popen([need_program(program), *arguments], cwd=cls.folder,
                                       stdout=log, stderr=log)
        cls.addClassCleanup(process.wait)
        cls.addClassCleanup(process.kill)

    @classmethod
    def kubectl(cls, *arguments, given=None, check=True):
        done = subprocess.run(
            [need_program("kubectl"), *cls.access, "-n", "test", *arguments], cwd=cls.folder,
            input=json.dumps(given), capture_output=True, text=True,
            env={"HOME": str(cls.folder)})
        if check and done.returncode != 0:
            raise AssertionError(done.stderr)
        return done

    @classmethod
    def start_api_server(cls):
        cls.folder = scratch()
        store, peers, api = free_ports(3)
        token = secrets.token_hex(16)
        (cls.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", cls.folder / "key"], check=True,
                       capture_output=True)
        store_url, peer_url = f"http://127.0.0.1:{store}", f"http://127.0.0.1:{peers}"
        cls.start("etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--listen-peer-urls={peer_url}",
                  f"--initial-advertise-peer-urls={peer_url}", f"--initial-cluster=default={peer_url}",
                  f"--listen-client-urls={store_url}", f"--advertise-client-urls={store_url}")
        cls.start("kube-apiserver", f"--etcd-servers={store_url}", "--cert-dir=certs",
                  f"--secure-port={api}", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                  "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
                  "--service-account-key-file=key", "--service-account-signing-key-file=key",
                  "--service-account-issuer=test", "--token-auth-file=tokens.csv")
        cls.access = [f"--server=https://127.0.0.1:{api}", f"--token={token}",
                      "--certificate-authority=certs/apiserver.crt"]
        deadline = time.monotonic() + 120
        while cls.kubectl("get", "--raw", "/readyz", check=False).returncode != 0:
            if time.monotonic() > deadline:
                raise AssertionError((cls.folder / "kube-apiserver.log").read_text()[-3000:])
            time.sleep(0.5)

    @classmethod
    def setUpClass(cls):
        cls.start_api_server()
        cls.kubectl("create", "namespace", "test")
        cls.kubectl("label", "namespace", "test", "pod-security.kubernetes.io/enforce=restricted",
                    "pod-security.kubernetes.io/warn=restricted")
        cls.kubectl("create", "serviceaccount", "default")
        applied = cls.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-o", "json",
                              "-k", ROOT / "deploy")
        cls.objects = {item["kind"]: item for item in json.loads(applied.stdout)["items"]}
        cls.template = cls.objects["Deployment"]["spec"]["template"]
        cls.container = cls.template["spec"]["containers"][0]

    def admit(self, specification):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one"}, "spec": specification}
        return self.kubectl("create", "--dry-run=server", "-f", "-", given=pod, check=False)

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

    def test_the_image_tag_is_this_version(self):
        self.assertIn(self.container["image"].split(":")[1], run_text("--version").split())


if __name__ == "__main__":
    unittest.main()
