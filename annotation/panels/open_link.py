"""No panel: one link for everybody, which says nothing of who they are."""

from annotation.panels.panel import Panel

OPEN_LINK = Panel(
    name="open",
    title="An open link",
    advice="Anyone who has this link can take part, and can do so again from another browser.",
    recognise=lambda params, settings: None,
    link_query=lambda settings: "",
    redirect_url=lambda settings: settings.redirect_url,
)
