// Sends a zip or a whole folder with a progress bar. A folder goes as a listing and one long file.

const form = document.querySelector("[data-upload]");
const [folder, zip] = form.querySelectorAll('[type="file"]');
const [chosen, fault, bar, button] = ["[data-chosen]", "[data-fault]", "progress", "button"].map(
	(part) => form.querySelector(part),
);
const limit = Number(form.dataset.upload) * 2 ** 20;
let files = [];

const size = () => files.reduce((sum, file) => sum + file.size, 0);
const isHidden = (file) => file.webkitRelativePath.split("/").slice(1).some((part) => part.startsWith("."));

function choose(input, other) {
	other.value = "";
	files = [...input.files].filter((file) => !isHidden(file));
	const path = files[0]?.webkitRelativePath;
	const what = path ? `${path.split("/")[0]}: ${files.length.toLocaleString("en")} files` : files[0]?.name;
	chosen.textContent = files.length ? `${what}, ${(size() / 2 ** 20).toFixed(1)} MB` : "Nothing chosen.";
	fault.textContent = "";
}

function body() {
	const data = new FormData(form);
	// Signing in again, in another tab, changes the token.
	data.set("csrfmiddlewaretoken", document.cookie.match(/studyapp_csrf=(\w+)/)?.[1] ?? data.get("csrfmiddlewaretoken"));
	if (folder.files.length) {
		const listing = files.map((file) => [file.webkitRelativePath, file.size]);
		data.set("listing", new Blob([JSON.stringify(listing)]));
		data.set("content", new Blob(files));
	}
	return data;
}

function stop(words) {
	fault.textContent = words;
	bar.hidden = true;
	button.disabled = false;
}

// The page stays, so that a refused name does not mean choosing the files again.
function answered({ response, responseURL, status }) {
	if (response?.querySelector('[type="password"]')) stop("Your sign-in has expired. Sign in again in another tab, then send this again.");
	else if (status === 200 && responseURL !== form.action) location.assign(responseURL);
	else if (status === 413) stop("The server, or a proxy before it, refuses an upload of this size.");
	else {
		const faults = [...(response?.querySelectorAll("[data-fault], .problems li") ?? [])];
		const own = [...(response?.querySelectorAll(".fault[id]") ?? [])];
		for (const each of own) document.getElementById(each.id.replace(/_error$/, "")).closest(".field").append(each);
		stop(faults.map((each) => each.textContent).join(" ").trim() || (own.length ? "" : "The upload failed. Try again."));
	}
}

function send(event) {
	event.preventDefault();
	if (!files.length) return stop("Choose a folder or a zip.");
	if (size() > limit) return stop("This is over the limit. Import it with “studyapp import_dataset”.");
	const request = new XMLHttpRequest();
	request.open("POST", form.action);
	request.responseType = "document";
	request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
	request.onload = () => answered(request);
	request.onerror = () => stop("The upload was cut off, or a file has changed. Choose it and try again.");
	fault.textContent = "";
	for (const each of form.querySelectorAll(".fault[id]")) each.remove();
	bar.hidden = false;
	button.disabled = true;
	return request.send(body());
}

form.querySelector("[data-folder]").hidden = false;
folder.addEventListener("change", () => choose(folder, zip));
zip.addEventListener("change", () => choose(zip, folder));
form.addEventListener("submit", send);
addEventListener("pageshow", (event) => event.persisted && stop(""));
