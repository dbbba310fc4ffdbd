"""Draws the headline as SVG."""

from surveyor.figures import rounded

WIDTH, LEFT, LONGEST_BAR, TOP, ROW, BAR = 720, 190, 390, 46, 42, 14
GYRE, VALKEY, INK, FAINT = "#1f6feb", "#aab2bd", "#1f2328", "#59636e"


def text(x: float, y: float, words: str, colour: str = INK, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{more}>{words}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="{BAR}" rx="2" fill="{colour}"/>'


def ratios(rates: dict[str, tuple[float, float]]) -> str:
    """Two bars for each load. Rates differ far too much for one scale, so Valkey's bar is the unit of each."""
    unit = LONGEST_BAR / max(1, *(ours / theirs for ours, theirs in rates.values()))
    height = TOP + ROW * len(rates) + 4
    right = ' text-anchor="end"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        'font-family="system-ui, sans-serif" font-size="13">',
        "<title>Requests a second of Gyre and of Valkey</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(LEFT - 12, 26, "Requests a second", FAINT, right),
        bar(LEFT, 14, BAR, GYRE),
        text(LEFT + 20, 26, "Gyre"),
        bar(LEFT + 70, 14, BAR, VALKEY),
        text(LEFT + 90, 26, "Valkey, drawn the same length in each row"),
        text(WIDTH - 16, 26, "Ratio", FAINT, right),
    ]
    for row, (load, (ours, theirs)) in enumerate(rates.items()):
        y = TOP + ROW * row
        parts.append(text(LEFT - 12, y + 19, load, INK, right))
        for top, rate, colour, ink in ((y, ours, GYRE, INK), (y + BAR + 2, theirs, VALKEY, FAINT)):
            length = unit * rate / theirs
            parts += [
                bar(LEFT, top, length, colour),
                text(LEFT + length + 6, top + 11, rounded(rate), ink, ' font-size="12"'),
            ]
        parts.append(text(WIDTH - 16, y + 19, f"{ours / theirs:.2f}", INK, f'{right} font-weight="600"'))
    return "\n".join([*parts, "</svg>\n"])
