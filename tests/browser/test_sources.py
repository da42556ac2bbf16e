"""Tools from npm on the sources of the pages and of the API's description."""
import subprocess
import unittest

from support import BUILD, ROOT

TOOLS = BUILD / "node" / "node_modules" / ".bin"


class Sources(unittest.TestCase):
    def succeeds(self, tool, *arguments):
        done = subprocess.run([TOOLS / tool, *arguments], cwd=BUILD / "node", text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_scripts_of_each_page_agree_with_their_types(self):
        shared = sorted((ROOT / "web" / "shared").glob("*.js"))
        for folder in ("flamegraph", "upload"):
            self.succeeds("tsc", "--allowJs", "--checkJs", "--noEmit", "--strict", "--skipLibCheck",
                          "--target", "es2023", *shared, *sorted((ROOT / "web" / folder).glob("*.js")))

    def test_a_validator_accepts_the_api_description(self):
        self.succeeds("validate-api", BUILD / "job" / "openapi.json")


if __name__ == "__main__":
    unittest.main()
