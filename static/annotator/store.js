// What must outlive a reload. Each value has its own key, so tabs never overwrite each other.
// Without storage, values live in the tab's history entry and the resume key in the address.

const query = new URLSearchParams(location.search);
export const params = Object.fromEntries(query);

// Two links that differ in more than a tracking tag may be two people.
for (const name in params) if (/^utm_|clid$/.test(name)) query.delete(name);
query.sort();
const prefix = `studyapp ${location.pathname}?${query} `;

let spare = history.state ?? {};
let lasting = true;

export const keyInAddress = location.hash.match(/^#resume=(\w+)$/)?.[1];

function stored(use) {
	try {
		return lasting ? use(localStorage) ?? null : null;
	} catch {
		return null;
	}
}

function saveSpare() {
	try {
		if (lasting) history.replaceState(spare, "", spare.key && `#resume=${spare.key}`);
	} catch {
		// Safari limits how often; the next save catches up.
	}
}

export const get = (name) => spare[name] ?? JSON.parse(stored((s) => s.getItem(prefix + name)));

export function set(name, value) {
	const text = JSON.stringify(value);
	if (name in spare || !stored((s) => s.setItem(prefix + name, text) ?? true)) {
		spare[name] = value;
		saveSpare();
	}
}

export function remove(name) {
	stored((s) => s.removeItem(prefix + name));
	if (name in spare) {
		delete spare[name];
		saveSpare();
	}
}

/** The rest of every name that begins with `start`. */
export function under(start) {
	const keys = [...Object.keys(spare).map((name) => prefix + name), ...(stored(Object.keys) ?? [])];
	const head = prefix + start;
	return keys.filter((key) => key.startsWith(head)).map((key) => key.slice(head.length));
}

export function keepNothing() {
	under("").forEach(remove);
	spare = {};
	lasting = false;
}

export function onOtherTab(listener) {
	addEventListener("storage", ({ key, newValue }) => {
		if (lasting && newValue && key.startsWith(prefix)) listener(key.slice(prefix.length));
	});
}

addEventListener("hashchange", () => spare.key && saveSpare());
