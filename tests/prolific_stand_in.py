"""A stand-in for Prolific on loopback, written from its documentation. It holds one study.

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
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-Tk9-s3cret"
ROOT = "/api/v1/"
DRAFT_FIELDS = {
    *("name", "description", "external_study_url", "prolific_id_option", "completion_codes"),
    *("total_available_places", "estimated_completion_time", "reward", "device_compatibility"),
}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "AWAITING REVIEW",
    ("PAUSED", "STOP"): "AWAITING REVIEW",
}
PLACE_IS_FREE = ("RETURNED", "TIMED-OUT", "REJECTED")


def new_id():
    return secrets.token_hex(12)


class Refused(Exception):
    """The status, and the reason."""


@dataclass
class Person:
    """One submission. To have it returned or timed out, set `status`."""

    study: dict
    participant_id: str = field(default_factory=new_id)
    id: str = field(default_factory=new_id)
    status: str = "ACTIVE"
    code_type: str = ""
    bonuses: list = field(default_factory=list)  # in cents

    @property
    def link(self):
        ids = {"PROLIFIC_PID": self.participant_id, "STUDY_ID": self.study["id"]}
        ids["SESSION_ID"] = self.id
        return re.sub(r"{{%(\w+)%}}", lambda name: ids[name[1]], self.study["external_study_url"])

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.link).query))

    def submit(self, code_or_address):
        code = code_or_address.removeprefix("https://app.prolific.com/submissions/complete?cc=")
        types = {each["code"]: each["code_type"] for each in self.study["completion_codes"]}
        self.code_type = types[code]
        self.status = "RETURNED" if self.code_type == "NO_CONSENT" else "AWAITING REVIEW"


class StandIn:
    def __init__(self, url):
        self.url = url
        self.env = {"PROLIFIC_API_URL": url, "PROLIFIC_TOKEN": ""}
        self.study, self.people, self.quotes = None, [], {}
        self.calls = []  # "POST studies/", failed ones too
        self.page_size = 3  # the most that a page holds, whatever is asked for
        self.slow = False  # approvals and bonuses then show only after catch_up()
        self.lock = threading.Lock()
        self._faults, self._pending = [], []

    def send(self, **ids):
        """Gives someone a place."""
        taken = sum(person.status not in PLACE_IS_FREE for person in self.people)
        assert self.study["status"] == "ACTIVE"
        assert taken < self.study["total_available_places"]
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
            return fault[1], {"error": {"detail": "The stand-in was told to fail."}}
        try:
            if authorization != f"Token {TOKEN}":
                raise Refused(401, f"{authorization} is not valid.")
            return 200, self._route(call, query, body)
        except Refused as refusal:
            return refusal.args[0], {"error": {"detail": refusal.args[1]}}

    def _route(self, call, query, body):
        study = f"studies/{self.study['id'] if self.study else 'none'}/"
        routes = {
            "GET users/me/": lambda: {"id": "researcher"},
            "POST studies/": lambda: self.create(body),
            f"GET {study}": self._listing,
            f"PATCH {study}": lambda: self._set_places(body["total_available_places"]),
            f"POST {study}transition/": lambda: self._transition(body["action"]),
            f"GET {study}submissions/": lambda: self._page(query),
            "POST submissions/bulk-approve/": lambda: self._approve(body["submission_ids"]),
            "POST submissions/bonus-payments/": lambda: self._quote(body),
            **{f"POST bulk-bonus-payments/{q}/pay/": lambda q=q: self._pay(q) for q in self.quotes},
        }
        if call not in routes:
            raise Refused(404, "Not found.")
        reply = routes[call]()
        if not self.slow:
            self.catch_up()
        return reply

    def create(self, draft):
        if missing := DRAFT_FIELDS - draft.keys():
            raise Refused(400, {name: ["This field is required."] for name in missing})
        if type(draft["reward"]) is not int:
            raise Refused(400, {"reward": ["Must be whole cents."]})
        self.study, self.people = {**draft, "id": new_id(), "status": "UNPUBLISHED"}, []
        return self._listing()

    def _listing(self):
        pay = self.study["reward"] * self.study["total_available_places"]
        return {**self.study, "total_cost": pay * 1.4}  # a third in fees, and 20% VAT on that

    def _set_places(self, total):
        if self.study["status"] != "UNPUBLISHED" and total < self.study["total_available_places"]:
            raise Refused(400, "Places can only be increased.")
        self.study["total_available_places"] = total
        return self._listing()

    def _transition(self, action):
        if (self.study["status"], action) not in TRANSITIONS:
            raise Refused(400, f"Cannot {action} a study that is {self.study['status']}.")
        self.study["status"] = TRANSITIONS[self.study["status"], action]
        return self._listing()

    def _page(self, query):
        start, size = int(query.get("offset", 0)), min(int(query.get("limit", 20)), self.page_size)
        results = [
            {"id": person.id, "participant_id": person.participant_id, "status": person.status}
            | {"bonus_payments": person.bonuses, "ip": "203.0.113.7"}
            for person in self.people[::-1][start : start + size]
        ]
        return {"results": results, "meta": {"count": len(self.people)}}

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
        return {"id": name, "amount": cents, "total_amount": cents * 1.4}

    def _pay(self, quote):
        """As often as it is asked, like the real one."""
        self._pending += [
            lambda p=p, c=cents: p.bonuses.append(c) for p, cents in self.quotes[quote]
        ]
        return "Bonus payment request accepted."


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
