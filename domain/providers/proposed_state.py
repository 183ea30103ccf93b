"""The new state that deed proposes to a provider: the configuration, filled in from the prior object."""

from typing import Any

from ..values.schema import Attribute, Block, Nested
from ..values.shapes import Shape, alike, attribute_at, is_set, member
from ..values.value import Attributes, Value


def propose(block: Block, prior: Attributes | None, config: Attributes) -> Attributes:
    # With no prior, what is computed and unset stays null: the provider marks it unknown.
    return config if prior is None else _object(block, prior, config)


def _object(block: Block, prior: Value, config: Value) -> Any:
    if not isinstance(config, dict) or not isinstance(prior, dict):
        return config
    proposed = dict(config)
    for name, attribute in block.attributes.items():
        if config.get(name) is None:
            if attribute.computed and not _was_configured(attribute, prior.get(name)):
                proposed[name] = prior.get(name)
        elif attribute.nested:
            proposed[name] = _nested(attribute.nested, prior.get(name), config[name])
    for name, nested in block.blocks.items():
        proposed[name] = _nested(nested, prior.get(name), config.get(name))
    return proposed


def _nested(nested: Nested, prior: Value, config: Value) -> Value:
    block = nested.block
    if nested.nesting in ("single", "group"):
        return _object(block, prior, config)
    if isinstance(config, dict) and isinstance(prior, dict):
        return {key: _object(block, prior.get(key), item) for key, item in config.items()}
    if not isinstance(config, list) or not isinstance(prior, list):
        return config
    if nested.nesting == "list":
        paired = [_object(block, old, new) for old, new in zip(prior, config, strict=False)]
        return paired + config[len(prior) :]
    unused = list(prior)
    proposed = []
    for item in config:
        index = next((i for i, old in enumerate(unused) if _could_come_from(block, old, item)), None)
        proposed.append(item if index is None else _object(block, unused.pop(index), item))
    return proposed


def _could_come_from(shape: Shape, prior: Value, config: Value) -> bool:
    """Whether the prior differs from the configuration only in what is computed and unset."""
    if isinstance(shape, Block | Nested) and not is_set(shape):
        if isinstance(prior, dict) and isinstance(config, dict):
            return prior.keys() == config.keys() and all(
                _is_left_to_provider(attribute_at(shape, key), item)
                or _could_come_from(member(shape, key), prior[key], item)
                for key, item in config.items()
            )
        if isinstance(prior, list) and isinstance(config, list):
            return len(prior) == len(config) and all(
                _could_come_from(member(shape, 0), old, new) for old, new in zip(prior, config, strict=True)
            )
    return alike(shape, prior, config)


def _is_left_to_provider(attribute: Attribute | None, configured: Value) -> bool:
    return configured is None and attribute is not None and attribute.computed


def _was_configured(attribute: Attribute, prior: Value) -> bool:
    """Whether an optional nested attribute holds something that only its author could have put there."""
    return attribute.optional and attribute.nested is not None and _holds_authored(attribute.nested, prior)


def _holds_authored(shape: Shape, value: Value) -> bool:
    if not isinstance(shape, Block | Nested) or not isinstance(value, dict | list):
        return False
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        attribute = attribute_at(shape, step)
        if item is not None and attribute and not attribute.computed:
            return True
        if _holds_authored(member(shape, step), item):
            return True
    return False
