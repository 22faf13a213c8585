// What a kind takes and returns is in docs/annotator-page.md.

import { ranking } from "./ranking.js";
import { rating } from "./rating.js";

export const KINDS = { rating, ranking };
