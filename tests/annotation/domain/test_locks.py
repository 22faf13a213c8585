from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation.domain.locks import snapshot
from annotation.models import Answer
from tests.studies import make_study
from tests.visitors import Visitor


@pytest.mark.django_db(transaction=True)
def test_a_snapshot_neither_sees_nor_holds_up_new_answers(tmp_path):
    def answer_elsewhere():
        Visitor().arrive().finish()
        connection.close()

    make_study(tmp_path)
    with snapshot(), ThreadPoolExecutor() as pool:
        before = Answer.objects.count()
        pool.submit(answer_elsewhere).result()
        assert Answer.objects.count() == before == 0
    assert Answer.objects.count() == 6
