/** Times one trial, from the frame that paints it. */
export function startClock(signal) {
	let start = performance.now();
	let firstChoice, hiddenAt;
	let hidden = 0;
	let changes = 0;
	const elapsed = () => Math.round(performance.now() - start);

	// A hidden tab gets no frame, so a trial that opens unseen starts when it is seen.
	requestAnimationFrame(() => setTimeout(() => {
		if (firstChoice === undefined) start = performance.now();
	}));
	document.addEventListener("visibilitychange", () => {
		if (!document.hidden && hiddenAt !== undefined) hidden += Math.max(0, elapsed() - hiddenAt);
		hiddenAt = document.hidden ? elapsed() : undefined;
	}, { signal });

	return {
		chose(changedMind) {
			firstChoice ??= elapsed();
			if (changedMind) changes++;
		},
		read: () => ({ rt_ms: elapsed(), first_choice_ms: firstChoice, changes, hidden_ms: hidden }),
	};
}
