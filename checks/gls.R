# BtheB's effect at month 8 under mar, j2r, cr and cir, from nlme: means by arm and visit, one unstructured covariance.
library(nlme)
d <- read.csv(commandArgs(TRUE)[1])
d$visit <- as.integer(factor(d$month))
d$cell <- interaction(d$visit, d$treatment)
fit <- gls(bdi ~ 0 + cell, d, corSymm(form = ~ visit | subject), varIdent(form = ~ 1 | visit), na.action = na.omit)
sigma <- unclass(getVarCov(fit, individual = "2"))
means <- matrix(coef(fit), 5, dimnames = list(NULL, sort(unique(d$treatment))))
scores <- matrix(d$bdi[order(d$subject, d$visit)], 5)
arm <- d$treatment[d$visit == 1][order(d$subject[d$visit == 1])]
for (assumption in c("mar", "j2r", "cr", "cir")) {
  final <- sapply(seq_along(arm), function(i) {
    seen <- which(!is.na(scores[, i]))
    last <- max(seen)
    if (last == 5) return(scores[5, i])
    own <- means[, arm[i]]
    reference <- means[, "TAU"]
    before <- if (assumption == "cr") reference else own
    after <- switch(assumption, mar = own[5], cir = reference[5] + own[last] - reference[last], reference[5])
    after + sum(sigma[5, seen] * solve(sigma[seen, seen], scores[seen, i] - before[seen]))
  })
  cat(coef(lm(final ~ I(arm == "BtheB") + scores[1, ]))[2], "")
}
