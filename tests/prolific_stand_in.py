"""A stand-in for Prolific on loopback. It holds one study.

It follows Prolific's OpenAPI file and, where that is silent, what Dallinger's client found on the
live service. Replies hold only what the file promises, unless a test sets `generous`: then they
also hold what Prolific's own CLI reads.

with prolific_serving() as prolific:
    installation.env |= prolific.env      # before serving; an owner then enters TOKEN
    ...                                   # make the draft, and publish it
    person = prolific.send()              # a browser opens person.link
    person.submit(code)                   # or the address that the page sent them to
    ...                                   # sync, and approve
    assert person.status == "APPROVED"
"""

import json
import re
import secrets
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TOKEN = "stand-in-Tk9-s3cret"
ROOT = "/api/v1/"
KEYS = "GET /.well-known/study/jwks.json"
DRAFT_FIELDS = {
    *("name", "description", "external_study_url", "prolific_id_option", "completion_codes"),
    *("total_available_places", "estimated_completion_time", "reward", "device_compatibility"),
}
TAGS = {"b", "i", "em", "strong", "s", "u", "h1", "h2", "ol", "ul", "li", "p"}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}
PLACE_IS_FREE = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
PROJECTS = {"1" * 24: "First project", "2" * 24: "Image study"}
WORKSPACE, MOMENT = "3" * 24, "2026-01-05T11:03:00.457000Z"
FEES, VAT = 1 / 3, 0.2  # VAT is charged on the fees


def new_id():
    return secrets.token_hex(12)


@cache
def signing_key(name):
    return rsa.generate_private_key(65537, 2048)


def signed(address, key="current", age_s=0):
    """The link with a token that is good for two minutes."""
    query, now = dict(parse_qsl(urlsplit(address).query)), int(time.time()) - age_s
    claims = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": address}
    claims |= {"sub": query["SESSION_ID"], "prolific": query | {"workspace_id": WORKSPACE}}
    token = jwt.encode(claims, signing_key(key), "RS256", {"kid": key})
    return f"{address}&prolific_token={token}"


class Refused(Exception):
    """The status, and the reason."""


@dataclass
class Person:
    """One submission. To have it returned, timed out or rejected, set `status`."""

    study: dict
    participant_id: str = field(default_factory=new_id)
    id: str = field(default_factory=new_id)
    status: str = "ACTIVE"
    code: str | None = None
    code_type: str = ""
    return_requested: str | None = None
    bonuses: list = field(default_factory=list)  # in cents

    @property
    def plain_link(self):
        ids = {"PROLIFIC_PID": self.participant_id, "STUDY_ID": self.study["id"]}
        ids["SESSION_ID"] = self.id
        return re.sub(r"{{%(\w+)%}}", lambda name: ids[name[1]], self.study["external_study_url"])

    @property
    def link(self):
        secure = self.study.get("is_external_study_url_secure")
        return signed(self.plain_link) if secure else self.plain_link

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.link).query))

    def submit(self, code_or_address):
        """A code can ask for a return, but only the person can make one."""
        self.code = code_or_address.removeprefix(
            "https://app.prolific.com/submissions/complete?cc="
        )
        (ending,) = (each for each in self.study["completion_codes"] if each["code"] == self.code)
        self.code_type, self.status = ending["code_type"], "AWAITING REVIEW"
        if any(each["action"] == "REQUEST_RETURN" for each in ending.get("actions", ())):
            self.return_requested = MOMENT


