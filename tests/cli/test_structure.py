"""Holds the sources to the directions in docs/architecture.md."""
import collections
import graphlib
import json
import pathlib
import re
import subprocess
import unittest

from support import ROOT, need_program

BUILD = ROOT / "build"
STAGES = "vocabulary base container framing compressed records reader tracepoints bundle timeline symbols profile queries repair writers commands api".split()
BASICS = ["common", "decoder/include"]
# What each folder may include, beside its own files. A stage may also include the earlier ones.
MAY_INCLUDE = {
    "common": BASICS,
    "decoder/include": [],
    **{f"decoder/{stage}": BASICS + [f"decoder/{earlier}" for earlier in STAGES[:place]]
       for place, stage in enumerate(STAGES)},
    "job": BASICS,
    "web": [],
    "sandbox/os": BASICS,
    "sandbox/protocol": BASICS,
    "sandbox/child": BASICS + ["sandbox/os", "sandbox/protocol"],
    "sandbox/unpacker": BASICS + ["sandbox/os", "sandbox/protocol", "sandbox/child"],
    "sandbox/worker": BASICS + ["sandbox/os", "sandbox/protocol", "sandbox/child"],
    "sandbox/supervisor": BASICS + ["sandbox/os", "sandbox/protocol", "job", "web"],
    "sandbox/perf": BASICS + ["sandbox/os", "sandbox/supervisor", "job"],
    "cli": BASICS + ["job", "sandbox/os", "sandbox/protocol", "sandbox/supervisor", "sandbox/worker/worker.h",
                     "sandbox/unpacker/unpacker.h", "sandbox/perf/session.h"],
    "service": BASICS + ["job", "web", "sandbox/os", "sandbox/supervisor"],
}
TOP_FOLDERS = {folder.split("/")[0] for folder in MAY_INCLUDE}


def includes_of(source):
    text = source.read_text()
    for name in re.findall(r"#include <(perfdecode/.*)>", text):
        yield pathlib.Path("decoder/include", name)
    for name in re.findall(r'#include "(.*)"', text):
        yield pathlib.Path(name) if (ROOT / name).exists() else pathlib.Path("decoder", name)


INCLUDES = {source.relative_to(ROOT): list(includes_of(source))
            for top in TOP_FOLDERS for source in (ROOT / top).rglob("*.[ch]")}


def symbols_of(path, *options):
    listing = subprocess.check_output([need_program("nm"), "--portability", *options, path], text=True)
    return {line.split()[0] for line in listing.splitlines() if line and not line.endswith(":")}


class Structure(unittest.TestCase):
    def assert_no_circle(self, graph):
        self.assertGreater(len(graph), 100)
        try:
            graphlib.TopologicalSorter({node: set(uses) - {node} for node, uses in graph.items()}).prepare()
        except graphlib.CycleError as error:
            self.fail("a circle: " + " <- ".join(map(str, error.args[1])))

    def test_every_include_keeps_to_its_direction(self):
        for source, headers in INCLUDES.items():
            [folder] = [folder for folder in MAY_INCLUDE if source.is_relative_to(folder)]
            for header in headers:
                self.assertTrue(any(map(header.is_relative_to, [folder, *MAY_INCLUDE[folder]])),
                                f"{source} includes {header}")

    def test_no_files_include_each_other(self):
        """A source and its header count as one."""
        graph = collections.defaultdict(list)
        for source, headers in INCLUDES.items():
            graph[source.with_suffix("")] += [header.with_suffix("") for header in headers]
        self.assert_no_circle(graph)

    def test_no_files_call_each_other(self):
        objects = {}
        for entry in json.loads((BUILD / "compile_commands.json").read_text()):
            source = pathlib.Path(entry["file"]).relative_to(ROOT)
            if source in INCLUDES:
                objects.setdefault(source, BUILD / re.search(r" -o (\S+)", entry["command"])[1])
        owners = {name: source for source, path in objects.items()
                  for name in symbols_of(path, "--extern-only", "--defined-only")}
        self.assert_no_circle({source: [owners[name] for name in symbols_of(path, "--undefined-only") if name in owners]
                               for source, path in objects.items()})

    def test_the_server_and_the_supervisor_contain_no_parser(self):
        """perfdecode-serve holds both. The perfdecode command holds the worker too."""
        parsers = symbols_of(BUILD / "decoder/libpd_decoder.a", "--extern-only", "--defined-only")
        self.assertLessEqual({"pd_decode", "pd_elf_open"}, parsers & symbols_of(BUILD / "perfdecode"))
        server = symbols_of(BUILD / "perfdecode-serve")
        self.assertIn("sandbox_run", server)
        self.assertEqual(parsers & server, set())
        self.assertEqual(symbols_of(BUILD / "sandbox/libpd_perf.a", "--extern-only", "--defined-only") & server, set())
        self.assertEqual([name for name in server if re.match("ZSTD|inflate|lzma|archive_|.*demangle", name)], [])
