"""Times the flame graph page in Chromium at 200,000 distinct stacks of 16 frames.

Run it, after ./build.sh, as: PYTHONPATH=tests python3 bench/flamegraph_page.py
"""
import statistics

from support.browser import Browser
from support.flamegraph import many_stacks, page_with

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


def main() -> None:
    page = page_with(many_stacks(200_000))
    browser = Browser()
    times: dict[str, list[float]] = {name: [] for name in ("load", *ACTIONS)}
    for _ in range(ROUNDS):
        browser.open(page.as_uri())
        browser.wait_for_paint()
        times["load"].append(browser.evaluate("performance.now()"))
        for name, action in ACTIONS.items():
            # Reading a pixel waits for the drawing.
            times[name].append(browser.evaluate(
                f"{{ const start = performance.now(); {action}; "
                "canvas.getContext('2d').getImageData(0, 0, 1, 1); performance.now() - start }"))
    browser.close()
    print(f"a page of {page.stat().st_size:,} bytes, median of {ROUNDS}")
    for name, each in times.items():
        print(f"{name:<9}{statistics.median(each):6.0f} ms")


if __name__ == "__main__":
    main()
