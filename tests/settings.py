"""The product's settings, with a throwaway home and a database that threads can share."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="studyapp-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# Empty values also keep a developer's .env from pointing the tests at a real study.
os.environ.update(STUDYAPP_HOME=_home, STUDYAPP_URL="", STUDYAPP_SECRET_KEY="", STUDYAPP_DEBUG="")
os.environ.update(PROLIFIC_TOKEN="", PROLIFIC_API_URL="unset")  # never the real service
os.environ.update(OPENAI_BASE_URL="unset", OPENAI_API_KEY="", JUDGE_BASE_URL="", JUDGE_API_KEY="")
os.environ.update(STUDYAPP_S3_URL="", STUDYAPP_HSTS_SECONDS="", AWS_EC2_METADATA_DISABLED="true")
os.environ.update(STUDYAPP_SESSIONS_A_MINUTE="")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from studyapp.settings import *  # noqa: E402, F403
from studyapp.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
