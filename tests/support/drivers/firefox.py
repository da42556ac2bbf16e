"""Drives headless Firefox through Marionette, which needs no driver program."""
import base64
import contextlib
import json
import pathlib
import socket
import subprocess
from typing import Any, Iterator

from support import need_program, scratch
from support.drivers.browser import PATIENCE, Point, Tab
from support.drivers.stand_in import wait_for

PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes to a file
    "network.dns.disabled": True,  # so that it calls no server of its own
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Firefox(Tab):
    def __init__(self) -> None:
        profile, self.downloads = scratch(), scratch()
        preferences = PREFERENCES | {"browser.download.dir": str(self.downloads)}
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()))
        self._process = subprocess.Popen(
            [need_program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={"HOME": str(profile), "PATH": "/usr/bin:/bin", "MOZ_HEADLESS_WIDTH": "1200",
                 "MOZ_HEADLESS_HEIGHT": "1400"},
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            port = profile / "MarionetteActivePort"
            wait_for(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 3 * PATIENCE) as connection:
                self._stream = connection.makefile("rwb")
            self._receive()  # its greeting
            self.call("WebDriver:NewSession")
        except BaseException:
            self._end()
            raise

    def _end(self) -> None:
        self._process.terminate()
        self._process.wait()

    def close(self) -> None:
        self._stream.close()
        self._end()

    def _receive(self) -> Any:
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise AssertionError(f"{command} {parameters}: {error['message']}")
        return result.get("value") if isinstance(result, dict) else result

    def open(self, url: str) -> None:
        self.call("WebDriver:Navigate", url=url)

    def evaluate(self, expression: str) -> Any:
        return self.call("WebDriver:ExecuteScript", script=f"return {expression}", args=[])

    @contextlib.contextmanager
    def in_frame(self) -> Iterator[None]:
        self.wait_for("frames.length")
        self.call("WebDriver:SwitchToFrame", id=0)
        try:
            yield
        finally:
            self.call("WebDriver:SwitchToParentFrame")

    def _act(self, device: str, *actions: dict[str, Any]) -> None:
        self.call("WebDriver:PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    def hover(self, x: float, y: float) -> None:
        self._act("pointer", {"type": "pointerMove", "x": int(x), "y": int(y)})

    def drag(self, *points: Point) -> None:
        first, *rest = ({"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in points)
        self._act("pointer", first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0})

    def press(self, *keys: str) -> None:
        self._act("key", *({"type": kind, "value": KEYS.get(key, key)}
                           for key in keys for kind in ("keyDown", "keyUp")))

    def type(self, text: str) -> None:
        self.press(*text)

    def pick(self, selector: str, *paths: pathlib.Path) -> None:
        (field,) = self.call("WebDriver:FindElement", using="css selector", value=selector).values()
        self.call("WebDriver:ElementSendKeys", id=field, text="\n".join(map(str, paths)))

    def picture(self) -> bytes:
        return base64.b64decode(self.call("WebDriver:TakeScreenshot", full=False))
