"""The soak, on a server built with ASan and UBSan, which also looks for leaks as it exits.
PERFDECODE_SOAK_SECONDS asks for a longer one, on the server that is shipped, and prints its counts."""
import os
import unittest

from soak import OPTIONS, holdings, memory, soak
from support import BUILD, PERFDECODE
from support.drivers.service import serving
from support.drivers.stand_in import wait_for

SECONDS = float(os.environ.get("PERFDECODE_SOAK_SECONDS", 0))
EVERY_ANSWER = {"complete", "damaged", "not-perf-data", "expansion-limit", "slow-client",
                "vanished", "worker-crashed", "spool-full"}


class Soak(unittest.TestCase):
    def test_soak(self):
        program = PERFDECODE if SECONDS else BUILD / "sanitize" / "perfdecode"
        with serving(*OPTIONS, program=[program]) as server:
            before = holdings(server)
            seen = soak(server, 10)
            wait_for(lambda: holdings(server) == before)
            warm = memory(server)  # now that its buffers have been used
            if SECONDS:
                seen += soak(server, SECONDS, 1)
            for seed in range(2, 20):  # a short round may miss a rare answer
                if not EVERY_ANSWER <= set(seen):
                    seen += soak(server, 5, seed)
            self.assertLessEqual(EVERY_ANSWER, set(seen))
            wait_for(lambda: holdings(server) == before)
            if SECONDS:  # ASan keeps freed memory back
                print(f"{dict(seen)}\n{before}; {warm} KiB, then {memory(server)} KiB")
                self.assertLess(memory(server) - warm, 512)


if __name__ == "__main__":
    unittest.main()