class StandIn:
    def __init__(self, url):
        self.url = url
        self.env = {"PROLIFIC_API_URL": url, "PROLIFIC_TOKEN": ""}
        self.study, self.people, self.quotes = None, [], {}
        self.calls = []  # "POST studies/", failed ones too
        self.page_size = 20  # the most that a page holds, whatever is asked for
        self.generous = False  # lists then have a count, links, bonuses and IP addresses
        self.shows_bonuses = True  # on a submission's own page, where they are optional too
        self.keys = ["current"]
        self.slow = False  # approvals and bonuses then show only after catch_up()
        self.lock = threading.Lock()
        self._faults, self._pending = [], []

    @property
    def places_left(self):
        taken = sum(person.status not in PLACE_IS_FREE for person in self.people)
        return self.study["total_available_places"] - taken

    def send(self, **ids):
        """Gives someone a place."""
        assert (self.study["status"], self.places_left > 0) == ("ACTIVE", True)
        self.people.append(Person(self.study, **ids))
        return self.people[-1]

    def fail(self, call, how, times=1, done=False):
        """The next calls that match the pattern get `how`: a status, "drop" or "garble".

        With `done`, the call has its effect first, so only the reply is lost.
        """
        self._faults += [(call, how, done)] * times

    def count(self, call):
        return sum(bool(re.search(call, each)) for each in self.calls)

    def catch_up(self):
        while self._pending:
            self._pending.pop(0)()

    def answer(self, call, query, body, authorization):
        self.calls.append(call)
        if fault := next((each for each in self._faults if re.search(each[0], call)), None):
            self._faults.remove(fault)
            if fault[2]:
                self._route(call, query, body)
            return fault[1], _error(fault[1], "The stand-in was told to fail.")
        try:
            if call != KEYS and authorization != f"Token {TOKEN}":
                raise Refused(401, f"{authorization} is not valid.")
            return self._route(call, query, body)
        except Refused as refusal:
            return refusal.args[0], _error(*refusal.args)

    def _route(self, call, query, body):
        study = f"studies/{self.study['id'] if self.study else 'none'}/"
        projects = [{"id": key, "title": title} for key, title in PROJECTS.items()]
        routes = {
            KEYS: (200, self._keys),
            "GET users/me/": (200, lambda: {"id": "researcher"}),
            "GET workspaces/": (200, lambda: {"results": [{"id": WORKSPACE, "title": "Lab"}]}),
            f"GET workspaces/{WORKSPACE}/projects/": (200, lambda: {"results": projects}),
            "POST studies/": (201, lambda: self.create(body)),
            f"GET {study}": (200, self._listing),
            f"PATCH {study}": (200, lambda: self._set_places(body["total_available_places"])),
            f"POST {study}transition/": (200, lambda: self._transition(body["action"])),
            # The file gives this one no parameter for paging.
            f"GET {study}submissions/": (200, lambda: self._page({"study": self.study["id"]})),
            "GET submissions/": (200, lambda: self._page(query)),
            r"GET submissions/(\w+)/": (200, self._detail),
            "POST submissions/bulk-approve/": (200, lambda: self._approve(body["submission_ids"])),
            "POST submissions/bonus-payments/": (201, lambda: self._quote(body)),
            r"POST bulk-bonus-payments/(\w+)/pay/": (202, self._pay),
        }
        for pattern, (status, respond) in routes.items():
            if found := re.fullmatch(pattern, call):
                reply = respond(*found.groups())
                if not self.slow:
                    self.catch_up()
                return status, reply
        raise Refused(404, "Not found.")

    def _keys(self):
        keys = {name: signing_key(name).public_key() for name in self.keys}
        as_jwk, fixed = jwt.algorithms.RSAAlgorithm.to_jwk, {"alg": "RS256", "use": "sig"}
        return {"keys": [as_jwk(key, True) | fixed | {"kid": name} for name, key in keys.items()]}

    def create(self, draft):
        if missing := DRAFT_FIELDS - draft.keys():
            raise Refused(400, {name: ["This field is required."] for name in missing})
        if draft["reward"] % 1:
            raise Refused(400, {"reward": ["Must be whole cents."]})
        if (project := draft.get("project", next(iter(PROJECTS)))) not in PROJECTS:
            raise Refused(400, {"project": ["No such project."]})
        stripped = re.sub(
            r"</?(\w+)[^>]*>", lambda tag: tag[0] * (tag[1] in TAGS), draft["description"]
        )
        made = {"id": new_id(), "status": "UNPUBLISHED", "project": project}
        self.study, self.people = draft | made | {"description": stripped}, []
        return self._listing()

    def _listing(self):
        numbers = ("reward", "total_available_places", "estimated_completion_time")
        pay = self.study["reward"] * self.study["total_available_places"]
        return {
            **self.study,
            **{name: float(self.study[name]) for name in numbers},
            "fees_percentage": FEES,
            "vat_percentage": VAT,
            "total_cost": pay * (1 + FEES * (1 + VAT)),
        }

    def _set_places(self, total):
        if self.study["status"] != "UNPUBLISHED" and total < self.study["total_available_places"]:
            raise Refused(400, "Places can only be increased.")
        if self.study["status"] == "COMPLETED" and total > self.study["total_available_places"]:
            self.study["status"] = "ACTIVE"
        self.study["total_available_places"] = total
        return self._listing()

    def _transition(self, action):
        if (self.study["status"], action) not in TRANSITIONS:
            raise Refused(400, f"Cannot {action} a study that is {self.study['status']}.")
        self.study["status"] = TRANSITIONS[self.study["status"], action]
        return self._listing()

    def _page(self, query):
        if query.get("study") != self.study["id"]:
            raise Refused(400, {"study": ["This field is required."]})
        page, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), self.page_size)
        ordered = self.people if query.get("ordering") == "started_at" else self.people[::-1]
        people = ordered[(page - 1) * size : page * size]
        if page > 1 and not people:
            raise Refused(404, "Invalid page.")
        reply = {"results": [self._short(person) for person in people]}
        if self.generous:
            more = f"{self.url}submissions/?page={page + 1}" if page * size < len(ordered) else None
            reply |= {"meta": {"count": len(ordered)}, "_links": {"next": {"href": more}}}
        return reply

    def _short(self, person):
        return {
            **_common(person),
            "participant_id": person.participant_id,
            "has_siblings": False,
            "study_code": person.code,
            **({"bonus_payments": person.bonuses, "ip": "203.0.113.7"} if self.generous else {}),
        }

    def _detail(self, submission_id):
        person = self._find(submission_id)
        return {
            **_common(person),
            "participant": person.participant_id,
            "study_id": self.study["id"],
            "entered_code": person.code,
            **({"bonus_payments": person.bonuses} if self.shows_bonuses else {}),
        }

    def _find(self, either_id):
        for person in self.people:
            if either_id in (person.id, person.participant_id):
                return person
        raise Refused(400, f"{either_id} did not take part in this study.")

    def _approve(self, ids):
        people = [self._find(each) for each in ids]
        if wrong := [person.id for person in people if person.status != "AWAITING REVIEW"]:
            raise Refused(400, f"Not awaiting review: {', '.join(wrong)}.")
        self._pending += [lambda p=person: setattr(p, "status", "APPROVED") for person in people]
        return "The request to bulk approve has been made successfully."

    def _quote(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        if body["study_id"] != self.study["id"] or len(lines) > 200:
            raise Refused(400, "A bonus is for up to 200 participants of one study.")
        name = new_id()
        self.quotes[name] = [(self._find(who), int(Decimal(sum_) * 100)) for who, sum_ in lines]
        cents = sum(cents for _, cents in self.quotes[name])
        quote = {"id": name, "total_amount": cents * (1 + FEES * (1 + VAT))}
        return quote | ({"amount": cents} if self.generous else {})

    def _pay(self, quote):
        """As often as it is asked, like the real one."""
        if quote not in self.quotes:
            raise Refused(404, "Not found.")
        self._pending += [
            lambda p=p, c=cents: p.bonuses.append(c) for p, cents in self.quotes[quote]
        ]
        return "Bonus payment request accepted."


def _common(person):
    fields = {"id": person.id, "status": person.status, "started_at": MOMENT}
    return fields | {"return_requested": person.return_requested}


def _error(status, detail):
    return {"error": {"status": status, "error_code": 0, "title": "Error", "detail": detail}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, stand_in = urlsplit(self.path), self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        call, query = f"{self.command} {url.path.removeprefix(ROOT)}", dict(parse_qsl(url.query))
        with stand_in.lock:
            status, reply = stand_in.answer(call, query, body, self.headers["Authorization"])
        if status == "drop":
            return
        content = b"<html>Upkeep</html>" if status == "garble" else json.dumps(reply).encode()
        self.send_response(200 if status == "garble" else status)
        self.send_header("Content-Length", len(content))
        if status == 429:
            self.send_header("Retry-After", "3")
        if status == 302:
            self.send_header("Location", f"{ROOT}elsewhere/")
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PATCH = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def prolific_serving():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.stand_in = StandIn(f"http://127.0.0.1:{server.server_port}{ROOT}")
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    try:
        yield server.stand_in
    finally:
        server.shutdown()
        server.server_close()
