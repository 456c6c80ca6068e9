"""Chromium as the oracle for what HTML shows. It runs none of a mail's scripts, and is offline."""

import io
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from matplotlib.image import imread
from playwright.sync_api import Page, sync_playwright

# A screenshot is slow, so each shows many documents, in a column of frames.
FRAMES, WIDTH, HEIGHT = 40, 200, 120
# Smoothing leaves a few faint pixels even where the letters have their background's colour.
FAINT, FEW_PIXELS = 0.05, 20

LOAD = f"""markups => {{
    document.body.replaceChildren();
    document.body.style.margin = 0;
    for (const markup of markups) {{
        const frame = document.createElement("iframe");
        frame.sandbox = "allow-same-origin";
        frame.style = "display: block; border: 0; width: {WIDTH}px; height: {HEIGHT}px";
        document.body.append(frame);
        frame.contentDocument.write(markup);
        frame.contentDocument.close();
    }}
}}"""
TEXT_NODES = """
    const nodes = [];
    for (const {contentDocument: inner} of document.body.children) {
        const walker = inner.createTreeWalker(inner, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) nodes.push(walker.currentNode);
    }
"""
# The same letters in another order take the same room, so nothing else moves.
REVERSE_WORD = f"""word => {{ {TEXT_NODES}
    const reversed = [...word].reverse().join("");
    for (const node of nodes) node.data = node.data.replace(word, reversed);
}}"""
# Plainly legible text is of some size, and differs clearly from the nearest background colour.
LAID_OUT = f"""() => {{ {TEXT_NODES}
    const rgba = colour => [...colour.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
    const background = element => {{
        if (!element) return [255, 255, 255];
        const colour = rgba(getComputedStyle(element).backgroundColor);
        return colour[3] ? colour : background(element.parentElement);
    }};
    return nodes.flatMap(node => {{
        const range = node.ownerDocument.createRange(), element = node.parentElement;
        range.selectNode(node);
        const control = element.closest("select, textarea");  // It lays out a copy of its text.
        if (!(control ?? range).getClientRects().length) return [];
        const style = getComputedStyle(element), under = background(element);
        const contrast = rgba(style.color).slice(0, 3).map((x, i) => Math.abs(x - under[i]));
        const isLegible = parseFloat(style.fontSize) >= 6 && Math.max(...contrast) > 32
            && element.checkVisibility({{visibilityProperty: true, opacityProperty: true}});
        return [[node.data, isLegible]];
    }});
}}"""


@dataclass
class Browser:
    page: Page

    def drawing(self, word, markups):
        """The documents whose pixels depend on the word."""
        drawn = []
        for start in range(0, len(markups), FRAMES):
            some = markups[start : start + FRAMES]
            self.page.evaluate(LOAD, some)
            before = self._pixels()
            self.page.evaluate(REVERSE_WORD, word)
            changed = (np.abs(self._pixels() - before) > FAINT).any(axis=-1)
            counts = changed.reshape(FRAMES, -1).sum(axis=1)
            drawn += [markup for frame, markup in enumerate(some) if counts[frame] > FEW_PIXELS]
        return drawn

    def texts(self, markup):
        """The texts that are laid out, each with whether it is plainly legible."""
        self.page.evaluate(LOAD, [markup])
        return self.page.evaluate(LAID_OUT)

    def _pixels(self):
        return imread(io.BytesIO(self.page.screenshot(caret="initial")))


@contextmanager
def open_browser(executable):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=executable,
            args=["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-gpu"],
        )
        context = chromium.new_context(
            java_script_enabled=False,
            offline=True,
            viewport={"width": WIDTH, "height": FRAMES * HEIGHT},
        )
        context.route("**/*", lambda route: route.abort())
        yield Browser(context.new_page())
        chromium.close()
