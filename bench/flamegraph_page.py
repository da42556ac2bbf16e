"""Times the flame graph page in Chromium at 200,000 distinct stacks of 16 frames.

Run it, after ./build.sh, as: PYTHONPATH=tests python3 bench/flamegraph_page.py
"""
import statistics

from support.drivers.browser import Browser
from support.inputs.flamegraph import many_stacks, page_with

ROUNDS = 7
POINT = ("{clientX: canvas.getBoundingClientRect().x + 50, "
         "clientY: canvas.getBoundingClientRect().y + 70}")
ACTIONS = {
    "hover": f"canvas.dispatchEvent(new MouseEvent('mousemove', {POINT}))",
    "zoom": f"canvas.dispatchEvent(new MouseEvent('click', {POINT}))",
    "reset": "reset.click()",
    "search": "search.value = 'f4503'; search.dispatchEvent(new Event('input'))",
    "range": "to.dispatchEvent(new KeyboardEvent('keydown', {key: 'PageDown'}))",
    "table": "search.value = ''; search.dispatchEvent(new Event('input')); functions.click()",
    "function": "panel.querySelector('td button').click()",
    "invert": "invert.click()",
}


def cpu_milliseconds(browser: Browser) -> float:
    """Of the page's thread, which also draws the canvas. A busy machine changes it far less than the clock."""
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return 1000 * float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))


def main() -> None:
    page = page_with(many_stacks(200_000))
    browser = Browser()
    browser.call("Performance.enable")
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in ("load", *ACTIONS)}
    for _ in range(ROUNDS):
        browser.open(page.as_uri())
        browser.wait_for_paint()
        times["load"].append((browser.evaluate("performance.now()"), cpu_milliseconds(browser)))
        for name, action in ACTIONS.items():
            before = cpu_milliseconds(browser)
            # Reading a pixel waits for the drawing.
            elapsed = browser.evaluate(
                f"{{ const start = performance.now(); {action}; "
                "canvas.getContext('2d').getImageData(0, 0, 1, 1); performance.now() - start }")
            browser.wait_for_paint()
            times[name].append((elapsed, cpu_milliseconds(browser) - before))
    browser.close()
    print(f"a page of {page.stat().st_size:,} bytes, median of {ROUNDS}")
    for name, each in times.items():
        elapsed, cpu = map(statistics.median, zip(*each))
        print(f"{name:<9}{elapsed:6.0f} ms elapsed{cpu:6.0f} ms of CPU")


if __name__ == "__main__":
    main()
