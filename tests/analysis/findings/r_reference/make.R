# Simulates small rating studies and fits them with ordinal::clmm and lmerTest.
# Run in this folder to rewrite the CSV files and results.json: Rscript make.R
suppressMessages({
  library(ordinal)
  library(lmerTest)
  library(jsonlite)
})
set.seed(20)

effect <- function(levels, sd) rnorm(nlevels(factor(levels)), sd = sd)[factor(levels)]
rate <- function(eta) findInterval(eta + rlogis(length(eta)), c(-4, -2.5, -1, 0.8)) + 1

# 36 stimuli, three to a prompt. `lists` splits stimuli and annotators into sets that never meet.
study <- function(annotators, lists = 1, kept = 1) {
  d <- expand.grid(s = 1:36, a = seq_len(annotators))
  d <- d[(d$s - 1) %/% (36 / lists) == d$a %% lists & runif(nrow(d)) < kept, ]
  rows <- data.frame(
    annotator = sprintf("a%02d", d$a),
    sample_id = sprintf("s%02d", d$s),
    prompt_id = sprintf("p%02d", (d$s - 1) %/% 3),
    list = (d$s - 1) %/% (36 / lists) + 1,
    relation = c("match", "addition", "mismatch")[d$s %% 3 + 1],
    visual_style = c("photo", "svg")[(d$s - 1) %/% 3 %% 2 + 1],
    factors.added = (d$s * 7) %% 5,
    position = sample(36, nrow(d), replace = TRUE)
  )
  eta <- with(rows, c(match = 0.8, addition = 0, mismatch = -1.8)[relation] +
    0.5 * (visual_style == "svg") - 0.25 * factors.added + 0.02 * position +
    effect(sample_id, 0.9) + effect(prompt_id, 0.8) + effect(annotator, 0.7) +
    effect(paste(annotator, relation), 0.6) + effect(list, 0.8))
  cbind(rows, rating = rate(eta))
}

data <- list(crossed = study(12, kept = 0.85), lists = study(48, lists = 6), hard = study(8))
data$hard <- within(data$hard, {
  rating <- pmax(rating, 2) # nobody chooses 1
  twin <- visual_style
  factors.added[sample_id %in% c("s04", "s17", "s30")] <- NA
  # Dealt out in order of rating, so that batches differ less than chance would make them.
  batch <- c("b1", "b2", "b3", "b4")[rank(rating, ties.method = "random") %% 4 + 1]
})

both <- "(1|sample_id) + (1|annotator)"
cases <- list(
  crossed = c("crossed", paste("relation + visual_style +", both)),
  three_factors = c("crossed", paste("relation + (1|prompt_id) +", both)),
  interaction = c("crossed", paste("relation * visual_style +", both)),
  interaction_alone = c("crossed", paste("relation:visual_style +", both)),
  one_main_effect = c("crossed", paste("visual_style + relation:visual_style +", both)),
  covariates = c("crossed", paste("relation * factors.added + position +", both)),
  slope_by_level = c("crossed", paste("relation:factors.added +", both)),
  annotator_by_relation = c("crossed", paste("relation + (1|annotator:relation) +", both)),
  no_fixed_effects = c("crossed", both),
  disjoint_lists = c("lists", paste("relation + visual_style +", both)),
  nested = c("lists", "relation + (1|list/annotator) + (1|sample_id)"),
  one_factor = c("lists", "relation + (1|annotator)"),
  unused_point = c("hard", paste("relation +", both)),
  zero_variance = c("hard", paste("relation + (1|batch) +", both)),
  aliased = c("hard", paste("visual_style + twin + relation +", both)),
  missing_labels = c("hard", paste("factors.added +", both))
)

numbers <- function(table, columns) {
  apply(table[, columns, drop = FALSE], 1, function(row) as.list(setNames(row, names(columns))))
}

fit <- function(case) {
  d <- data[[case[1]]]
  d$relation <- relevel(factor(d$relation), "match")
  for (name in c("annotator", "sample_id", "prompt_id", "list")) d[[name]] <- factor(d[[name]])
  tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  linear <- lmer(as.formula(paste("rating ~", case[2])), d, control = tight)
  parts <- as.data.frame(VarCorr(linear))
  d$rating <- ordered(d$rating)
  ordinal <- clmm(as.formula(paste("rating ~", case[2])), d)
  list(
    data = case[1], formula = case[2], ratings = nobs(linear),
    linear = list(
      coefficients = numbers(coef(summary(linear)), c(estimate = 1, se = 2, df = 3, p = 5)),
      variances = as.list(setNames(parts$vcov, tolower(parts$grp))),
      reml_criterion = REMLcrit(linear)
    ),
    ordinal = list(
      coefficients = numbers(coef(summary(ordinal)), c(estimate = 1, se = 2, p = 4)),
      variances = lapply(ordinal$ST, function(root) root[1]^2),
      log_likelihood = as.numeric(logLik(ordinal))
    )
  )
}

for (name in names(data)) {
  write.csv(data[[name]], paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
}
versions <- sapply(c("base", "ordinal", "lme4", "lmerTest"), function(p) format(packageVersion(p)))
results <- list(versions = as.list(versions), cases = lapply(cases, fit))
write_json(results, "results.json", auto_unbox = TRUE, digits = I(7), pretty = TRUE)
