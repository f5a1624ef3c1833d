"""The one chart in the docs, as SVG."""

from collections.abc import Sequence

Point = tuple[float, float]

_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 20, 480, 300
_MOST_WRONG = 0.2
_COLOURS = ("#1d4ed8", "#b45309")


def met_against_wrong(lines: dict[str, list[Point]], thresholds: Sequence[float]) -> str:
    """Each line has a point for each threshold."""
    parts = ['<rect width="570" height="375" fill="white"/>']
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _placed((tick * _MOST_WRONG, tick))
        parts.append(f'<path d="M{x} {_TOP}v{_HEIGHT}M{_LEFT} {y}h{_WIDTH}" stroke="#e5e5e5"/>')
        parts += [_text(x, _TOP + _HEIGHT + 18, f"{tick * _MOST_WRONG:.2f}"), _text(_LEFT - 16, y + 4, f"{tick:g}")]
    for number, ((name, points), colour) in enumerate(zip(lines.items(), _COLOURS, strict=True)):
        placed = list(map(_placed, points))
        path = " ".join(f"{x},{y}" for x, y in placed)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for (x, y), threshold in zip(placed, thresholds, strict=True):
            parts.append(f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>')
            parts.append(_text(x + 6, y + (18 if number else -10), f"{threshold:g}", colour))
        parts.append(_text(400, 240 + 20 * number, name, colour))
    parts += [_text(400, 285, "Each point is labelled with its threshold."), _text(18, 174, "Met")]
    parts.append(_text(_LEFT + _WIDTH / 2, 362, "Wrong: the share of prompts that get an unrelated item"))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 570 375" width="570" font-family="sans-serif">'
    return "\n".join([opening, *parts, "</svg>\n"])


def _placed(point: Point) -> Point:
    return round(_LEFT + point[0] / _MOST_WRONG * _WIDTH, 1), round(_TOP + (1 - point[1]) * _HEIGHT, 1)


def _text(x: float, y: float, text: str, colour: str = "#333") -> str:
    return f'<text x="{x:g}" y="{y:g}" font-size="12" text-anchor="middle" fill="{colour}">{text}</text>'
