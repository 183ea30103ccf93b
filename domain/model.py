"""The base of everything that is validated on its way in: events, commands and settings."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # A command uses few of the models that it imports, so each is built on first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
