"""Read the manual's pages."""

import re

from benchmarks.pages import pages

PAGES = pages()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
