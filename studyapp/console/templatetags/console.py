from typing import Any

from django import template
from django.urls import reverse

register = template.Library()

# Each tab's path under the study, which all of its pages start with.
TABS = {
    "Overview": "",
    "Set-up": "setup/",
    "Stimuli": "stimuli/",
    "Annotators": "annotators/",
    "Panel": "panel/",
    "Results": "results/",
    "Team": "team/",
    "Log": "log/",
}


@register.simple_tag(takes_context=True)
def study_tabs(context: template.Context) -> list[dict[str, Any]]:
    request = context["request"]
    root = f"{reverse('studies')}studies/{request.study.slug}/"
    current = max(
        (p for p in TABS.values() if request.path.startswith(root + p)), key=len, default=None
    )
    return [
        {"title": title, "url": root + path, "current": path == current}
        for title, path in TABS.items()
    ]
