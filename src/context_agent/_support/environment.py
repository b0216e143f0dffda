"""Settings that are flags and environment variables at once."""

from typing import Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from .errors import InputError


class FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    @classmethod
    def of(cls, **given: object) -> Self:
        """These values, and the environment's where one is `None`. Raises `InputError`."""
        given = {name: value for name, value in given.items() if value is not None}
        try:
            return cls(**given)  # type: ignore[arg-type]
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            variable = f"{cls.model_config['env_prefix']}{name.upper()}"
            fault = problem["msg"].removeprefix("Value error, ")
            if name in given:
                cause = f"{given[name]!r} cannot be used: {fault[:1].lower()}{fault[1:]}."
                raise InputError(cause, f"Correct {{{name}}}.") from None
            raise InputError(f"{variable}: {fault}.") from None
