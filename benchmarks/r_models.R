# Called by r_models.py: Rscript r_models.R clmm|lmer RATINGS.csv FORMULA REPEATS
arguments <- commandArgs(trailingOnly = TRUE)
ordinal <- arguments[1] == "clmm"
suppressMessages(if (ordinal) library(ordinal) else library(lmerTest))

ratings <- read.csv(arguments[2], colClasses = "factor", na.strings = "", check.names = FALSE)
ratings$rating <- as.numeric(as.character(ratings$rating))
if (ordinal) ratings$rating <- ordered(ratings$rating)
if ("match" %in% ratings[["relation"]]) ratings$relation <- relevel(ratings$relation, "match")
formula <- as.formula(arguments[3])

seconds <- Inf
for (run in seq_len(as.integer(arguments[4]))) {
  used <- system.time({
    fit <- if (ordinal) clmm(formula, data = ratings) else lmer(formula, data = ratings)
    summary(fit)
  })
  seconds <- min(seconds, used[["user.self"]] + used[["sys.self"]])
}
criterion <- if (ordinal) as.numeric(logLik(fit)) else REMLcrit(fit)
cat(sprintf('{"seconds": %.4f, "criterion": %.6f}\n', seconds, criterion))
