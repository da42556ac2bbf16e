"""What diff says has changed. The right answers follow from how each pair was made."""
import collections
import random
import unittest

from support import run, run_json, run_text, scratch
from support.inputs.bundles import as_file, as_zip
from support.inputs.stories import Program
from support.inputs.synthetic import CALLCHAIN, PLAIN, USER_CONTEXT, Event
from support.inputs.tracepoints import TRACEPOINT

MS = 10**6
FOUR = {"parse": 1000, "sort": 1000, "hash": 1000, "write": 1000}
DOMINATED = {"parse": 100, "sort": 100, "hash": 7200, "write": 100}


def busy(counts, length=1, **factors):
    """Each function runs `length` times as long as `counts` says, and by its own factor longer still."""
    made = Program()
    for stack, count in counts.items():
        made.run(f"main;{stack}", round(count * length * factors.get(stack, 1)))
    return made.bundle()


def with_periods(periods):
    made = Program()
    made.start(100, "app")
    for name, of_function in periods.items():
        address = made.address(name)
        made.records += [made.events[0].sample(made.time, period=period, ip=address, chain=[USER_CONTEXT, address])
                         for period in of_function]
    return made.bundle()


def waiting(**lengths):
    made = Program(with_switches=True)
    for name, of_function in lengths.items():
        for length in of_function:
            made.wait(f"main;{name};schedule", int(length))
    return made.bundle()


def diff(*words, expect=0):
    return run_json("diff", "--json", *words, expect=expect)


def marks(result, key="name"):
    return [(row[key], row["trend"]) for row in result.get("rows") or result["functions"] if row["trend"] != "same"]


