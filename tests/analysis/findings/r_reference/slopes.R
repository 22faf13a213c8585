# Simulates a study with random slopes, and fits it with ordinal::clmm, lmerTest and emmeans.
# Run in this folder to rewrite slopes.csv and slopes.json: Rscript slopes.R
suppressMessages({
  library(ordinal)
  library(lmerTest)
  library(emmeans)
  library(jsonlite)
})
set.seed(16)
emm_options(lmer.df = "satterthwaite")

d <- expand.grid(s = 1:36, a = 1:20)
d <- d[runif(nrow(d)) < 0.85, ]
d <- with(d, data.frame(
  annotator = sprintf("a%02d", a),
  sample_id = sprintf("s%02d", s),
  prompt_id = sprintf("p%02d", (s - 1) %/% 3),
  system = c("a", "b", "c")[s %% 3 + 1],
  style = c("photo", "svg")[(s > 12) + 1],
  dose = (s * 7) %% 5,
  position = sample(36, length(s), replace = TRUE)
))
d$kind <- ifelse(d$system == "c" & d$style == "svg", "photo", d$style) # one cell stays empty
effect <- function(levels, sd) rnorm(nlevels(factor(levels)), sd = sd)[factor(levels)]
leniency <- effect(d$annotator, 1)
eta <- with(d, c(a = 0, b = 0.8, c = -0.7)[system] + 0.4 * (style == "svg") + leniency +
  (effect(annotator, 0.4) - 0.2 * leniency - 0.3) * (dose - 2) + effect(sample_id, 0.7) +
  effect(paste(annotator, system), 0.9) + effect(prompt_id, 0.6) +
  effect(prompt_id, 0.04) * (position - 18))
d$rating <- findInterval(eta + rlogis(nrow(d)), c(-2.5, -1, 0.3, 1.8)) + 1
write.csv(d, "slopes.csv", row.names = FALSE, quote = FALSE)

cases <- list(
  number = "system + dose + (1 + dose|annotator) + (1|sample_id)",
  uncorrelated = "system + dose + (1 + dose||annotator) + (1|sample_id)",
  category = "system + style + (1 + system|annotator) + (1|sample_id)",
  without_intercept = "system + (0 + system|annotator) + (1|sample_id)",
  uncorrelated_category = "system + (1 + system||annotator) + (1|sample_id)",
  two_groups = "dose + position + (dose|annotator) + (position|prompt_id) + (1|sample_id)",
  singular = "position + (1 + position|annotator) + (1|sample_id)",
  interaction = "system*style + dose + (1|annotator) + (1|sample_id)",
  empty_cell = "system*kind + (1|annotator) + (1|sample_id)"
)

numbers <- function(table, columns) {
  apply(table[, columns, drop = FALSE], 1, function(row) as.list(setNames(row, names(columns))))
}

margins <- function(model, formula, ...) {
  if (!grepl("system", formula)) return(NULL)
  means <- suppressMessages(emmeans(model, "system", nesting = NULL, ...))
  both <- list(as.data.frame(means), as.data.frame(pairs(means)))
  do.call(rbind, lapply(both, function(table) setNames(table[2:4], c("estimate", "se", "df"))))
}

fit <- function(formula) {
  model <- as.formula(paste("rating ~", formula))
  tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  linear <- do.call(lmer, list(model, d, control = tight))
  parts <- as.data.frame(VarCorr(linear))
  d$rating <- ordered(d$rating)
  ordinal <- tryCatch(
    {
      fitted <- do.call(clmm, list(model, d))
      list(
        coefficients = numbers(coef(summary(fitted)), c(estimate = 1, se = 2, p = 4)),
        variances = sort(unlist(lapply(VarCorr(fitted), diag), use.names = FALSE)),
        log_likelihood = as.numeric(logLik(fitted)),
        margins = margins(fitted, formula, data = d)
      )
    },
    error = function(error) conditionMessage(error)
  )
  list(
    formula = formula,
    linear = list(
      coefficients = numbers(coef(summary(linear)), c(estimate = 1, se = 2, df = 3, p = 5)),
      variances = sort(parts$vcov[is.na(parts$var2)]),
      correlations = I(parts$sdcor[!is.na(parts$var2)]),
      singular = isSingular(linear),
      reml_criterion = REMLcrit(linear),
      margins = margins(linear, formula)
    ),
    ordinal = ordinal
  )
}

# Likelihood-ratio tests of proportional odds. clmm2 takes one random intercept.
o <- transform(d, rating = ordered(rating), annotator = factor(annotator), system = factor(system))
level <- clmm2(rating ~ system + dose, random = annotator, data = o)
free <- list(
  system = clmm2(rating ~ dose, nominal = ~system, random = annotator, data = o),
  dose = clmm2(rating ~ system, nominal = ~dose, random = annotator, data = o)
)
odds <- lapply(free, function(m) list(statistic = 2 * (m$logLik - level$logLik), df = m$edf - level$edf))

packages <- c("base", "ordinal", "lme4", "lmerTest", "emmeans")
versions <- sapply(packages, function(p) format(packageVersion(p)))
results <- list(versions = as.list(versions), cases = lapply(cases, fit), proportional_odds = odds)
write_json(results, "slopes.json", auto_unbox = TRUE, digits = I(7), pretty = TRUE, null = "null")
