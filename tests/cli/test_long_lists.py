"""Lists of events and of members, at the lengths where they are cut."""
import unittest

from support import EXAMPLE, run, run_json, run_text
from support.inputs import synthetic
from support.inputs.bundles import as_file, as_tar
from support.inputs.synthetic import Event, ints, record, words

STAT = 76


class LongLists(unittest.TestCase):
    def test_summary_has_the_counts_of_forty_events(self):
        events = [Event(f"event{number}", number) for number in range(1, 42)]
        counts = [record(STAT, words(event.number) + ints(0, 0) + words(5, 1, 1)) for event in events]
        text = run_text("summary", "-", input=synthetic.as_file(events, counts))
        self.assertRegex(text, r"event40\n +and 1 more")

    def test_pprof_keeps_its_last_column_for_the_busiest_event(self):
        events = [Event(f"event{number}", number) for number in range(1, 1026)]
        samples = [event.sample(event.number) for event in [*events, events[-1]]]
        done = run("pprof", "-", input=synthetic.as_file(events, samples))
        self.assertRegex(done.stderr.decode(), r"left out: event1024;")

    def test_summary_lists_a_thousand_unused_members_and_every_part_of_the_recording(self):
        event = Event()
        folder = synthetic.as_directory([event], [synthetic.END_OF_ROUND], [event.sample(1)])
        members = {f"notes/{number}": b"x" for number in range(1001)}
        members |= {f"perf.data/{path.name}": path.read_bytes() for path in folder.iterdir()}
        listed = run_json("summary", "--json", as_file("sent.tar", as_tar(members)), expect=0)["bundle"]["members"]
        self.assertEqual([member["kind"] for member in listed], ["other"] * 1000 + ["recording"] * 2)

    def test_a_bundle_of_two_recordings_is_not_one_side_of_a_comparison(self):
        two = as_file("two.tar", as_tar({"a.data": EXAMPLE.read_bytes(), "b.data": EXAMPLE.read_bytes()}))
        self.assertIn(b"holds 2 recordings", run("diff", two, EXAMPLE, expect=1).stderr)
