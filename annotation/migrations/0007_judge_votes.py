from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_idle_places")]

    operations = [migrations.AddField("metric", "votes", models.JSONField(default=dict))]
