"""A bar for each ratio, as SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WIDTH, TOP, ROW, LEFT, LONGEST = 720, 64, 28, 200, 330
INK, FAINT, BAR = "#1f2328", "#59636e", "#2a6fc9"


class Comparison(NamedTuple):
    work: str
    peer: str
    ratio: float


def text(x: float, y: float, words: str, attributes: str = f'fill="{INK}"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw(comparisons: Sequence[Comparison]) -> str:
    unit = LONGEST / max(1, *(each.ratio for each in comparisons))
    bottom = TOP + ROW * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}"'
        ' font-family="system-ui, sans-serif" font-size="13">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(16, 26, "How many times better than the best peer", f'fill="{INK}" font-size="16"'),
        text(LEFT + unit, TOP - 10, "1× (the peer)", f'fill="{FAINT}" text-anchor="middle"'),
    ]
    for index, (work, peer, ratio) in enumerate(comparisons):
        top, length = TOP + ROW * index, ratio * unit
        parts += [
            text(LEFT - 10, top + 16, work, f'fill="{INK}" text-anchor="end"'),
            f'<rect x="{LEFT}" y="{top + 2}" width="{length:.0f}" height="19" fill="{BAR}"/>',
            text(LEFT + max(length, unit) + 8, top + 16, f"{ratio:.1f}× {peer}"),
        ]
    rule = f"M{LEFT + unit:.0f} {TOP - 5}V{bottom}"
    return "\n".join(
        [*parts, f'<path d="{rule}" stroke="{INK}" stroke-dasharray="3"/>', "</svg>\n"]
    )
