"""The service's description in OpenAPI 3.1."""

from typing import Any

from editgauge.core.version import __version__
from editgauge.metrics.protocols.model import Rules
from editgauge.scoring.engine.result import Result
from editgauge.service.forms import MAX_FILE_BYTES, MAX_PIXELS, UPLOAD_SECONDS

_PICTURES = {
    "source": "The picture before the edit",
    "mask": "White where the edit belongs",
    "reference": "The swatch or garment",
    "truth": "A known-good output, for the scores that need one",
}
_TEXTS = {
    "label": "The material, or the garment's type",
    "instruction": "What was asked for",
    "surface": "What is to change, in place of an instruction",
}
_REFUSALS = {
    400: "A field is missing, unknown or unreadable",
    401: "The token is missing or wrong",
    403: "Without a token, only this machine is served",
    408: f"The upload took over {UPLOAD_SECONDS} s",
    413: f"A picture has over {MAX_FILE_BYTES:,} bytes or {MAX_PIXELS:,} pixels",
    415: "The body is no multipart form, or a picture is HEIC and the `heic` extra is absent",
    500: "The service failed on this request",
    503: "The models are loading or the queue is full. Retry-After gives the seconds to wait",
}
_TEXT: dict[str, Any] = {"type": "string"}


def describe(rules: Rules, *, needs_token: bool) -> dict[str, Any]:
    """Return the document for one protocol."""
    result = Result.model_json_schema(mode="serialization", ref_template=_place("{model}"))
    problem = _record(field={"type": ["string", "null"]}, message=_TEXT)
    schemas = result.pop("$defs") | {"Result": result}
    schemas["Error"] = _record(error=_TEXT, problems={"type": "array", "items": problem})
    health = _record(status=_TEXT, protocol=_TEXT, protocol_version={"type": "integer"})
    task = {name: _upload(text) for name, text in _PICTURES.items()}
    task |= {name: _TEXT | {"description": text} for name, text in _TEXTS.items()}
    edit = {"output": _upload("The edited picture"), **task}
    edit["maps"] = {"type": "boolean", "description": "Also give the region and the maps"}
    guarded: dict[str, Any] = {"security": [{"token": []}] if needs_token else []}
    inspect = _post(edit, ["output", *rules.requires], _answer("The verdict", _ref("Result")))
    prepare = _post(task, [*rules.requires], _answer("Done", _record(prepared={"const": True})))
    ahead = "Work on a task while its editor does. Send the same fields again with the output."
    states = {"200": _answer("Ready", health), "503": _answer("The models are loading", health)}
    metrics = {"responses": {"200": {"description": "In Prometheus's text format"}}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"editgauge: {rules.name} v{rules.version}",
            "description": rules.description,
            "version": __version__,
        },
        "paths": {
            "/v1/inspect": {"post": _named("inspect", "Judge one edit.") | inspect | guarded},
            "/v1/prepare": {"post": _named("prepare", ahead) | prepare | guarded},
            "/health": {"get": _named("health", "Ask if it is ready.") | {"responses": states}},
            "/metrics": {"get": _named("metrics", "Read its metrics.") | metrics | guarded},
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _post(fields: dict[str, Any], required: list[str], success: dict[str, Any]) -> dict[str, Any]:
    form = _record(**fields) | {"required": required, "additionalProperties": False}
    refusals = {str(status): _answer(text, _ref("Error")) for status, text in _REFUSALS.items()}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}},
        "responses": {"200": success} | refusals,
    }


def _named(name: str, summary: str) -> dict[str, Any]:
    return {"operationId": name, "summary": summary}


def _answer(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _record(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties]}


def _upload(description: str) -> dict[str, Any]:
    return {"type": "string", "format": "binary", "description": description}


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": _place(name)}


def _place(name: str) -> str:
    return f"#/components/schemas/{name}"
