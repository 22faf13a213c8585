"""Mixed models with crossed or nested random intercepts and slopes: cumulative-logit and linear.

`design` codes the fixed effects and `random_effects` the random ones. `elimination`, `incomplete`
and `precision` factor the matrix that both models need, `laplace` and `linear` hold the two
likelihoods, and `optimise` finds their optimum.
"""
