"""Following a console's links, and holding one page of each kind to axe-core."""

from urllib.parse import urlsplit

from django.urls import resolve

LINKS = "[...document.querySelectorAll('a[href]')].map((link) => link.href)"
SIDEWAYS = "document.documentElement.scrollWidth > innerWidth"
AXE = "axe.run({ resultTypes: ['violations'], preload: false })"
# Files; the annotator's page and the report, which have tests of their own; and a redirect.
NOT_FOLLOWED = {"download", "download_links", "api_schema", "study", "try_list", "report", "job"}


class Sweep:
    def __init__(self, page, axe, site):
        self.page, self.axe, self.site = page, axe, site
        self.checked, self.faults = set(), []

    def check(self):
        """The page as it stands, on a desktop or a phone by turns; it must fit the phone."""
        page, size = self.page, self.page.viewport_size
        self.checked.add(kind_of(page.url))
        page.evaluate(self.axe)
        page.set_viewport_size({"width": 360, "height": 740})
        self.faults += [(page.url, "too wide")] * page.evaluate(SIDEWAYS)
        if len(self.checked) % 2:
            page.set_viewport_size(size)
        self.faults += [
            (page.url, found["id"], found["nodes"][0]["html"])
            for found in page.evaluate(AXE)["violations"]
        ]
        page.set_viewport_size(size)

    def follow_links(self, *starts):
        """Visits each kind of page that can be reached, and checks those not checked before."""
        waiting, visited = [self.site + start for start in starts], set()
        while waiting:
            url = waiting.pop()
            if url.startswith(self.site) and kind_of(url) not in visited:
                visited.add(kind_of(url))
                if kind_of(url)[0] not in NOT_FOLLOWED:
                    assert self.page.goto(url).ok, url
                    waiting += self.page.evaluate(LINKS)
                    if kind_of(url) not in self.checked:
                        self.check()


def kind_of(url):
    match = resolve(urlsplit(url).path)
    return match.url_name, match.kwargs.get("section")
