"""The race as an SVG bar chart."""

from html import escape

from field import HEDDLE, Record

WIDTH, LEFT, RIGHT, TOP = 760, 145, 60, 64
BAR, GAP = 9, 10
PEER_COLOURS = ["#e69f00", "#999999", "#cc79a7", "#009e73"]
HEDDLE_COLOUR = "#0072b2"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw_chart(runtimes: Record, kernels: Record) -> str:
    labels = [HEDDLE, *(label for label in runtimes if label != HEDDLE)]
    colours = dict(zip(labels, [HEDDLE_COLOUR, *PEER_COLOURS * len(labels)], strict=False))
    rows = {name: [results[r].get("ratio") for r in labels] for name, results in kernels.items()}
    rows = dict(sorted(rows.items(), key=lambda row: -(row[1][0] or 0)))
    rows = {"geometric mean": [runtimes[r].get("geomean_ratio") for r in labels]} | rows
    scale = (WIDTH - LEFT - RIGHT) / max(ratio or 1 for row in rows.values() for ratio in row)
    pitch = BAR * len(labels) + GAP
    height = TOP + pitch * len(rows) + GAP

    bold = 'font-weight="bold"'
    parts = [box(0, 0, WIDTH, height, "white")]
    parts.append(text(LEFT, 22, "Speed, where the faster peer on each kernel is 1", bold))
    for index, label in enumerate(labels):
        x = LEFT + 120 * index
        parts += [box(x, 35, 10, 10, colours[label]), text(x + 15, 44, label)]
    parts.append(box(LEFT + scale, TOP - 5, 1, pitch * len(rows), "#cccccc"))
    for row, (name, ratios) in enumerate(rows.items()):
        top = TOP + pitch * row
        style = f'text-anchor="end" {bold if row == 0 else ""}'
        parts.append(text(LEFT - 8, top + (pitch - GAP) / 2 + 4, name, style))
        for index, (label, ratio) in enumerate(zip(labels, ratios, strict=True)):
            y, length = top + BAR * index, (ratio or 0) * scale
            parts.append(box(LEFT, y, length, BAR - 1, colours[label]))
            if label == HEDDLE or ratio is None:
                words = "failed" if ratio is None else f"{ratio:.2f}"
                parts.append(text(LEFT + length + 4, y + BAR - 1, words, 'font-size="11"'))
    frame = (
        f'viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13"'
    )
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
