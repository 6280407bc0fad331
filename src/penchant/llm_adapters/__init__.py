"""Language models: the protocol, litellm, a scripted model for tests, and what Penchant asks of them."""

from penchant.llm_adapters.calibration import Calibration
from penchant.llm_adapters.lite import LiteLLM, open_llm
from penchant.llm_adapters.protocol import LLM, Reply, Token, Usage
from penchant.llm_adapters.scripted import ScriptedLLM
from penchant.llm_adapters.structured import ask_json

__all__ = ["LLM", "Calibration", "LiteLLM", "Reply", "ScriptedLLM", "Token", "Usage", "ask_json", "open_llm"]
