"""A model behind the official client, which does the retrying."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from analysis.endpoint.messages import Part, Reply, parse_reply
from annotation.errors import InputError, Problem

if TYPE_CHECKING:
    from openai import APIStatusError

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_TIMEOUT_S = 10
MAX_ERROR_CHARACTERS = 300
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
UNKNOWN_FIELD = re.compile(
    r"unsupported|not supported|unrecognized|unknown|unexpected|not permitted|not allowed"
    r"|extra.forbidden|instead",
    re.IGNORECASE,
)
UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such|not a valid) model\b"
    r"|\bmodel\b\W*\S*\W*(was |is )?(not found|does not exist)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sampling:
    """Only the fields that are set are sent."""

    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    top_logprobs: int | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


class CallFailed(Exception):
    """One call failed for good, and the run goes on. An `InputError` is what stops a run."""


class Endpoint:
    """Threads can share one. `prefix` starts the names of the variables that messages blame."""

    def __init__(
        self,
        model: str,
        base_url: str | None,
        api_key: str | None,
        *,
        max_retries: int,
        timeout_s: float,
        prefix: str = "OPENAI",
    ) -> None:
        if not base_url and not api_key:
            raise InputError(
                f"There is no endpoint for '{model}'. Set {prefix}_BASE_URL, {prefix}_API_KEY or "
                "both, in the environment or in .env."
            )
        if api_key and not re.fullmatch(r"[ -~]+", api_key):
            message = "holds a character that no key has. Copy it again."
            raise InputError(Problem(f"{prefix}_API_KEY", message))
        base_url = base_url or OPENAI_URL
        self.model = model
        self.address = _public_address(base_url, prefix)
        self._prefix = prefix
        self._secrets = [s for s in (api_key, unquote(urlsplit(base_url).password or "")) if s]
        self._token_limit = TOKEN_LIMITS[0]
        self._reached = False
        try:
            import openai
        except ImportError as error:
            message = "An endpoint needs the openai package. Install it with: pip install openai"
            raise InputError(message) from error
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=api_key or "none",  # the client insists, and a local server takes any
            max_retries=max_retries,
            timeout=openai.Timeout(timeout_s, connect=min(timeout_s, CONNECT_TIMEOUT_S)),
        )

    def ask(self, content: str | Sequence[Part], sampling: Sampling) -> Reply:
        """The reply to one user message."""
        import openai

        try:
            body = self._post(content, sampling)
        except openai.APIStatusError as error:
            self._reached = True
            raise self._refusal(error) from None  # the cause can quote the key
        except openai.APIError as error:
            raise self._silence(error) from None
        self._reached = True
        if reply := parse_reply(body):
            return reply
        raise CallFailed(self._safe(f"not a chat completion: {body.decode(errors='replace')}"))

    def _post(self, content: str | Sequence[Part], sampling: Sampling) -> bytes:
        import openai

        field = self._token_limit
        try:
            return self._send(content, sampling, field)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # "max_tokens is too large" is about the value, which the other name would not mend.
            said = error.response.text
            unknown = "max_tokens" in said and UNKNOWN_FIELD.search(said)
            if field != TOKEN_LIMITS[0] or not unknown or sampling.max_tokens is None:
                raise
        self._token_limit = TOKEN_LIMITS[1]
        return self._send(content, sampling, self._token_limit)

    def _send(self, content: str | Sequence[Part], sampling: Sampling, token_limit: str) -> bytes:
        fields = sampling.given()
        if "max_tokens" in fields:
            fields[token_limit] = fields.pop("max_tokens")
        if "top_logprobs" in fields:
            fields["logprobs"] = True
        body = {"model": self.model, "messages": [{"role": "user", "content": content}], **fields}
        # The typed `create` knows no top_k, and walking its types was a third of a call's work.
        return self._client.post("/chat/completions", body=body, cast_to=bytes)

    def _refusal(self, error: "APIStatusError") -> Exception:
        status = error.status_code
        said = error.body.get("message") if isinstance(error.body, dict) else None
        cause = self._safe(f"HTTP {status}: {said or error.response.text}")
        if status == 401:
            message = f"refused the key ({cause}). Check {self._prefix}_API_KEY."
        elif status == 404 or (status < 429 and UNKNOWN_MODEL.search(error.response.text)):
            message = (
                f"does not serve the model '{self.model}' ({cause}). Check the model's name, and "
                f"{self._prefix}_BASE_URL, which usually ends in /v1."
            )
        else:
            return CallFailed(cause)
        return InputError(Problem(self.address, message))

    def _silence(self, error: Exception) -> Exception:
        cause = self._safe(str(error.__cause__ or "") or str(error))
        # By name, since the client's HTTP library depends on its version.
        if not self._reached and type(error.__cause__).__name__.startswith("Connect"):
            message = f"cannot be reached ({cause}). Check the server and {self._prefix}_BASE_URL."
            return InputError(Problem(self.address, message))
        return CallFailed(f"no reply: {cause}")

    def _safe(self, text: str) -> str:
        """Servers quote the key that they were sent."""
        for secret in self._secrets:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "[key]", text)
        words = " ".join(text.split())[:MAX_ERROR_CHARACTERS]
        return "".join(filter(str.isprintable, words))


def _public_address(base_url: str, prefix: str) -> str:
    """Without the parts that can hold a secret."""
    try:
        url = urlsplit(base_url)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not base_url.isprintable() or " " in base_url:
        message = "must be an address such as http://127.0.0.1:8000/v1."
        raise InputError(Problem(f"{prefix}_BASE_URL", message))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
