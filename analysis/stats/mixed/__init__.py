"""Mixed models with crossed or nested random intercepts: cumulative-logit and linear.

`elimination` and `precision` factor the matrix that both models need, `optimise` finds their
optimum, `laplace` and `linear` hold the two likelihoods, and `design` codes the fixed effects.
"""
