"""--debuginfod against elfutils' own server."""
import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import unittest

from support import need_program, run, scratch
from support.drivers.stand_in import wait_for
from support.inputs.bundles import as_file, as_folder
from support.inputs.libraries import EXPORTS_ONLY, NAMED, NAMELESS, SOURCE, library, probe_both
from support.inputs.probe import parse_script, tool

PORT = 8002


def leave_the_network():
    """The server listens on every address, so this process takes a network with loopback alone."""
    new_network, set_flags, up = 0x40000000, 0x8914, 1
    if ctypes.CDLL(None).unshare(new_network) != 0:
        raise unittest.SkipTest("needs the right to make a network namespace")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


class Debuginfod(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        leave_the_network()
        path = library(SOURCE % 1, "-g")
        cls.probe, cls.stripped = probe_both(path), as_file("lib.so", path.read_bytes())
        tool("strip", cls.stripped)
        cls.log = scratch() / "log"
        with open(cls.log, "wb") as log:
            server = subprocess.Popen([need_program("debuginfod"), "-F", "-p", str(PORT), "-d", ":memory:",
                                       as_folder({"served": path.read_bytes()})], stdout=log, stderr=log, env={})
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.kill)
        wait_for(lambda: cls.script(cls.probe, "--debuginfod")[0] == NAMED)

    @staticmethod
    def script(probe, *options, port=PORT, path=os.environ["PATH"]):
        env = {"PATH": path, "DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "DEBUGINFOD_CACHE_PATH": scratch()}
        done = run("script", *options, "-", input=probe.file(), env=env, expect=0)
        leaves = [stack[0] for stack in parse_script(done.stdout.decode())]
        return [leaf.name and f"{leaf.name}+{leaf.offset}" for leaf in leaves], done.stderr.decode()

    def test_it_completes_a_stripped_file(self):
        self.assertEqual(self.script(self.probe, "--symbols", self.stripped)[0], EXPORTS_ONLY)
        self.assertEqual(self.script(self.probe, "--symbols", self.stripped, "--debuginfod"), (NAMED, ""))

    def test_pack_takes_what_the_server_gave(self):
        env = {"PATH": os.environ["PATH"], "DEBUGINFOD_URLS": f"http://127.0.0.1:{PORT}",
               "DEBUGINFOD_CACHE_PATH": scratch()}
        bundle = run("pack", "--debuginfod", "-", input=self.probe.file(), env=env, expect=0).stdout
        self.assertEqual(self.script(self.probe, "--symbols", as_file("case.tar.gz", bundle))[0], NAMED)

    def test_the_server_hears_of_a_build_id_only_with_the_option(self):
        def mentions():
            return self.log.read_text().count(identity.hex())
        identity = bytes(range(20))
        unknown = probe_both(library(SOURCE % 2), identity)
        self.script(unknown, "--local")
        self.assertEqual(mentions(), 0)
        names, messages = self.script(unknown, "--debuginfod")
        self.assertEqual(names, NAMELESS)
        self.assertNotIn("debuginfod-failed", messages)
        wait_for(mentions)

    def test_a_server_that_is_down_or_a_missing_client_is_told(self):
        for trouble in {"port": PORT + 1}, {"path": str(scratch())}:
            names, messages = self.script(self.probe, "--debuginfod", **trouble)
            self.assertEqual(names, NAMELESS)
            self.assertEqual(messages.count("debuginfod-failed"), 1, messages)
