"""One person at one tab, acting by mouse, by touch or by keyboard alone."""

import re

from playwright.sync_api import expect

from tests.browser.studies import nearest_colour

DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 640, "height": 360}}
ANSWERS = "**/api/v1/session/answers/*"
PROLIFIC = "?PROLIFIC_PID={0}&STUDY_ID=s1&SESSION_ID=session-{0}"

BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage", "indexedDB"]) {
  Object.defineProperty(window, name, {
    get() { throw new DOMException("Access is denied", "SecurityError"); },
  });
}
"""
SETTLED = """() => new Promise(function check(done) {
  document.querySelector(".fresh") ? setTimeout(check, 20, done) : done();
})"""
PIXELS = """images => images.map((image) => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.drawImage(image, 0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
})"""


class Visitor:
    def __init__(self, page, by="mouse"):
        self.page, self.by = page, by
        self.requests, self.errors = [], []
        page.set_default_timeout(30_000)
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def sent(self, method, part):
        return [each for each in self.requests if each.method == method and part in each.url]

    def sees(self, heading):
        expect(self.page.locator("main h1").first).to_contain_text(heading, use_inner_text=True)

    def is_at(self, position):
        expect(self.page.locator("main .where")).to_have_text(re.compile(f"^{position} of "))

    def use(self, control):
        control.wait_for()
        if self.by == "keyboard":
            self.tab_to(control)
            self.page.keyboard.press("Enter")
        else:
            self.page.evaluate(SETTLED)
            control.tap() if self.by == "touch" else control.click()

    def tab_to(self, control):
        for _ in range(40):
            if control.evaluate("node => node === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {control}")

    def press(self, name):
        self.use(self.page.get_by_role("button", name=name, exact=True))

    def consent(self, url=None):
        if url:
            self.page.goto(url)
        self.page.locator("[value=agree]").wait_for()
        with self.page.expect_response("**/sessions") as reply:
            self.press("I agree, continue")
        self.session = reply.value.json()
        self.name = self.session.get("annotator")

    def start(self, url=None):
        """From the link to the first trial of a study that has no practice."""
        self.consent(url)
        self.sees("How it works")
        self.press("Continue")
        self.is_at(1)
        return self

    def practise(self):
        for number, button in ((1, "Continue"), (2, "Start the study")):
            self.is_at(f"Practice {number}")
            self.choose(3)
            self.confirm()
            expect(self.page.locator(".feedback")).to_contain_text("rating fits")
            self.press(button)

    def choose(self, value):
        if self.by == "keyboard":
            self.page.keyboard.press(str(value))
        else:
            self.use(self.page.get_by_role("radio", name=re.compile(f"^{value} ")))

    def confirm(self):
        self.page.keyboard.press("Enter") if self.by == "keyboard" else self.press("Next")

    def colours(self):
        pixels = self.page.locator(".stage img").evaluate_all(PIXELS)
        return [nearest_colour(pixel) for pixel in pixels]

    def rate(self, positions, value=None):
        """The rating given to each colour."""
        given = {}
        for position in positions:
            self.is_at(position)
            [colour] = self.colours()
            given[colour] = value or position % 5 + 1
            self.choose(given[colour])
            self.confirm()
        return given

    def type_keys(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def question(self, text):
        return self.page.get_by_role("group", name=text)

    def options(self):
        return self.page.locator(".option .text").all_text_contents() or self.colours()

    def option(self, index):
        return self.page.locator(".stage .pick, .option .pick").nth(index)

    def pick(self, index):
        if self.by == "keyboard":
            self.page.keyboard.press("abcdefghi"[index])
        else:
            self.use(self.option(index))

    def places(self):
        """The letter in each place, best first, or the number of an empty one."""
        return "".join(self.page.locator(".slot").all_text_contents())

    def rank(self, positions):
        """Rank the last one shown first and the rest as shown; gives each (shown, ranked)."""
        self.sees("Put them in order")
        self.press("Continue")
        given = []
        for position in positions:
            self.is_at(position)
            shown = self.options()
            for index in (len(shown) - 1, *range(len(shown) - 1)):
                self.pick(index)
            self.confirm()
            given.append((shown, [shown[-1], *shown[:-1]]))
        return given

    def finish(self):
        self.sees("Almost done")
        self.press("Finish")
        return self.code()

    def code(self):
        self.sees("Thank you!")
        return self.page.locator(".code code").inner_text()

    def wait_until(self, condition):
        for _ in range(300):
            if condition():
                return
            self.page.wait_for_timeout(100)
        raise AssertionError("Waited in vain")

    def wait_until_stored(self, count):
        """Ask the server, as the annotator, until it holds that many answers."""
        url = self.page.url.split("/s/")[0] + "/api/v1/session"
        headers = {"Authorization": f"Bearer {self.session['token']}"}

        def stored():
            trials = self.page.request.get(url, headers=headers).json()["trials"]
            return sum(trial["answered"] for trial in trials)

        self.wait_until(lambda: stored() >= count)