class Trends(unittest.TestCase):
    def check(self, before, after, scale, *expected):
        result = diff(before, after)
        self.assertEqual(marks(result), list(expected))
        self.assertAlmostEqual(result["scale"], scale, delta=scale / 100)

    def test_only_the_function_that_changed_is_blamed_at_any_length_and_share(self):
        for counts in FOUR, DOMINATED:
            for length in 0.5, 1, 2:
                with self.subTest(counts=counts, length=length):
                    self.check(busy(counts), busy(counts, length), length)
                    self.check(busy(counts), busy(counts, length, hash=3), length, ("hash", "grew"))
                    self.check(busy(counts), busy(counts, length, hash=0.3), length, ("hash", "shrank"))

    def test_small_functions_together_show_that_the_large_one_grew(self):
        counts = {f"small{number}": 3 for number in range(30)} | {"hash": 1500}
        self.check(busy(counts), busy(counts, hash=2), 1, ("hash", "grew"))

    def test_a_function_with_500_samples_shows_growth_by_half(self):
        self.check(busy(FOUR, 0.5), busy(FOUR, 0.5, sort=1.5), 1, ("sort", "grew"))

    def test_the_scale_is_1_where_it_cannot_be_told(self):
        one, two = {"hash": 1000}, {"hash": 1000, "sort": 300}
        self.check(busy(one), busy(one, 3), 1, ("hash", "grew"))
        self.check(busy(one | {"start": 3}), busy({"hash": 3000, "start": 3}), 1, ("hash", "grew"))
        self.check(busy(two), busy(two, hash=3), 1, ("hash", "grew"))
        self.check(busy(two), busy(two, sort=3), 1, ("sort", "grew"))
        self.check(busy(FOUR), busy(FOUR, hash=3, sort=3), 1, ("hash", "grew"), ("sort", "grew"))

    def test_a_regression_in_most_functions_is_no_longer_run(self):
        counts = {"compare": 50, "probe": 15, "insert": 10, "hash": 55}
        slow = busy(counts, compare=60, probe=60, insert=50, hash=1.2)
        self.check(busy(counts), slow, 1, ("compare", "grew"), ("probe", "grew"), ("insert", "grew"))
        self.check(slow, busy(counts), 1, ("compare", "shrank"), ("probe", "shrank"), ("insert", "shrank"))
        self.check(busy(counts), busy(counts, 60), 60)

    def test_two_functions_that_agree_tell_the_scale(self):
        two = {"hash": 1000, "sort": 300}
        self.check(busy(two), busy(two, 3), 3)

    def test_many_small_functions_outvote_two_large_ones(self):
        counts = {f"small{number}": 4 for number in range(300)} | {"hash": 2000, "sort": 1000}
        self.check(busy(counts), busy(counts, 2, hash=3, sort=3), 2, ("hash", "grew"), ("sort", "grew"))

    def test_code_that_runs_once_does_not_hide_a_longer_run(self):
        once = {f"start{number}": 16 for number in range(6)}
        self.check(busy(FOUR | once), busy({name: 2000 for name in FOUR} | once), 1.985)

    def test_what_grew_most_comes_first_and_then_what_shrank_most(self):
        counts = {name: 1000 for name in "abcdefghij"} | {"small": 100, "gone": 300}
        after = busy(counts | {"fresh": 700}, small=6, c=2, d=0.1, gone=0, e=1.1)
        self.assertEqual([row["name"] for row in diff(busy(counts), after)["functions"]][:6],
                         ["c", "fresh", "small", "d", "gone", "e"])

    def test_drift_and_small_bursts_are_no_change_however_many_the_samples(self):
        self.assertEqual(marks(diff(busy(FOUR, 10), busy(FOUR, 10, hash=1.12))), [])
        self.assertEqual(marks(diff(busy(FOUR), busy(FOUR | {"interrupt": 80}))), [])
        self.assertEqual(marks(diff(busy(FOUR | {"interrupt": 80}), busy(FOUR, 3))), [])

    def test_a_change_must_stand_out_from_the_scatter_of_the_others(self):
        counts = {name: 1000 for name in "abcdefghi"}
        scattered = {"a": 0.84, "b": 0.86, "c": 0.88, "d": 1.14, "e": 1.16, "f": 1.18}
        self.assertEqual(marks(diff(busy(counts), busy(counts, i=1.6))), [("i", "grew")])
        self.assertEqual(marks(diff(busy(counts), busy(counts, i=1.6, **scattered))), [])
        self.assertEqual(marks(diff(busy(counts), busy(counts, i=3, **scattered))), [("i", "grew")])

    def test_draws_from_one_program_show_no_change_at_any_length(self):
        def draw(count):
            weights = [1 / rank for rank in range(1, len(names) + 1)]
            return busy(collections.Counter(chance.choices(names, weights, k=count)))
        chance = random.Random(1)
        for functions in 3, 300:
            names = [f"f{rank}" for rank in range(functions)]
            for before, after in (50, 100), (60, 900), (2000, 100), (1000, 1000), (8000, 16_000):
                self.assertEqual(marks(diff(draw(before), draw(after))), [], (functions, before, after))

    def test_periods_count_and_not_samples(self):
        before = with_periods({name: [1000] * 600 for name in FOUR})
        self.check(before, with_periods({name: [10_000] * 60 for name in FOUR}), 1)
        after = with_periods({name: [3000 if name == "hash" else 1000] * 600 for name in FOUR})
        self.check(before, after, 1, ("hash", "grew"))
        self.assertEqual(marks(diff("--weight=samples", before, after)), [])

    def test_one_huge_period_is_one_observation(self):
        periods = {name: [1000] * 600 for name in FOUR}
        self.check(with_periods(periods), with_periods(periods | {"hash": [1000] * 600 + [900_000]}), 1.375)


