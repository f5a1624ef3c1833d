"""YAML, edited by yaml-edit and read by PyYAML, as the hosts read it, so that one checks the other."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import yaml
from yaml_edit import YamlFile

from installers.writer.formats.syntax import Address, Malformed, insert_lines, line_start


def parse(text: str) -> Any:
    try:
        data = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        raise Malformed(error.problem_mark.line + 1 if error.problem_mark else 1, str(error.problem)) from None
    except yaml.reader.ReaderError as error:
        raise Malformed(text.count("\n", 0, error.position) + 1, str(error.reason)) from None
    except ValueError as error:  # Something shaped like a date that is not one.
        raise Malformed(1, str(error)) from None
    return {} if data is None else data


def put(text: str, address: Address, value: Any) -> str:
    key = address[-1]
    if yaml.safe_load(text) is None:
        return insert_lines(text, len(text), yaml.safe_dump({key: value}, sort_keys=False))

    def change(container: Any) -> None:
        if key == len(container):
            container.append(value)
        else:
            container[key] = value

    return _edit(text, address[:-1], change)


def drop(text: str, address: Address) -> str:
    return _edit(text, address[:-1], lambda container: container.__delitem__(address[-1]))


def _edit(text: str, address: Address, change: Callable[[Any], None]) -> str:
    file: Any = YamlFile.parse(text)
    container = file.document().as_mapping()
    for key in address:
        node = container[key]
        container = node.as_mapping() if node.is_mapping() else node.as_sequence()
        if container is None:
            raise KeyError(key)
    change(container)
    edited = str(file) if text.endswith("\n") else str(file).removesuffix("\n")
    # yaml-edit deletes the comments inside what it removes. We write none, so they are the user's.
    lost = "".join(f"{comment}\n" for comment in (_comments(text) - _comments(edited)).elements())
    if not lost:
        return edited
    first_change = next((at for at, character in enumerate(edited) if character != text[at : at + 1]), len(edited))
    return insert_lines(edited, line_start(edited, first_change), lost)


def _comments(text: str) -> Counter[str]:
    return Counter(comment.text() for comment in YamlFile.parse(text).comments())
