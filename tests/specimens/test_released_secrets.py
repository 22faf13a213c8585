"""What the release stored in the clear, or handed out, after an upgrade."""

import sqlite3
import zipfile
from contextlib import closing

from django.core.signing import Signer

from tests.prolific_stand_in import TOKEN
from tests.specimens.test_released_studies import upgraded_home
from tests.visitors import Visitor

PANEL_ID = "cb24f1a2b3c4d5e6f7a8b9c0"
AS_THE_RELEASE_WOULD = f"""
INSERT INTO annotation_paneltoken SELECT id, '{TOKEN}' FROM annotation_study WHERE slug = 'live';
CREATE TEMP VIEW person AS SELECT min(annotation_annotator.id) id FROM annotation_annotator
    JOIN annotation_study ON annotation_study.id = study_id
    WHERE slug = 'live' AND finished_at IS NOT NULL;
INSERT OR REPLACE INTO annotation_panelidentity SELECT id, '{PANEL_ID}', '' FROM person;
UPDATE annotation_annotator SET comment = 'ID-{PANEL_ID}!', panel_status = 'REJECTED',
    overrule = NULL WHERE id IN person;
INSERT INTO annotation_event (study_id, at, actor, action, text, departure)
    SELECT id, created_at, 'ada', 'role', 'bo was removed.', 0 FROM annotation_study
    WHERE slug = 'draft';
"""
READ_TOKEN = "from annotation.models import PanelToken; print(PanelToken.objects.get().secret)"


def test_tokens_are_encrypted_ids_masked_and_only_safe_previews_kept(tmp_path):
    home = upgraded_home(tmp_path)
    with closing(sqlite3.connect(home.home / "studyapp.sqlite3")) as database:
        database.executescript(AS_THE_RELEASE_WOULD)
    key = home.env.get("STUDYAPP_SECRET_KEY") or (home.home / "secret_key").read_text().strip()

    with home.serve() as site:
        for slug, status in (("live", 201), ("draft", 400)):
            link = Signer(key=key, salt=f"annotation.preview:{slug}", sep=".").sign("any")
            assert Visitor(slug, site).knock(preview=link)[0] == status
    exported = home.run("export", "annotators", "--study", "live").stdout
    assert ("ID-[erased]!" in exported, "rejected on Prolific" in exported) == (True, True)
    assert TOKEN in home.run("shell", "-c", READ_TOKEN).stdout

    home.run("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        content = b"".join(map(backup.read, backup.namelist()))
    secrets = (TOKEN.encode(), (home.home / "token_key").read_bytes())
    assert [secret in content for secret in secrets] == [False, False]
