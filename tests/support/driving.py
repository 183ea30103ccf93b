"""Short ways to drive a `Provider` from a test that is not itself asynchronous."""

import asyncio
import contextlib

from deed.domain.providers.proposed_state import propose
from deed.domain.values.conform import conform
from deed.domain.values.schema import Family


def hashicorp(name):
    return f"registry.opentofu.org/hashicorp/{name}"


class Driver:
    """Has each method of the provider as a plain function. `provider` and `run` allow overlapping calls."""

    def __init__(self, provider, run):
        self.provider = provider
        self.run = run

    def __getattr__(self, method):
        return lambda *arguments: self.run(getattr(self.provider, method)(*arguments))

    def block(self, type_name, family=Family.RESOURCE):
        return self.provider.schema.of_type(family, type_name).block

    def config(self, type_name, family=Family.RESOURCE, /, **written):
        return conform(self.block(type_name, family), written)

    def planned(self, type_name, prior=None, /, **written):
        config = self.config(type_name, **written)
        proposed = propose(self.block(type_name), prior and prior.attributes, config)
        return self.plan(type_name, prior, proposed, config, prior.private if prior else b"")

    def applied(self, type_name, prior=None, /, **written):
        planned = self.planned(type_name, prior, **written).object
        return self.apply(type_name, prior, planned, self.config(type_name, **written))

    def created(self, type_name, /, **written):
        answer = self.applied(type_name, **written)
        assert answer.errors == ()
        return answer.object


@contextlib.contextmanager
def driving(pool, source, config=None, *, configure=True):
    with asyncio.Runner() as runner:
        driver = Driver(runner.run(pool.start(source)), runner.run)
        try:
            if configure:
                driver.configure(conform(driver.provider.schema.configuration(), config or {}))
            yield driver
        finally:
            driver.close()
