"""The gate's steps. A ruling travels with all that the next step needs, so any worker can take it."""

import secrets
from typing import Any, get_args

from penchant import validate
from penchant.engine import Engine
from penchant.engine.gate import (
    Attempt,
    DoubtPolicy,
    Gate,
    ReaderOption,
    Ruling,
    is_as_admitted,
    redeemed,
    ticket,
)
from penchant.errors import InvalidInput
from penchant.evidence import latest_words
from penchant.server import shapes


class Gating:
    def __init__(self, engine: Engine, reader: ReaderOption) -> None:
        options: dict[str, Any] = {
            "user": lambda admission: admission.user,
            "context": lambda admission: admission.context,
            "speaker": lambda admission: admission.speaker,
            "reader": reader,
        }
        self._gates = {d: Gate(engine, on_doubt=d, **options) for d in (None, *get_args(DoubtPolicy))}

    def prepare(self, body: shapes.Definitions) -> Any:
        """The tool definitions to show the agent's model, in the shape that they came in."""
        return self._gates[None].prepare(body.definitions)

    def admit(self, body: shapes.Admission) -> Any:
        """Rule on a call: run it with the ruling's arguments, put its question to the user, or block it."""
        # The gate would block these too, but they are the client's faults, and not for the model to mend.
        validate.name(body.user, "user")
        validate.mapping(body.context, "context")
        latest_words(body.attempt.messages or ())
        if body.attempt.session is not None:
            validate.name(body.attempt.session, "session")
        return _ruling_json(body, self._gates[body.on_doubt].review(_attempt(body)))

    def answer(self, ruling: shapes.Ruling, value: Any) -> Any:
        gate, returned = self._redeem(ruling)
        return _ruling_json(ruling.ticket.admission, gate.answer(returned, value))

    def learn(self, body: shapes.Outcome) -> None:
        """Record that an admitted call has succeeded. Twice counts as once."""
        if body.ruling.action != "run":
            raise InvalidInput(
                f"Only a call that was allowed to run teaches, and this ruling says {body.ruling.action}."
            )
        gate, returned = self._redeem(body.ruling)
        if not is_as_admitted(gate, returned):
            raise InvalidInput(
                "This call breaks a rule, or is not the one that was admitted, so it teaches nothing. "
                "To change a call, release its ruling and admit it again."
            )
        gate.learn(returned, strict=True)

    def release(self, body: shapes.Outcome) -> None:
        """Give back what a call reserved of a budget. Only for a tool that certainly did not act."""
        gate, returned = self._redeem(body.ruling)
        gate.release(returned)

    def _redeem(self, ruling: shapes.Ruling) -> tuple[Gate, Ruling]:
        """Rebuild a ruling that the client has sent back, with the gate that made it."""
        admission, data = ruling.ticket.admission, ruling.ticket.model_dump(exclude={"admission"})
        gate = self._gates[admission.on_doubt]
        return gate, redeemed(gate, _attempt(admission), ruling.action, ruling.arguments, data)


def _attempt(admission: shapes.Admission) -> Attempt:
    fields = admission.attempt.model_dump()
    if fields["session"] is None and not fields["messages"]:  # The gate's own would last only in one worker.
        fields["session"] = fields["id"] or secrets.token_hex(8)
    return Attempt(**fields, host=(admission,))


def _ruling_json(admission: shapes.Admission, ruling: Ruling) -> dict[str, Any]:
    return {
        "format": 1,
        "action": ruling.action.value,
        "arguments": ruling.arguments,
        "message": ruling.message,
        "question": ruling.question and ruling.question.to_dict(),
        "ticket": {"admission": admission.model_dump(), **ticket(ruling)},
    }
