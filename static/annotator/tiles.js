// Several pictures on the stage, in the grid that shows one of the median shape largest.

import { $, $$, copy } from "./view.js";

export function tiles(form) {
	if ($(".tiles", form)) return $(".tiles", form);
	const list = $(".stage", form).appendChild(copy("tiles"));
	new ResizeObserver(() => {
		const ratios = $$(".picture", list).map(({ style }) => style.getPropertyValue("--ratio")).sort();
		const ratio = ratios[ratios.length >> 1];
		const rows = (columns) => Math.ceil(ratios.length / columns);
		const size = (n) => Math.min(list.clientWidth / n, (list.clientHeight / rows(n)) * ratio);
		// Two are easier to compare side by side, even if a little smaller.
		const lead = ratios.length === 2 ? 0.8 : 1;
		const columns = ratios.map((_, i) => i + 1).reduce((a, b) => (size(b) > lead * size(a) ? b : a));
		list.style.cssText = `--columns: ${columns}; --rows: ${rows(columns)}`;
	}).observe(list);
	return list;
}
