"""Settings of the NLP service."""

from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, SecretStr

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Use = Literal["llm", "llm_fallback", "judge"]


class EndpointConfig(NamedTuple):
    use: str
    """The middle of its settings' names."""
    base_url: str | None
    model: str | None
    api_key: SecretStr | None
    profile: str | None
    trusted: bool = False
    """It may be sent private numbers and secrets as they were written."""
    allow_http: bool = False

    def setting(self, part: str) -> str:
        return f"TICKETPLAN_{self.use}_{part}".upper()


class NlpSettings(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, use_attribute_docstrings=True)

    llm_base_url: str | None = Field(default=None, repr=False)
    """An OpenAI-compatible endpoint. Without one, the embedded model reads."""
    llm_model: str | None = None
    """The model to ask there. On Azure, it is the deployment."""
    llm_api_key: SecretStr | None = None
    """The only key that is sent there."""
    llm_profile: str | None = None
    """What the server takes, as a profile's name or as JSON. By default, the host decides."""
    llm_trusted: bool = False
    """The endpoint is sent text unmasked, as one on this machine is."""
    llm_allow_http: bool = False
    """The key may go over `http://` to another machine."""
    llm_fallback_base_url: str | None = Field(default=None, repr=False)
    """A second endpoint, for while the first is paused."""
    llm_fallback_model: str | None = None
    """The same as `TICKETPLAN_LLM_MODEL`, for the second endpoint."""
    llm_fallback_api_key: SecretStr | None = None
    """The same as `TICKETPLAN_LLM_API_KEY`, for the second endpoint."""
    llm_fallback_profile: str | None = None
    """The same as `TICKETPLAN_LLM_PROFILE`, for the second endpoint."""
    llm_fallback_trusted: bool = False
    """The same as `TICKETPLAN_LLM_TRUSTED`, for the second endpoint."""
    llm_fallback_allow_http: bool = False
    """The same as `TICKETPLAN_LLM_ALLOW_HTTP`, for the second endpoint."""
    judge_base_url: str | None = Field(default=None, repr=False)
    """The endpoint that checks drafts and judges evaluations."""
    judge_model: str | None = None
    """The same as `TICKETPLAN_LLM_MODEL`, for the judge."""
    judge_api_key: SecretStr | None = None
    """The same as `TICKETPLAN_LLM_API_KEY`, for the judge."""
    judge_profile: str | None = None
    """The same as `TICKETPLAN_LLM_PROFILE`, for the judge."""
    judge_trusted: bool = False
    """The same as `TICKETPLAN_LLM_TRUSTED`, for the judge."""
    judge_allow_http: bool = False
    """The same as `TICKETPLAN_LLM_ALLOW_HTTP`, for the judge."""
    llm_timeout: float = Field(default=60, gt=0, le=3600)
    """Seconds for a whole call to one endpoint, with its repair."""
    llm_mask: bool = False
    """Mask even for an endpoint that is on this machine or trusted."""
    llm_cascade: bool = False
    """The embedded model reads first, and the endpoint is asked when it is unsure."""
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    """A name on the model hub, a local folder, or `none` for TF-IDF alone."""
    fact_check_model: str | None = None
    """A model on this machine that checks drafted replies against their articles."""
    coverage: float = Field(default=0.95, ge=0.5, le=0.999)
    """How often the true value should be among the plausible ones."""

    def endpoint(self, use: Use) -> EndpointConfig:
        return EndpointConfig(use, *(getattr(self, f"{use}_{part}") for part in EndpointConfig._fields[1:]))

    @property
    def has_embedding_model(self) -> bool:
        return self.embedding_model.strip().lower() != "none"

    @property
    def embedding_name(self) -> str:
        """Vectors of different names cannot be compared."""
        return Path(self.embedding_model.strip()).name if self.has_embedding_model else "wording"

    @property
    def reads_embedded(self) -> bool:
        return self.llm_cascade or not self.llm_base_url


class NlpConfig(NlpSettings):
    cache_dir: Path
    """Shared by the whole machine: converted models."""
    state_dir: Path
    """Where to keep what was learned from each policy, in folders that only their owner can read."""
