"""The one chart in the docs, as SVG."""

Point = tuple[float, float]

_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 20, 480, 300
_COLOURS = ("#b45309", "#1d4ed8")


def right_against_noise(lines: dict[str, list[Point]], defaults: dict[str, Point]) -> str:
    parts = ['<rect width="570" height="375" fill="white"/>']
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _placed((tick, tick))
        parts.append(f'<path d="M{x} {_TOP}v{_HEIGHT}M{_LEFT} {y}h{_WIDTH}" stroke="#e5e5e5"/>')
        parts += [_text(x, _TOP + _HEIGHT + 18, f"{tick:g}"), _text(_LEFT - 16, y + 4, f"{tick:g}")]
    for number, ((name, points), colour) in enumerate(zip(lines.items(), _COLOURS, strict=True)):
        path = " ".join(dict.fromkeys("{},{}".format(*_placed(point)) for point in points))
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append('<circle cx="{}" cy="{}" r="5" fill="{}"/>'.format(*_placed(defaults[name]), colour))
        parts.append(_text(400, 230 + 20 * number, name, colour))
    parts += [_text(400, 275, "A dot marks the default bar."), _text(18, 174, "Right")]
    parts.append(_text(_LEFT + _WIDTH / 2, 362, "Noise: the share of unrelated prompts that get an injection"))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 570 375" width="570" font-family="sans-serif">'
    return "\n".join([opening, *parts, "</svg>\n"])


def _placed(point: Point) -> Point:
    return round(_LEFT + point[0] * _WIDTH, 1), round(_TOP + (1 - point[1]) * _HEIGHT, 1)


def _text(x: float, y: float, text: str, colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" font-size="12" text-anchor="middle" fill="{colour}">{text}</text>'
