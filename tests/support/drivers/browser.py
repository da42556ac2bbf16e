"""Drives headless Chromium through its DevTools pipe, as a user would: mouse, keys and files."""
import abc
import base64
import contextlib
import fcntl
import json
import os
import pathlib
import select
import shutil
import subprocess
import time
from typing import Any, ContextManager, Iterator, Optional, Sequence

from support import BUILD, need_program, scratch

PATIENCE = 60
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
KEY_CODES = {"Enter": 13, "Escape": 27, "Backspace": 8, "Tab": 9}
AXE = BUILD / "node" / "node_modules" / "axe-core" / "axe.min.js"

Point = tuple[float, float]


class Tab(abc.ABC):
    """What a test can do in any browser."""

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def open(self, url: str) -> None: ...

    @abc.abstractmethod
    def evaluate(self, expression: str) -> Any: ...

    @abc.abstractmethod
    def in_frame(self) -> ContextManager[None]:
        """Meanwhile, expressions are evaluated in the page's sandboxed frame."""

    @abc.abstractmethod
    def hover(self, x: float, y: float) -> None: ...

    @abc.abstractmethod
    def drag(self, *points: Point) -> None:
        """Presses the mouse button at the first point, and releases it at the last."""

    @abc.abstractmethod
    def press(self, *keys: str) -> None: ...

    @abc.abstractmethod
    def type(self, text: str) -> None: ...

    @abc.abstractmethod
    def pick(self, selector: str, *paths: pathlib.Path) -> None:
        """Chooses these in a file field."""

    @abc.abstractmethod
    def picture(self) -> bytes: ...

    @staticmethod
    def find(selector: str) -> str:
        return f"document.querySelector({json.dumps(selector)})"

    def wait_for(self, expression: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (value := self.evaluate(expression)):
            if time.monotonic() > deadline:
                raise AssertionError(f"{expression} stayed false on:\n{self.text('body')}")
            time.sleep(0.05)
        return value

    def wait_for_paint(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def text(self, selector: str) -> str:
        """What a user can read there: nothing, if it is hidden or absent."""
        return str(self.evaluate(f"(e => e?.checkVisibility() ? e.innerText : '')({self.find(selector)})"))

    def rows(self, selector: str) -> list[list[str]]:
        """The cells of the table in there, without its headings."""
        return list(self.evaluate(f"[...{self.find(selector)}.querySelectorAll('tbody tr')]"
                                  ".map(row => [...row.cells].map(cell => cell.textContent))"))

    def chosen(self, selector: str) -> str:
        return str(self.evaluate(f"{self.find(selector)}.selectedOptions[0].text"))

    def bounds(self, selector: str) -> dict[str, float]:
        return dict(self.evaluate(f"{self.find(selector)}.getBoundingClientRect().toJSON()"))

    def middle(self, selector: str) -> Point:
        self.evaluate(f"{self.find(selector)}.scrollIntoView({{block: 'nearest'}})")
        box = self.bounds(selector)
        assert box["width"], f"{selector} is hidden"
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click_at(self, x: float, y: float) -> None:
        self.drag((x, y))

    def click(self, selector: str) -> None:
        self.click_at(*self.middle(selector))

    def choose(self, selector: str, start: str) -> None:
        """Picks the first option whose text starts so."""
        self.evaluate(f"(menu => {{ [...menu.options].find(o => o.text.startsWith("
                      f"{json.dumps(start)})).selected = true; "
                      f"menu.dispatchEvent(new Event('change')) }})({self.find(selector)})")

    def go(self, steps: int) -> None:
        """Back or forward, within one page."""
        self.evaluate("new Promise(done => { addEventListener('popstate', () => setTimeout(done)); "
                      f"history.go({steps}) }})")

    def screenshot(self, name: str) -> None:
        """Leaves build/screenshots/NAME.png for a person to look at."""
        folder = BUILD / "screenshots"
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.png").write_bytes(self.picture())


class Browser(Tab):
    """One tab of Chromium. `complaints` gathers uncaught errors, policy violations and dialogs.

    Asked whether to leave a page, it says yes, and counts that in `times_asked_to_stay`."""

    def __init__(self) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium-browser")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        its_input, self._commands = os.pipe()
        self._answers, its_output = os.pipe()

        def use_descriptors_3_and_4() -> None:
            moved = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            os.dup2(moved[0], 3)
            os.dup2(moved[1], 4)

        self._process = subprocess.Popen(
            [program or need_program("chromium"), *FLAGS, *as_root, f"--user-data-dir={scratch()}"],
            preexec_fn=use_descriptors_3_and_4, close_fds=False, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self._pending = b""
        self._last_id = 0
        self._tab: Optional[str] = None
        self._frame: Optional[str] = None
        self._loaded = False
        self.times_asked_to_stay = 0
        self.complaints: list[str] = []
        self.requests: list[str] = []
        self._target: Optional[str] = None
        self.new_tab()

    def new_tab(self) -> None:
        """Takes the place of the old one, so that nothing which its page still does can disturb the next."""
        old, self._tab = self._target, None
        self._target = self.call("Target.createTarget", url="about:blank")["targetId"]
        if old:
            self.call("Target.closeTarget", targetId=old)
        self._tab = self._attach(str(self._target))
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1200, 700)

    def close(self) -> None:
        os.close(self._commands)  # Chromium leaves when its pipe closes
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        os.close(self._answers)

    def _attach(self, target: str) -> str:
        return str(self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"])

    def _receive(self) -> Any:
        while b"\0" not in self._pending:
            ready = select.select([self._answers], [], [], PATIENCE)[0]
            more = os.read(self._answers, 1 << 20) if ready else b""
            if not more:
                raise AssertionError("Chromium does not answer")
            self._pending += more
        text, _, self._pending = self._pending.partition(b"\0")
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method == "Page.loadEventFired":
            self._loaded = True
        elif method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif method == "Page.javascriptDialogOpening" and details["type"] == "beforeunload":
            self.times_asked_to_stay += 1
            self._send("Page.handleJavaScriptDialog", None, {"accept": True})
        elif method in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening") or (
                method == "Log.entryAdded" and details["entry"]["source"] == "security"):
            self.complaints.append(json.dumps(details))
        return message

    def _send(self, method: str, session: Optional[str], parameters: dict[str, Any]) -> int:
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters}
        if session or self._tab:
            command["sessionId"] = session or self._tab
        with open(self._commands, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(command).encode() + b"\0")
        return self._last_id

    def call(self, method: str, session: Optional[str] = None, **parameters: Any) -> Any:
        sent = self._send(method, session, parameters)
        while (message := self._receive()).get("id") != sent:
            pass
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, url: str) -> None:
        """On a busy machine Chromium may drop a navigation. So the old page may not ask first, and we try again."""
        self.evaluate("onbeforeunload = null")
        self._loaded = False
        self.complaints.clear()
        self.requests.clear()
        for _ in range(3):
            self.call("Page.navigate", url=url)
            while not self._loaded and (self._pending or select.select([self._answers], [], [], PATIENCE / 3)[0]):
                self._receive()
            if self._loaded:
                return
        raise AssertionError(f"{url} does not load")

    def leave_by(self, expression: str) -> None:
        """For an expression that loads a page."""
        self._loaded = False
        self.evaluate(f"void setTimeout(() => {expression})")
        while not self._loaded:
            self._receive()

    def _find_frame(self) -> str:
        deadline = time.monotonic() + PATIENCE
        url = self.wait_for("document.querySelector('iframe')?.src")
        while time.monotonic() < deadline:
            for target in self.call("Target.getTargets")["targetInfos"]:
                if target["type"] == "iframe" and target["url"] == url:
                    return self._attach(target["targetId"])
            time.sleep(0.05)
        raise AssertionError("the page has no sandboxed frame")

    @contextlib.contextmanager
    def in_frame(self) -> Iterator[None]:
        self._frame = self._find_frame()
        try:
            yield
        finally:
            self._frame = None

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", self._frame, expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression[:500]}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def hover(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def drag(self, *points: Point) -> None:
        steps = [("mousePressed", points[0]), *(("mouseMoved", point) for point in points[1:]),
                 ("mouseReleased", points[-1])]
        for kind, (x, y) in steps:
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1,
                      buttons=int(kind != "mouseReleased"))

    def carry(self, selector: str, paths: Sequence[pathlib.Path], *steps: str) -> None:
        """Steps of dragging files there from outside the browser."""
        x, y = self.middle(selector)
        for kind in steps:
            self.call("Input.dispatchDragEvent", type=kind, x=x, y=y,
                      data={"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1})

    def drop(self, selector: str, *paths: pathlib.Path) -> None:
        self.carry(selector, paths, "dragEnter", "dragOver", "drop")

    def pick(self, selector: str, *paths: pathlib.Path) -> None:
        field = self.call("Runtime.evaluate", expression=self.find(selector))["result"]["objectId"]
        self.call("DOM.setFileInputFiles", objectId=field, files=list(map(str, paths)))

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            code = KEY_CODES.get(key, 0)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text,
                      windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def picture(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def barriers(self) -> list[str]:
        """What axe-core finds serious or critical, outside any frame."""
        self.evaluate(f"if (!window.axe) {{ {AXE.read_text()}\n}}")
        found = self.evaluate("axe.run({iframes: false, resultTypes: ['violations']}).then(r => r.violations)")
        return [f"{rule['id']}: {node['html']}: {node['failureSummary']}" for rule in found
                for node in rule["nodes"] if node["impact"] in ("serious", "critical")]
