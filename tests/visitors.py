"""People who take a study through the API."""

import json
import urllib.error
import urllib.request

from django.test import Client


def careful_answer(trial):
    if trial["kind"] == "ranking":
        return {"order": list(range(len(trial["options"]))), "rt_ms": 9000}
    return {"value": 1 if trial["prompt"].startswith("decoy") else 4, "rt_ms": 3000}


class Visitor:
    """Through Django's test client or, given `site`, over HTTP."""

    def __init__(self, slug="pilot", site=None):
        self.slug, self.site, self.token = slug, site, None

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if self.site:
            status, content = self._over_http(method, f"/api/v1/{path}", data, headers)
        else:
            client = Client(enforce_csrf_checks=True)
            reply = client.generic(method, f"/api/v1/{path}", data, headers=headers)
            status, content = reply.status_code, reply.content
        return status, json.loads(content) if content else None

    def _over_http(self, method, path, data, headers):
        request = urllib.request.Request(self.site + path, data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=120) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def knock(self, resume_key=None, consent=True, **params):
        body = {"consent": consent, "params": params, "resume_key": resume_key}
        status, reply = self.call("POST", f"studies/{self.slug}/sessions", body)
        if status in (200, 201):
            self.session, self.token = reply, reply["token"]
            self.name, self.trials = reply["annotator"], reply["trials"]
        return status, reply.get("code")

    def arrive(self, resume_key=None, **params):
        assert self.knock(resume_key, **params) == (201, None)
        return self

    def put(self, position, answer):
        return self.call("PUT", f"session/answers/{position}", answer)

    def answer(self, trials=None, how=careful_answer):
        for trial in self.trials if trials is None else trials:
            assert self.put(trial["position"], how(trial))[0] == 201
        return self

    def complete(self):
        return self.call("POST", "session/complete")

    def finish(self, how=careful_answer):
        assert self.answer(how=how).complete()[0] == 200
        return self
