"""The routes, and the OpenAPI document that describes them."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from penchant.engine import Engine, returned_decision
from penchant.engine.gate import ReaderOption
from penchant.errors import InvalidInput, PenchantError
from penchant.server import faults, shapes, verbs
from penchant.server.access import AccessMiddleware, Tokens
from penchant.server.gating import Gating

MAX_BODY = 2_000_000  # Bytes.

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": shapes.Error, "description": kind.__name__} for kind, status in faults.STATUSES.items()
}


def create_app(
    engine: Engine,
    tokens: Tokens,
    *,
    reader: ReaderOption = None,
    max_body: int = MAX_BODY,
    closes: bool = False,
) -> FastAPI:
    """An ASGI application. ``reader`` is the gate's, and with ``closes`` it closes the engine as it stops."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        if closes:
            engine.close()

    # The interactive pages are off, since they load scripts from elsewhere.
    about: Any = {"title": "Penchant", "version": version("penchant"), "docs_url": None, "redoc_url": None}
    app = FastAPI(**about, lifespan=lifespan, separate_input_output_schemas=False, redirect_slashes=False)
    app.state.engine = engine
    app.add_middleware(AccessMiddleware, tokens=tokens, max_body=max_body)
    for kind in (PenchantError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, faults.handle)
    for verb, result in verbs.RESULTS.items():
        text = str(inspect.getdoc(getattr(Engine, verb)))
        if verb in verbs.FOR_ADMINS:
            text += "\n\nIt needs the admin's token."
        _route(app, verb, verbs.body_of(verb), result, text, partial(verbs.call, engine, verb))
    _add_gate(app, engine, Gating(engine, reader))

    @app.get("/health", operation_id="health", responses={200: {"model": shapes.Health}, 503: _ERRORS[503]})
    def health() -> Response:
        """Is the store within reach?"""
        engine.store.version()
        return faults.respond({"status": "ok"})

    return app


def openapi() -> dict[str, Any]:
    """The OpenAPI document, which is the same for any tools."""
    with Engine([]) as engine:
        return create_app(engine, Tokens("unused")).openapi()


def _add_gate(app: FastAPI, engine: Engine, gating: Gating) -> None:
    def answer(body: shapes.Answer) -> Any:
        """Record the user's answer, and give the next decision or ruling."""
        if body.ruling is not None and body.decision is None:
            return gating.answer(body.ruling, body.value)
        if body.decision is not None and body.ruling is None:
            return engine.answer(returned_decision(engine, body.decision.model_dump()), body.value).to_dict()
        raise InvalidInput("Give either a decision or a ruling to answer.")

    steps: list[tuple[Callable[[Any], Any], Any, Any]] = [
        (gating.prepare, shapes.Definitions, list[Any] | shapes.Object),
        (gating.admit, shapes.Admission, shapes.Ruling),
        (answer, shapes.Answer, shapes.Decision | shapes.Ruling),
        (gating.learn, shapes.Outcome, None),
        (gating.release, shapes.Outcome, None),
    ]
    for step, body, result in steps:
        _route(app, step.__name__, body, result, step.__doc__ or "", partial(_for_anybody, step))


def _for_anybody(step: Callable[[Any], Any], body: Any, is_admin: bool) -> Any:
    return step(body)


def _route(
    app: FastAPI, name: str, shape: Any, result: Any, text: str, work: Callable[[Any, bool], Any]
) -> None:
    def endpoint(body: shape, request: Request) -> Response:
        return faults.respond(work(body, request.state.is_admin))

    app.post(
        f"/v1/{name}",
        operation_id=name,
        summary=name,
        description=text,
        responses={200: {"model": result} if result else {}, **_ERRORS},
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # Only for the OpenAPI document.
    )(endpoint)
