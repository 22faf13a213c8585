// Between two places of a ranking stands a sign, ">" or "=", that can be switched.

import { announce, copy, say } from "../view.js";

/** `order` is as it is sent, where a list stands for those that share a place. */
export function ties(slots, order = [], chose) {
	const places = order.map((place) => [place].flat());
	const tied = places.flatMap((place) => place.map((_, n) => n > 0)); // with the slot before
	const signs = slots.slice(1).map((slot, n) => {
		const sign = copy("sign");
		sign.ariaLabel = say("tie-places", { first: n + 1, second: n + 2 });
		sign.onclick = () => toggle(n + 1);
		slot.before(sign);
		return sign;
	});
	slots[0].closest(".places").after(copy("how-to-tie"));

	function toggle(n) {
		tied[n] = !tied[n];
		announce(tied[n] ? "tied" : "untied", { first: n, second: n + 1 });
		chose(!tied[n]);
	}

	return {
		toggle,
		rankOf: (n) => tied.lastIndexOf(false, n) + 1,
		draw() {
			slots.forEach((_, n) => (tied[n] ??= false));
			signs.forEach((sign, n) => {
				sign.ariaPressed = tied[n + 1];
				sign.textContent = tied[n + 1] ? "=" : ">";
			});
		},
		grouped(flat) {
			const shared = [];
			flat.forEach((option, n) => (tied[n] ? shared.at(-1).push(option) : shared.push([option])));
			return shared.map((place) => (place.length > 1 ? place : place[0]));
		},
	};
}
