"""Draws each kernel's instructions, as shares of nvcc's, in SVG."""

from collections.abc import Mapping
from html import escape

COLOURS = {"general": "#8ab4f8", "planned": "#1a56c4"}
LEFT, TOP, ROW, NVCC = 120, 44, 22, 440


def draw(shares: Mapping[str, Mapping[str, float]]) -> str:
    """`shares` has each kernel's ratio for each form."""
    height = TOP + ROW * len(shares) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif" '
        'font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="16">Executed instructions, as a share of those of nvcc (counts, not time)</text>',
    ]
    for index, (form, colour) in enumerate(COLOURS.items()):
        x = LEFT + 100 * index
        parts.append(f'<rect x="{x}" y="25" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{x + 14}" y="34">{form}</text>')
    for row, (name, forms) in enumerate(shares.items()):
        y = TOP + ROW * row
        parts.append(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>')
        for index, (form, colour) in enumerate(COLOURS.items()):
            if form in forms:
                width = round(NVCC * forms[form])
                parts.append(f'<rect x="{LEFT}" y="{y + 9 * index}" width="{width}" height="8" fill="{colour}"/>')
    parts.append(f'<path d="M{LEFT + NVCC} {TOP - 4}V{height - 8}" stroke="#555" stroke-dasharray="3"/>')
    parts.append(f'<text x="{LEFT + NVCC}" y="34" text-anchor="middle">nvcc</text>')
    return "\n".join([*parts, "</svg>\n"])
