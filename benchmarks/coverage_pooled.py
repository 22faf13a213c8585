"""How often the 95% interval of a pooled share, such as FRR or gIoU, holds the true value.

python -m benchmarks.coverage_pooled
"""

import numpy as np

from analysis.stats.pooled import Share, pooled_share

STUDIES = 4000


def coverage(images, alpha, beta, rng):
    """Each image's share follows a beta distribution, and its weight a gamma."""
    covered, names = 0, [str(image) for image in range(images)]
    for _ in range(STUDIES):
        wholes = rng.gamma(2, size=images)
        parts = wholes * rng.beta(alpha, beta, images)
        estimate = pooled_share(list(map(Share, parts, wholes, names)))
        covered += estimate.low <= alpha / (alpha + beta) <= estimate.high
    return covered / STUDIES


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for shape, (alpha, beta) in {
        "even": (3, 3),
        "skewed": (4, 1),
        "all or none": (0.3, 0.5),
    }.items():
        rates = (f"{coverage(n, alpha, beta, rng):.1%} of {n} images" for n in (6, 20, 300))
        print(f"{shape}: {', '.join(rates)}")
