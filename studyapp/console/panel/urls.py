from django.urls import path

from studyapp.console.panel import bonuses, people, prolific, spending, tab

TAB = "studies/<slug:slug>/panel/"

urlpatterns = [
    path(TAB, tab.panel, name="panel"),
    path(f"{TAB}token/", prolific.token, name="panel_token"),
    path(f"{TAB}draft/", prolific.draft, name="panel_draft"),
    path(f"{TAB}link/", prolific.link, name="panel_link"),
    path(f"{TAB}unlink/", prolific.unlink, name="panel_unlink"),
    path(f"{TAB}sync/", prolific.sync, name="panel_sync"),
    path(f"{TAB}pause/", prolific.move, {"action": "pause"}, name="panel_pause"),
    path(f"{TAB}resume/", prolific.move, {"action": "resume"}, name="panel_resume"),
    path(f"{TAB}stop/", prolific.stop, name="panel_stop"),
    path(f"{TAB}submissions/", prolific.submissions, name="submissions"),
    path(f"{TAB}publish/", spending.publish, name="panel_publish"),
    path(f"{TAB}places/", spending.add_places, name="add_places"),
    path(f"{TAB}approve/", spending.approve, name="approve"),
    path(f"{TAB}bonuses/", bonuses.new_bonus, name="new_bonus"),
    path(f"{TAB}bonuses/<int:pk>/", bonuses.bonus, name="bonus"),
    path(f"{TAB}bonuses/<int:pk>/settle/", bonuses.settle, name="settle_bonus"),
    path(f"{TAB}demographics/", people.demographics, name="demographics"),
    path(f"{TAB}demographics/remove/", people.remove_demographics, name="remove_demographics"),
    path(f"{TAB}links/", people.links, name="personal_links"),
    path(f"{TAB}links/download/", people.download_links, name="download_links"),
    path(f"{TAB}links/<int:pk>/revoke/", people.revoke_link, name="revoke_link"),
]