class Output(unittest.TestCase):
    before, after = busy(FOUR), busy(FOUR, 2, hash=3)

    def test_json_has_the_weights_beside_the_shares(self):
        result = diff(self.before, self.after)
        self.assertEqual((result["ratio"], result["scale"], result["compared"]), (3, 2, "self"))
        self.assertEqual(result["after"], {"event": "cpu-clock", "samples": 12_000, "period": 12_000_000,
                                           "duration_ns": 11_999 * MS})
        self.assertEqual(result["functions"][0], {
            "name": "hash", "module": "/tmp/perf-100.map", "before": 25, "after": 50, "change": 25, "noise": False,
            "before_samples": 1000, "after_samples": 6000, "before_self": MS, "after_self": 6 * MS,
            "before_total": MS, "after_total": 6 * MS, "growth": 200, "trend": "grew"})
        self.assertEqual([(row["name"], row["noise"], row["trend"]) for row in result["functions"][1:]],
                         [("parse", False, "same"), ("sort", False, "same"), ("write", False, "same")])

    def test_text_opens_with_the_totals(self):
        self.assertEqual(run_text("diff", self.before, self.after), """\
cpu-clock: rows are compared by self weight

            Total     Samples   Duration
Before    4.00 ms       4,000     4.00 s
After     12.0 ms      12,000     12.0 s
Ratio        3.00        3.00       3.00

The scale is 2.00, the ratio in most of the code. Changes are what goes beyond it.

   Before    Share      After    Share   Change  Trend  Module        Function
  1.00 ms   25.00%    6.00 ms   50.00%    +200%  grew   perf-100.map  hash

3 more, all within the noise; list them with --rows
""")
        self.assertIn("Beyond the scale, no function changed", run_text("diff", self.before, self.before))
        self.assertRegex(run_text("diff", "--rows=all", self.before, self.after), r"\+0%  same .* parse\n")

    def test_children_compares_totals_and_puts_the_culprit_above_main(self):
        counts = {"load;copy": 1000, "save;copy": 1000, "sort": 1000, "hash": 1000}
        pair = busy(counts), busy(counts | {"save;copy": 4000, "sort": 1030})
        self.assertEqual(marks(diff(*pair)), [("copy", "grew")])
        result = diff("--children", *pair)
        self.assertEqual(marks(result), [("save", "grew"), ("copy", "grew"), ("main", "grew")])
        self.assertEqual([result["functions"][0][key] for key in ("before_self", "before_total", "after_total")],
                         [0, MS, 4 * MS])

    def test_functions_of_one_name_in_one_stack_count_once(self):
        both = busy({"write;write'": 10})
        self.assertEqual([(row["name"], row["before_total"]) for row in diff(both, both)["functions"]],
                         [("write", 10_000)])

    def test_rows_may_go_by_any_keys_and_samples_be_chosen_by_them(self):
        def server(on_cpu_1):
            made = Program()
            for pid, name in (100, "web"), (200, "db"):
                made.start(pid, name)
                for function in FOUR:
                    made.run(function, 300, pid)
                    made.run(function, on_cpu_1 if (name, function) == ("db", "sort") else 300, pid, cpu=1)
            return made.bundle()
        pair = server(300), server(3000)
        result = diff("-s", "comm,cpu,sym", *pair)
        self.assertEqual([marks(result, key) for key in ("thread", "cpu", "function")],
                         [[("db", "grew")], [(1, "grew")], [("sort", "grew")]])
        self.assertEqual((result["row_count"], result["scale"]), (16, 1))
        self.assertEqual(marks(diff("--sort=thread", *pair), "thread"), [("db", "grew")])
        self.assertEqual(marks(diff("--where=thread=web", *pair)), [])
        self.assertRegex(run_text("diff", "--sort=thread,cpu", *pair), r"\+225%  grew +db +1\n")


