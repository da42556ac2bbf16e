"""`serve --symbols`: files are found by build id, wherever they lie, and never by name."""
import shutil
import struct
import time
import unittest

from support.drivers.service import copy_of_product, open_folder, serving
from support.inputs import uploads
from support.inputs.libraries import SOURCE, library
from support.inputs.probe import functions

ID = uploads.BUILD_ID.hex()
NAMED, NAMELESS = b"app;hidden 1000\n", b"app;[app] 1000\n"


def library_with_id(identity):
    return library(SOURCE % 1, f"-Wl,--build-id=0x{identity}")


def folded(server, path, build_id=uploads.BUILD_ID):
    """Of one sample in that library, which the recording knows as /app."""
    address = 0x1000 + functions(path)["hidden"].start
    data = uploads.recording(0, module=b"/app", build_id=build_id) + uploads.samples(1, address)
    return server.post("/v1/folded", data).body


class Symbols(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.right = library_with_id(ID)

    def test_a_tree(self):
        folder = open_folder()
        with serving("--symbols", folder) as server:
            self.assertEqual(folded(server, self.right), NAMELESS)
            (folder / ".build-id" / ID[:2]).mkdir(parents=True)
            shutil.copy(self.right, folder / ".build-id" / ID[:2] / f"{ID[2:]}.debug")
            self.assertEqual(folded(server, self.right), NAMED)

    def test_a_flat_folder_whatever_its_files_are_called(self):
        empty, folder = open_folder(), open_folder()
        shutil.copy(self.right, folder / "any name%s")
        (folder / "cut").write_bytes(self.right.read_bytes()[:70])
        (folder / "notes.txt").write_text("no ELF file")
        with serving("--symbols", empty, "--symbols", folder) as server:
            self.assertEqual(folded(server, self.right), NAMED)

    def test_more_files_than_one_worker_identifies(self):
        folder = open_folder()
        (folder / "empty").touch()
        for number in range(17_000):
            (folder / f"BZh {number}").hardlink_to(folder / "empty")
        libraries = {bytes([number]) * 20: library_with_id(f"{number:02x}" * 20) for number in (1, 2)}
        for identity, path in libraries.items():
            shutil.copy(path, folder / ("\n" + identity.hex()).ljust(255, "x"))
        with serving("--symbols", folder) as server:
            for identity, path in libraries.items():
                self.assertEqual(folded(server, path, identity), NAMED)

    def test_an_index_that_could_not_be_made_is_tried_again(self):
        folder, program = open_folder(), copy_of_product()
        with serving("--symbols", folder, program=[program]) as server:
            program.chmod(0o644)
            shutil.copy(self.right, folder / "new")
            time.sleep(3)  # a folder that has only just changed is read again in any case
            self.assertEqual(server.post("/v1/check", b"x").status, 500)
            program.chmod(0o755)
            self.assertEqual(folded(server, self.right), NAMED)

    def test_files_may_come_and_go(self):
        folder = open_folder()
        with serving("--symbols", folder) as server:
            self.assertEqual(folded(server, self.right), NAMELESS)
            shutil.copy(self.right, folder / "new")
            self.assertEqual(folded(server, self.right), NAMED)
            (folder / "new").unlink()
            self.assertEqual(folded(server, self.right), NAMELESS)

    def test_an_id_that_only_a_section_holds(self):
        folder, content = open_folder(), bytearray(self.right.read_bytes())
        (start,), (size, count) = struct.unpack_from("<Q", content, 32), struct.unpack_from("<HH", content, 54)
        for at in range(start, start + size * count, size):
            if content[at:at + 4] == b"\4\0\0\0":  # PT_NOTE
                content[at] = 0
        (folder / "module").write_bytes(content)
        with serving("--symbols", folder) as server:
            self.assertEqual(folded(server, self.right), NAMED)

    def test_neither_a_name_nor_a_link_that_leads_out_finds_a_file(self):
        folder, outside = open_folder(), open_folder()
        shutil.copy(self.right, outside / "lib.so")
        (folder / "link").symlink_to(outside / "lib.so")
        shutil.copy(library_with_id("77" * 20), folder / "app")
        address = 0x1000 + functions(folder / "app")["hidden"].start
        without_id = uploads.recording(0, module=b"/app", build_id=b"") + uploads.samples(1, address)
        with serving("--symbols", folder) as server:
            self.assertEqual(folded(server, self.right), NAMELESS)
            self.assertEqual(server.post("/v1/folded", without_id).body, NAMELESS)


if __name__ == "__main__":
    unittest.main()
