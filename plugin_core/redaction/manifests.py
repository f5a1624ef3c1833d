"""Rules for documents that declare their values secret, whatever each is called: Kubernetes' and Terraform's."""

from collections.abc import Iterator
from itertools import pairwise

from plugin_core.redaction.patterns import SAMPLE_PASSWORD, Example, Hit, Rule, compiled, matching
from plugin_core.redaction.values import is_filled_in, is_noise

_DOCUMENT_BREAK = r"(?m)^(?:---|```|- apiVersion:)"
_KIND = r"""\bkind"?:[ ]?["']?(\w++)"""
_DATA = r"""(?m)^([ \t]*+)(?:data|stringData):[ \t]*+\r?$|"(?:data|stringData)":[ ]?\{([^{}]*+)\}"""
_LINE = r"\n([ \t]*+)([^\r\n]*+)\r?"
_YAML_ENTRY = r"""["']?[\w.-]++["']?:[ \t]++(?:"([^"\n]++)"|'([^'\n]++)'|([^\s#"']++(?:[ ][^\s#]++)*+))"""
_JSON_ENTRY = r'":[ ]?"((?:[^"\\\n]|\\.)++)"'
_OTHER_FIELD = r"""(?:\s{0,80}+"?(?:type|description|nullable)"?[ ]{0,40}+[:=][^\n,{}]{1,200}+,?){0,3}+\s{0,80}+"""
_SENSITIVE = r"""sensitive"?[ ]{0,40}+[:=][ ]?true,?"""
_VALUE = r"""(?:value|default)"?[ ]{0,40}+[:=][ ]?"((?:[^"\\\n]|\\.)++)\""""


def _is_given(value: str) -> bool:
    return is_noise(value) or is_filled_in(value)


def _find_in_secrets(text: str) -> Iterator[Hit]:
    """Every value in the data of a Kubernetes Secret. `kubectl get` prints the kind after the data, people before."""
    edges = [0, *(found.start() for found in compiled(_DOCUMENT_BREAK).finditer(text)), len(text)]
    for start, end in pairwise(edges):
        kinds = set(compiled(_KIND).findall(text, start, end))
        if "Secret" not in kinds or kinds & {"ConfigMap", "ExternalSecret"}:
            continue
        position = start
        while data := compiled(_DATA).search(text, position, end):
            if data[1] is None:
                entries = compiled(_JSON_ENTRY).finditer(text, *data.span(2))
                values, position = [entry.span(1) for entry in entries], data.end()
            else:
                values, position = _yaml_values(text, data.end(), indent=len(data[1]))
            yield from (Hit(*value) for value in values if _is_given(text[value[0] : value[1]]))


def _yaml_values(text: str, position: int, indent: int) -> tuple[list[tuple[int, int]], int]:
    """The values of the mapping that starts here, with each line of a block scalar as one, and where it ends."""
    values = []
    entry_indent = 0
    while (line := compiled(_LINE).match(text, position)) and (len(line[1]) > indent or not line[2]):
        position = line.end()
        if not line[2] or line[2].startswith("#"):
            continue
        entry_indent = entry_indent or len(line[1])
        if len(line[1]) > entry_indent:
            values.append(line.span(2))
        elif entry := compiled(_YAML_ENTRY).match(text, *line.span(2)):
            values.append(entry.span(entry.lastindex or 0))
    return values, position


MANIFEST_RULES = (
    Rule(
        "secret",
        ("kind: secret", 'kind": "secret', 'kind":"secret', 'kind: "secret', "kind: 'secret"),
        _find_in_secrets,
        Example("\nkind: Secret\nstringData:\n  smtp: ", SAMPLE_PASSWORD, "\ntype: Opaque\n"),
        "\nkind: ConfigMap\ndata:\n  smtp: mail2x\n",
    ),
    Rule(
        "secret",
        ("sensitive",),
        matching(rf'{_SENSITIVE}{_OTHER_FIELD}"?{_VALUE}|{_VALUE},?{_OTHER_FIELD}"?{_SENSITIVE}', _is_given),
        Example('{"smtp": {"sensitive": true, "type": "string", "value": "', SAMPLE_PASSWORD, '"}}'),
        '{"region": {"sensitive": false, "type": "string", "value": "eu-west-1"}}',
    ),
)
