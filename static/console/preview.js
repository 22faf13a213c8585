// Redraws the preview as the settings beside it are typed, and keeps the edited part in view.

const PAUSE_MS = 250;
const form = document.querySelector("[data-preview]");
const pane = document.querySelector(".preview");
let timer;
let latest;

function follow() {
	const part = pane.querySelector(`[data-shows~="${CSS.escape(document.activeElement.name ?? "")}"]`);
	if (part && !pane.querySelector(".error")) pane.scrollTo({ top: part.offsetTop - 48 });
	else if (pane.querySelector(".error")) pane.scrollTo({ top: 0 });
}

async function redraw() {
	latest?.abort();
	latest = new AbortController();
	try {
		const body = new FormData(form);
		// In a header, the token does not make this a form whose reply is kept for a second click.
		const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken") };
		body.delete("csrfmiddlewaretoken");
		const options = { method: "POST", body, headers, signal: latest.signal };
		const reply = await fetch(form.dataset.preview, options);
		if (!reply.ok || reply.redirected) return;
		pane.innerHTML = await reply.text();
		follow();
	} catch {
		// The last preview stays, and the next key tries again.
	}
}

form.addEventListener("focusin", follow);
form.addEventListener("input", () => {
	clearTimeout(timer);
	timer = setTimeout(redraw, PAUSE_MS);
});
