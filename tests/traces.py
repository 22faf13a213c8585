"""Everything that is stored, as text to search."""

from django.db import connection


def tables_holding(*words):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows = str(cursor.fetchall()).lower()
            if any(word.lower() in rows for word in words):
                found.add(table)
    return found
