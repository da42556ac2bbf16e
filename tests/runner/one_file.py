"""Runs the unittest file argv[1], and writes a line of JSON for each case to argv[2]."""
import json
import pathlib
import sys
import unittest


class Result(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.names.append(test.id())

    def cases(self) -> dict[str, tuple[str, str]]:
        cases = {name: ("passed", "") for name in self.names}
        for outcome, entries in (("skipped", self.skipped), ("failed", self.errors + self.failures),
                                 ("failed", self.expectedFailures)):
            for test, text in entries:
                case = getattr(test, "test_case", test)  # a subtest counts with its test
                earlier = cases.get(case.id(), ("", ""))[1]
                heading = "" if case is test else f"{test}\n"
                cases[case.id()] = (outcome, f"{earlier}{heading}{text}\n")
        return cases


def main() -> None:
    source = pathlib.Path(sys.argv[1])
    sys.path.insert(0, str(source.parent))
    result = Result()
    unittest.defaultTestLoader.loadTestsFromName(source.stem).run(result)
    with open(sys.argv[2], "w", encoding="utf-8") as results:
        for name, (outcome, detail) in result.cases().items():
            name = name.removeprefix(source.stem + ".")
            print(json.dumps([name, outcome, detail]), file=results)


if __name__ == "__main__":
    main()
