"""Holds a reply of the service to its OpenAPI description."""
import http.client
import json
import re
from typing import Any

from support import BUILD

DESCRIPTION = json.loads((BUILD / "job" / "openapi.json").read_text())
TYPES: dict[str, Any] = {"object": dict, "array": list, "string": str, "integer": int,
                         "number": (int, float), "boolean": bool}
KEYWORDS = {"type", "enum", "pattern", "required", "properties", "additionalProperties", "items",
            "description", "nullable"}


def resolve(item: Any) -> Any:
    if "$ref" not in item:
        return item
    found = DESCRIPTION
    for step in item["$ref"].split("/")[1:]:
        found = found[step]
    return found


def check_value(schema: Any, value: Any, where: str) -> None:
    """Knows only as much of JSON Schema as the description uses, and fails on any more."""
    schema = resolve(schema)
    assert set(schema) <= KEYWORDS, f"{where}: cannot check {set(schema) - KEYWORDS}"
    if value is None and schema.get("nullable"):
        return
    assert isinstance(value, TYPES[schema["type"]]), f"{where}: {value!r} is no {schema['type']}"
    assert value in schema.get("enum", [value]), f"{where}: {value!r} is not listed"
    assert "pattern" not in schema or re.search(schema["pattern"], value), f"{where}: {value!r}"
    for name in schema.get("required", []):
        assert name in value, f"{where} lacks {name}"
    if isinstance(value, dict):
        for name, member in value.items():
            inner = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            if inner:
                check_value(inner, member, f"{where}.{name}")
    elif isinstance(value, list):
        for item in value:
            check_value(schema["items"], item, f"{where}[]")


def check_reply(method: str, target: str, status: int, headers: http.client.HTTPMessage,
                body: bytes) -> None:
    path = target.partition("?")[0]
    where = f"{method} {path} {status}"
    assert headers["X-Content-Type-Options"] == "nosniff", where
    assert "default-src 'none'" in headers["Content-Security-Policy"], where

    operation = DESCRIPTION["paths"].get(path, {}).get(method.lower().replace("head", "get"))
    if operation:
        assert str(status) in operation["responses"], f"{where} is not described: {body!r}"
        response = resolve(operation["responses"][str(status)])
    else:
        assert status in (400, 401, 404, 405, 408), where
        response = DESCRIPTION["components"]["responses"]["BadRequest"]

    for name, header in response.get("headers", {}).items():
        if name in headers or resolve(header).get("required"):
            check_value(resolve(header)["schema"], headers[name], f"{where} {name}")
    kind = headers.get_content_type()
    assert kind in response["content"], f"{where}: {kind} is not described"
    if method != "HEAD" and re.search(r"[/+]json$", kind):
        check_value(response["content"][kind]["schema"], json.loads(body), where)
