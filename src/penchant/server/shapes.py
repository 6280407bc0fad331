"""The JSON that comes in and goes out, as the OpenAPI document describes it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from penchant.engine import Basis, State, Strategy
from penchant.engine.gate import Action, OnDoubt

Object = dict[str, Any]
Messages = list[Any] | Object | str
Name = str | int


class Body(BaseModel):
    """A misspelt argument is refused."""

    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    type: str
    message: str
    rules: list[str] | None = Field(None, description="For a RuleConflict, the ids of the rules.")


class Error(BaseModel):
    error: Problem


class Health(BaseModel):
    status: Literal["ok"]


class Question(BaseModel):
    argument: str
    strategy: Strategy
    options: list[Any]
    text: str


class Violation(BaseModel):
    rule: str
    message: str
    id: str | None
    arguments: list[str]
    outcome: str
    reason: str | None


class Verdict(BaseModel):
    ok: bool
    violations: list[Violation]
    repair: Object | None


class Belief(BaseModel):
    model_config = ConfigDict(extra="allow")

    tool: str
    argument: str
    state: State
    probabilities: dict[str, float]


class DecisionRequest(BaseModel):
    """All that a decision was made from, by argument path."""

    user: str
    tool: str
    given: Object
    suggested: Object
    filled: Object
    session: str | None
    at: str | None
    context: Object
    answered: list[str]
    declined: dict[str, list[Any]]
    skipped: list[str]
    kept: list[str] = Field(default_factory=list)
    cleared: list[str] = Field(default_factory=list)
    options: Object = Field(default_factory=dict)


class Decision(BaseModel):
    """What to do about one call. Send it back as it came."""

    format: Literal[1, 2]
    id: str
    arguments: Object
    best_guess: Object | None
    ready: bool
    strategy: Strategy
    question: Question | None
    violations: list[Violation]
    sources: dict[str, Basis]
    overruled: Object
    allowed: dict[str, list[Any]]
    beliefs: dict[str, Belief]
    prompt: str
    acknowledgement: str
    request: DecisionRequest


class Attempt(Body):
    """A tool call as the model wrote it, with the conversation in any provider's shape."""

    tool: str
    arguments: Object
    messages: Messages | None = None
    id: str | None = None
    session: Name | None = None
    partial: bool = False


class Admission(Body):
    user: Name
    attempt: Attempt
    context: Object | None = None
    speaker: str | None = None
    on_doubt: OnDoubt = None


class Ticket(BaseModel):
    """What any worker needs to take a ruling further."""

    admission: Admission
    decision: Decision | None
    session: str | None
    asked: list[str]
    reservation: Annotated[str, Field(pattern="^[0-9a-f]{24}$")] | None


class Ruling(BaseModel):
    """What becomes of an attempt. Call the tool only if the action is run. Send it back as it came."""

    format: Literal[1]
    action: Action
    arguments: Object
    message: str = Field(description="For the agent's model: what was changed, or why the call does not run.")
    question: Question | None
    ticket: Ticket


class Answer(Body):
    """The user's answer to a decision's question, or else to a ruling's. null says that they do not mind."""

    decision: Decision | None = None
    ruling: Ruling | None = None
    value: Any


class Outcome(Body):
    ruling: Ruling


class Definitions(Body):
    definitions: list[Any] | Object