class Waits(unittest.TestCase):
    def marks(self, before, after):
        return marks(diff("--event=off-cpu", before, after))

    def test_waits_are_compared_by_total_weight(self):
        before = waiting(db=[MS // 5] * 200, cache=[2 * MS] * 200)
        after = waiting(db=[10 * MS] * 200, cache=[2 * MS] * 200)
        self.assertEqual(self.marks(before, after), [("db", "grew"), ("main", "grew"), ("schedule", "grew")])
        self.assertRegex(run_text("diff", "--event=off-cpu", before, after),
                         r"40.0 ms +9.09% +2.00 s +83.33% +\+4900%  grew .* db\n")
        self.assertEqual(marks(diff("--event=off-cpu", "--no-children", before, after)), [("schedule", "grew")])

    def test_more_waits_are_a_longer_run_but_longer_waits_are_a_change(self):
        before = waiting(db=[MS] * 100, cache=[2 * MS] * 100)
        self.assertEqual(self.marks(before, waiting(db=[MS] * 300, cache=[2 * MS] * 300)), [])
        self.assertEqual({name for name, _ in self.marks(before, waiting(db=[3 * MS] * 100, cache=[6 * MS] * 100))},
                         {"db", "cache", "main", "schedule"})

    def test_a_few_steady_waits_are_enough_and_so_is_one_stall(self):
        for count, factor in (10, 2), (1, 50):
            self.assertEqual(self.marks(waiting(db=[10 * MS] * count, idle=[5000 * MS]),
                                        waiting(db=[factor * 10 * MS] * count, idle=[5000 * MS])), [("db", "grew")])

    def test_one_long_wait_does_not_hide_many_short_ones_in_its_row(self):
        pair = waiting(db=[MS] * 50, idle=[500 * MS]), waiting(db=[20 * MS] * 50, idle=[1500 * MS])
        self.assertEqual(marks(diff("--event=off-cpu", "--sort=thread", *pair), "thread"), [("app", "grew")])
        done = run("diff", "--event=off-cpu", "--max-growth=300", *pair, expect=6)
        self.assertIn(b"the total (+354.5%)", done.stderr)

    def test_a_few_scattered_waits_or_one_outlier_are_not(self):
        def scattered():
            return waiting(**{name: [chance.expovariate(1 / (20 * MS)) for _ in range(count)]
                              for name, count in (("db", 4), ("cache", 8), ("disk", 30))})
        chance = random.Random(1)
        for _ in range(10):
            self.assertEqual(self.marks(scattered(), scattered()), [])
        self.assertEqual(self.marks(waiting(db=[MS] * 400), waiting(db=[MS] * 400 + [900 * MS])), [])


class Events(unittest.TestCase):
    def test_an_event_that_was_recorded_twice_counts_once(self):
        made = Program(event="cycles")
        made.events.append(Event("cycles", 2, fields=PLAIN | CALLCHAIN))
        made.run("sort", 7)
        made.run("sort", 5, event=1)
        [row] = diff(made.bundle(), made.bundle())["functions"]
        self.assertEqual((row["before_samples"], row["after_samples"]), (7, 7))


class NothingCompared(unittest.TestCase):
    def test_that_is_never_an_all_clear(self):
        some, none = busy({"sort": 50}), busy({"sort": 0})
        for command in "diff", "folded", "flamegraph":
            for words, said in (([some, none], "in the later recording [nothing-to-compare]"),
                                ([none, some], "in the earlier recording [nothing-to-compare]"),
                                (["--event=cycels", some, some], 'no event named "cycels"'),
                                (["--comm=other", some, some], "in either recording [nothing-to-compare]")):
                done = run(command, *words, expect=1)
                self.assertIn(said, done.stderr.decode())
                self.assertEqual(done.stdout, b"")

    def test_events_must_count_the_same_thing(self):
        def of(event):
            made = Program(event=event)
            made.run("sort", 5)
            return made.bundle()
        for first, second in (("cycles:ppp", "cycles:P"), ("cycles", "cycles/period=9/"),
                              ("cycles:upp", "cycles/freq=9/u"), ("cycles:P", "cpu_core/cycles/P")):
            self.assertEqual(diff(of(first), of(second))["after"]["event"], second)
        for first, second in (("cycles", "cpu-clock"), ("cycles", "cycles:u"), ("cpu/event=1/", "cpu/event=2/"),
                              ("sched:sched_switch", "sched:sched_wakeup")):
            self.assertIn(b"[events-differ]", run("diff", of(first), of(second), expect=1).stderr)
        self.assertIn("cycles and cycles:u", run_text("diff", "--event=cycles", of("cycles"), of("cycles:u")))

    def test_a_probe_may_be_named_with_the_letters_of_modifiers(self):
        def of(name):
            made = Program()
            made.events = [Event(name, kind=TRACEPOINT, fields=PLAIN | CALLCHAIN)]
            made.run("sort", 5)
            return made.bundle()
        self.assertIn(b"[events-differ]", run("diff", of("probe:keep"), of("probe:peek"), expect=1).stderr)
        self.assertEqual(diff(of("probe:keep"), of("probe:keep/period=9/"))["after"]["event"], "probe:keep/period=9/")


class Gate(unittest.TestCase):
    def check(self, limit, before, after, grown=None):
        result = diff("--max-growth", limit, before, after, expect=6 if grown else 0)
        self.assertEqual((result["regressed"], result["status"]), (bool(grown), "complete"))
        self.assertEqual([each["message"] for each in result["problems"] if each["code"] == "regressed"],
                         [f"grew by more than {limit.rstrip('%')}%: {grown}"] if grown else [])

    def test_one_function_or_the_total_may_pass_the_limit(self):
        before = busy(FOUR)
        self.check("49.5", before, busy(FOUR, hash=1.5), "hash (+50.0%)")
        self.check("50.5", before, busy(FOUR, hash=1.5))
        self.check("10%", before, busy(FOUR, 1.15), "the total (+15.0%)")
        self.check("20", before, busy(FOUR, 1.15))
        self.check("10", before, busy(FOUR | {"fresh": 800}), "the total (+20.0%), fresh (new)")

    def test_symbols_that_one_side_lacks_are_no_growth(self):
        made = Program()
        for name, count in FOUR.items():
            made.run(f"main;{name}", count)
        bare = as_file("x", as_zip({"perf.data": made.members()["perf.data"]}))
        for pair, side in ((made.bundle(), bare), "after"), ((bare, made.bundle()), "before"):
            result = diff("--max-growth=10", *pair)
            self.assertEqual([(row["before_samples"], row["after_samples"], row["trend"])
                              for row in result["functions"]], [(4000, 4000, "same")])
            self.assertIn(f"(missing {side})", {problem["code"]: problem["message"]
                                                for problem in result["problems"]}["uneven-symbols"])
            self.assertEqual(run_text("folded", "--weight=samples", *pair).split()[1:], ["4000", "4000"])
            self.assertIn(b"[uneven-symbols]", run("flamegraph", *pair, expect=0).stderr)
        doubled = diff("--max-growth=10", bare, busy(FOUR, 2), expect=6)
        self.assertEqual([trend for _, trend in marks(doubled)], ["grew"])

    def test_noise_and_gains_pass(self):
        self.check("0", busy(FOUR, 0.01), busy(FOUR, 0.01, hash=2))
        self.check("0", busy(FOUR), busy(FOUR, hash=0.2))
        self.check("0", busy(FOUR), busy(FOUR, 0.5))

    def test_the_result_is_written_and_only_the_gate_gives_6(self):
        pair, path = (busy(FOUR), busy(FOUR, hash=2)), scratch() / "changes.txt"
        self.assertIn(b"hash (+100.0%) [regressed]", run("diff", "--max-growth=50", "-o", path, *pair, expect=6).stderr)
        self.assertEqual(path.read_text(), run_text("diff", *pair))
        self.assertNotIn("regressed", diff(*pair))
        run("diff", "--max-growth=50", pair[0], busy({"sort": 0}), expect=1)

    def test_the_limit_is_a_percentage(self):
        for wrong in "", "-5", "ten", "1.", "5%%", "1e3":
            self.assertIn(b"needs a percentage", run("diff", f"--max-growth={wrong}", "a", "b", expect=2).stderr)
