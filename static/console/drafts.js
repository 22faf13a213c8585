// Keeps what is typed into a [data-draft] form until the server says that it is saved, so that an
// expired sign-in, a failed rebuild or leaving the page loses nothing. A draft lasts as long as its tab.

const offer = document.querySelector("#draft-found");
const form = document.querySelector("[data-draft]");
const KEY = `draft ${offer.dataset.user} ${location.pathname}`;
const SENT = "draft sent";
const TOKEN = "csrfmiddlewaretoken";
let unsaved = false;

function keep() {
	unsaved = true;
	const entries = [...new FormData(form)].filter(([name, value]) => name !== TOKEN && typeof value === "string");
	sessionStorage.setItem(KEY, JSON.stringify(entries));
	form.querySelector("[data-unsaved]")?.removeAttribute("hidden");
}

// The server draws the page again, since the draft may have rows that this one lacks.
function redraw(entries) {
	const copy = Object.assign(document.createElement("form"), { method: "post", hidden: true });
	for (const [name, value] of [...entries, [TOKEN, form.elements[TOKEN].value], ["do", "show"]]) {
		copy.append(Object.assign(document.createElement("textarea"), { name, value }));
	}
	document.body.append(copy);
	copy.submit();
}

function refill(entries) {
	for (const [name, value] of entries) form.elements[name].value = value;
	keep();
}

function offerToRestore(entries) {
	const notice = offer.content.firstElementChild.cloneNode(true);
	const [restore, discard] = notice.querySelectorAll("button");
	restore.addEventListener("click", () => {
		unsaved = false;
		notice.remove();
		(form.dataset.draft === "redraw" ? redraw : refill)(entries);
	});
	discard.addEventListener("click", () => {
		sessionStorage.removeItem(KEY);
		notice.remove();
	});
	form.prepend(notice);
}

if (document.querySelector(".notice.success")) sessionStorage.removeItem(sessionStorage.getItem(SENT));
addEventListener("submit", ({ target }) => {
	if (target === form) keep();
	sessionStorage.setItem(SENT, target === form ? KEY : "");
	unsaved = false;
});

if (form) {
	const draft = sessionStorage.getItem(KEY);
	if ("sent" in form.dataset) keep();
	else if (draft) offerToRestore(JSON.parse(draft));
	form.addEventListener("input", keep);
	form.querySelector('[aria-invalid="true"]')?.focus();
	addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
